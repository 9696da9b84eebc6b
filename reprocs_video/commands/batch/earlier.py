"""Decide whether a result that an earlier run left must be redone."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from reprocs_video.commands.batch.outcome import Outcome
from reprocs_video.commands.common.recipe import Recipe
from reprocs_video.commands.separate import Job
from reprocs_video.files import digest
from reprocs_video.results.folder import missing_outputs
from reprocs_video.results.summary import StoredInput, Summary
from reprocs_video.video.identity import content_id, fingerprint


def has_changed(path: Path, source: StoredInput) -> bool:
    """Whether the file is there, and has other bytes than it had. A new date is no change."""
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
    return ["input", *changed] if has_changed(Path(job.input), summary.input) else changed


def _may_be_upgrade(name: str, stored: Any, asked: Any, default: Any) -> bool:
    """Whether the same command line could have meant `stored` in an older release.

    Defaults change, and `default` and `all` in --outputs grow. What is off by default stays off.
    """
    if name == "outputs":
        return set(stored) <= set(asked)
    return bool(default) and asked == default


def earlier_outcome(job: Job) -> Outcome | None:
    """Return the outcome if the job must not run, as when its result is finished already."""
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
