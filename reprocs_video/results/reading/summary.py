"""A summary whose every figure can be computed with."""

import math
from contextlib import suppress
from pathlib import Path
from typing import get_args

from reprocs_video.errors import ReprocsError
from reprocs_video.results.summary import SUMMARY_NAME, Status, Summary


def read_sound_summary(folder: Path) -> Summary:
    """Raise a `ReprocsError` also for one that is valid JSON, but cannot be true."""
    summary = Summary.read(folder)
    with suppress(TypeError, ValueError, AttributeError, KeyError, OverflowError):
        if _is_sound(summary):
            return summary
    raise ReprocsError(f"{folder / SUMMARY_NAME}: its values are damaged; separate the video again")


def _is_sound(summary: Summary) -> bool:
    source, settings = summary.input, summary.settings
    source.clock_at(summary.end)
    totals = summary.totals or {"areas": {}, "lines": {}}
    counts = [summary.frames, summary.events, summary.tracks or 0, source.width, source.height]
    counts += [line[side] for line in totals["lines"].values() for side in ("left", "right")]
    times = [summary.start, summary.end, source.duration or 0, source.frame_rate]
    times += [settings.get(name) or 0 for name in ("start", "merge_gap")]
    times += [area["seconds"] for area in totals["areas"].values()]
    times += [file.offset for file in source.files]
    texts = [
        *(file.name for file in source.files),
        source.name,
        summary.error or "",
        summary.unit,
        *summary.warnings,
        *summary.files,
    ]
    texts += [text for name in ("region", "ignore", "outputs") for text in settings.get(name, ())]
    return (
        summary.status in get_args(Status)
        and all(isinstance(count, int) and count >= 0 for count in counts)
        and all(0 <= time < math.inf for time in times)
        and all(isinstance(text, str) for text in texts)
        and isinstance(summary.timings, dict)
        and min(source.width, source.height, source.frame_rate) > 0
        and (summary.start < summary.end or not summary.finished)
    )
