"""What earlier runs left in a batch's folder: results to skip or redo, and rows to keep."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any, cast

from reprocs_video.commands.batch.outcome import Outcome, Status
from reprocs_video.commands.common.recipe import Recipe
from reprocs_video.commands.separate import Job
from reprocs_video.errors import ReprocsError
from reprocs_video.files import digest
from reprocs_video.results.batch_table import TABLE_NAME, folder_cell, read_table, spelled
from reprocs_video.results.folder import find_results, is_whole, missing_outputs
from reprocs_video.results.summary import StoredInput, Summary
from reprocs_video.video.identity import content_id, fingerprint


def own_results(out: Path) -> dict[Path, Summary]:
    """Return the results that a batch into `out` has made, and that were not moved since."""
    listed = {cell for _, cell, *_ in _readable_rows(out)}
    found = ((folder, Summary.find(folder)) for folder in find_results(out))
    return {f: summary for f, summary in found if summary and _is_own(f, summary, out, listed)}


def _is_own(folder: Path, summary: Summary, out: Path, listed: set[str]) -> bool:
    cell = folder_cell(folder, out)
    if summary.batch_folder is not None:
        return summary.batch_folder == cell
    # Releases up to 0.2.0 stored no batch_folder, so the nearest batch.csv decides.
    if next((p for p in folder.parents if (p / TABLE_NAME).exists()), None) != out:
        return False
    name, video = Path(re.sub(r"~\d+$", "", folder.name)), PureWindowsPath(summary.input.name)
    # Their tables also listed results of `separate`, whose folders lack the video's extension.
    if spelled(cell) in listed:
        return name.suffix.lower() == video.suffix.lower()
    # A table of 0.1.0 listed only the last run.
    return summary.version == "0.1.0" and name.name == video.name


def _has_changed(path: Path, source: StoredInput) -> bool:
    """Whether the file's content differs from the stored input's. A missing file has not."""
    if fingerprint(path) in (None, source.fingerprint):
        return False
    if content_id(path) != source.content_id:
        return True
    return source.digest is not None and digest(path) != source.digest


def changes_since(job: Job, summary: Summary) -> list[str]:
    """Name what differs from the run that wrote `summary`: "input", or settings."""
    defaults = Recipe().describe()
    stored = defaults | summary.settings
    changed = [
        name
        for name, asked in job.describe().items()
        if stored[name] != asked
        and not (summary.is_outdated and _may_be_upgrade(name, stored[name], asked, defaults[name]))
    ]
    return ["input", *changed] if _has_changed(Path(job.input), summary.input) else changed


def _may_be_upgrade(name: str, stored: Any, asked: Any, default: Any) -> bool:
    """Whether a new release, and not the user, may be why `asked` differs from `stored`.

    A release may change a default, or add to the outputs that `default` and `all` stand for. It
    never switches on an option that was off by default.
    """
    if name == "outputs":
        return set(stored) <= set(asked)
    return bool(default) and asked == default


def earlier_outcome(job: Job) -> Outcome | None:
    """Return None if the job is to run. Otherwise return its outcome, such as a skipped result."""
    summary, path = Summary.find(job.out), Path(job.input)
    if summary is None or fingerprint(path) is None:
        return None  # if the input is gone, the reader will say so before anything is written
    if summary.batch_folder not in (None, job.batch_folder):
        return Outcome.failed(job, f"{path}: another run took its folder; run the batch again")
    if not summary.input.was_read_from(path):
        return Outcome.failed(job, f"{path}: replaced during the batch; run it again")
    if not summary.finished:
        return None
    kept = Outcome.of(job, summary, skipped=True)
    if changes := changes_since(job, summary):
        names = ", ".join(c if c == "input" else "--" + c.replace("_", "-") for c in changes)
        cause = f"{path}: {names} changed since its result was made; add --overwrite to redo it"
        changed = replace(kept, status="changed", cause=cause, settings_differ=changes != ["input"])
        return None if job.overwrite else changed
    if missing_outputs(job.out, summary) or (job.overwrite and summary.is_outdated):
        return None
    return kept


def carried_over(
    out: Path, current: Collection[Outcome], own: Mapping[Path, Summary]
) -> Iterator[Outcome]:
    """Yield the outcomes of earlier runs that the new table keeps beside the `current` ones.

    They are the old table's rows, but for those whose result was deleted, and then any result in
    `own` that has no row.
    """
    inputs = {spelled(str(outcome.input)) for outcome in current}
    taken = {spelled(folder_cell(outcome.folder, out)) for outcome in current}
    unlisted = {
        cell: _skipped(folder, summary)
        for folder, summary in own.items()
        if (cell := spelled(folder_cell(folder, out))) not in taken and is_whole(folder, summary)
    }
    for source, cell, status, cause in _readable_rows(out):
        row = Outcome(Path(source), out, cast(Status, status), cause or None, skipped=True)
        if status in ("complete", "partial", "changed"):
            if result := unlisted.pop(cell, None):
                yield _with_result(row, result)
        elif source not in inputs:
            unlisted.pop(cell, None)
            is_free = cell not in taken and not Path(cell).anchor
            yield replace(row, folder=out / cell) if is_free else row
    yield from unlisted.values()


def _readable_rows(out: Path) -> Iterator[list[str]]:
    with suppress(ReprocsError):  # a spreadsheet may have changed the table's format
        yield from read_table(out)


def _skipped(folder: Path, summary: Summary) -> Outcome:
    source = Path(summary.input.path or summary.input.name)
    return Outcome(source, folder, summary.status, summary.error, skipped=True, summary=summary)


def _with_result(row: Outcome, result: Outcome) -> Outcome:
    """Join an old row to its result. It stays `changed` only while its input still differs."""
    if row.status == "changed" and result.summary and _has_changed(row.input, result.summary.input):
        return replace(row, folder=result.folder, summary=result.summary)
    return replace(result, input=row.input)
