"""Keep the inputs of earlier batches into the same folder in its tables."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import cast

from reprocs_video.commands.batch.outcome import Outcome, Status
from reprocs_video.errors import ReprocsError
from reprocs_video.results.batch_table import folder_cell, read_table, spelled
from reprocs_video.results.folder import find_results, missing_outputs
from reprocs_video.results.summary import Summary


def carried_over(out: Path, current: Collection[Outcome]) -> Iterator[Outcome]:
    """The table's rows that none of `current` replaces, without results that have been deleted."""
    inputs = {spelled(str(outcome.input)) for outcome in current}
    taken = {spelled(folder_cell(o.folder, out)) for o in current}
    results = {spelled(folder_cell(folder, out)): folder for folder in find_results(out)}
    with suppress(ReprocsError):  # a spreadsheet has saved it in a way of its own
        for source, cell, status, cause in read_table(out):
            outcome = Outcome(Path(source), out, cast(Status, status), cause or None, skipped=True)
            if status in ("complete", "partial", "changed"):
                if cell in results and cell not in taken and (found := _whole(results[cell])):
                    yield replace(outcome, folder=results[cell], summary=found)
            elif source not in inputs:
                is_free = cell not in taken and not Path(cell).anchor
                yield replace(outcome, folder=out / cell) if is_free else outcome


def _whole(folder: Path) -> Summary | None:
    summary = Summary.find(folder)
    return (
        summary if summary and summary.finished and not missing_outputs(folder, summary) else None
    )
