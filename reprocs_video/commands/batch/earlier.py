"""Judge a result that an earlier run left: whose it is, and whether it must be redone."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from reprocs_video.commands.batch.outcome import Outcome
from reprocs_video.commands.common.recipe import Recipe
from reprocs_video.commands.separate import Job
from reprocs_video.files import digest
from reprocs_video.results.folder import missing_outputs
from reprocs_video.results.outputs import CHOICES, OutputOptions
from reprocs_video.results.summary import StoredInput, Summary
from reprocs_video.video.identity import begins_with, content_id, fingerprint

# A result that took a default still fits a run that takes today's.
_FORMER_DEFAULTS: dict[str, dict[str, Any]] = {
    "0.1.0": {
        **{"sensitivity": 1, "min_size": 0, "hold": 300, "working_size": 480},
        **{"training_window": 180, "lookahead": 5, "training_frames": 40, "rank": 6},
        **{"solver_steps": 10, "block_seconds": 2, "rounds": 3, "quality": "medium"},
        **{"min_duration": 0.5, "merge_gap": 2, "clip_margin": 1},
    }
}
# So does one that took `default` or `all` in --outputs, which have grown since.
_DEFAULT_OF_0_1 = {"background", "foreground", "mask", "metrics", "events", "plate"}
_ALL_OF_0_1 = _DEFAULT_OF_0_1 | {"pngs", "overlay", "side-by-side", "alpha", "boxes", "clips"}
_FORMER_GROUPS = {"0.1.0": [(_DEFAULT_OF_0_1, OutputOptions.outputs), (_ALL_OF_0_1, CHOICES)]}


def is_same_video(path: Path, source: StoredInput) -> bool:
    """A result with no content id knows its video only by its size and time of last change."""
    if source.content_id:
        return begins_with(path, source.content_id)
    return source.fingerprint is not None and fingerprint(path) == source.fingerprint


def has_changed(path: Path, source: StoredInput) -> bool:
    """Whether the file is there, and has other bytes than it had. A new date is no change."""
    if fingerprint(path) in (None, source.fingerprint):
        return False
    if content_id(path) != source.content_id:
        return True
    return source.digest is not None and digest(path) != source.digest


def changes_since(job: Job, summary: Summary) -> list[str]:
    """Name what differs from the run that wrote `summary`: "input", or settings."""
    defaults, former = Recipe().describe(), _FORMER_DEFAULTS.get(summary.version, {})
    stored = defaults | summary.settings
    for then, now in _FORMER_GROUPS.get(summary.version, ()):
        had = set(stored["outputs"])
        if then <= had and had.union(now) == set(job.output.outputs):
            stored["outputs"] = list(job.output.outputs)
    changed = [
        name
        for name, value in job.describe().items()
        if stored[name] != value
        and not (name in former and (stored[name], value) == (former[name], defaults[name]))
    ]
    return ["input", *changed] if has_changed(Path(job.input), summary.input) else changed


def earlier_outcome(job: Job) -> Outcome | None:
    """The outcome, if the folder holds a result that is to be left alone."""
    summary, path = Summary.find(job.out), Path(job.input)
    if summary is None or fingerprint(path) is None:
        return None  # if the input is gone, the reader will say so before anything is written
    if summary.batch_folder not in (None, job.batch_folder):
        return Outcome.failed(job, f"{path}: another run took its folder; run the batch again")
    if not is_same_video(path, summary.input):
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
