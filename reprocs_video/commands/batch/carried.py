"""Carry the rows of earlier runs into the same folder over to the new tables."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import cast

from reprocs_video.commands.batch.earlier import has_changed
from reprocs_video.commands.batch.outcome import Outcome, Status
from reprocs_video.errors import ReprocsError
from reprocs_video.results.batch_table import folder_cell, read_table, spelled
from reprocs_video.results.folder import is_whole
from reprocs_video.results.summary import Summary


def carried_over(
    out: Path, current: Collection[Outcome], own: Mapping[Path, Summary]
) -> Iterator[Outcome]:
    """The table's rows that none of `current` replaces, and any `own` result that it lacks.

    The row of a result that has been deleted is dropped.
    """
    inputs = {spelled(str(outcome.input)) for outcome in current}
    taken = {spelled(folder_cell(o.folder, out)) for o in current}
    unlisted = {
        cell: _kept(folder, summary)
        for folder, summary in own.items()
        if (cell := spelled(folder_cell(folder, out))) not in taken and is_whole(folder, summary)
    }
    with suppress(ReprocsError):  # a spreadsheet may have changed its format
        for source, cell, status, cause in read_table(out):
            row = Outcome(Path(source), out, cast(Status, status), cause or None, skipped=True)
            if status in ("complete", "partial", "changed"):
                if kept := unlisted.pop(cell, None):
                    yield _with_result(row, kept)
            elif source not in inputs:
                unlisted.pop(cell, None)
                is_free = cell not in taken and not Path(cell).anchor
                yield replace(row, folder=out / cell) if is_free else row
    yield from unlisted.values()


def _kept(folder: Path, summary: Summary) -> Outcome:
    source = Path(summary.input.path or summary.input.name)
    return Outcome(source, folder, summary.status, summary.error, skipped=True, summary=summary)


def _with_result(row: Outcome, kept: Outcome) -> Outcome:
    """A row stays `changed` only for as long as its input differs."""
    if row.status == "changed" and kept.summary and has_changed(row.input, kept.summary.input):
        return replace(row, folder=kept.folder, summary=kept.summary)
    return replace(kept, input=row.input)
