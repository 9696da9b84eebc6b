"""Find the events that a camera's segments have cut in two, since each lists its own part."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import groupby
from pathlib import Path

from reprocs_video.results.reading.result import Result
from reprocs_video.results.segments import CAMERA_LOST, RECEIPT


def continuations(results: Iterable[Result]) -> set[Path]:
    """The segments whose first event goes on from an earlier segment."""
    segments = [r for r in results if r.summary.input.start_clock and (r.folder / RECEIPT).exists()]
    segments.sort(key=lambda segment: (_camera(segment), _moment(segment, None, 0)))
    return {folder for _, own in groupby(segments, _camera) for folder in _continued(own)}


def _continued(segments: Iterable[Result]) -> Iterator[Path]:
    """Parts are one event if no more than the merge gap lies between them, as the tracker rules."""
    last_end = None
    for segment in segments:
        summary = segment.summary
        if events := list((segment.events or {}).values()):
            start = _moment(segment, events[0].start_clock, events[0].start)
            pause = (summary.settings.get("merge_gap") or 0) + 1 / summary.input.frame_rate
            if last_end is not None and start - last_end <= pause:
                yield segment.folder
            last_end = _moment(segment, events[-1].end_clock, events[-1].end)
        if summary.status != "complete" or CAMERA_LOST in summary.warnings:
            last_end = None


def _camera(segment: Result) -> tuple[Path, str]:
    return segment.folder.parent, segment.summary.input.name


def _moment(segment: Result, clock: datetime | None, time: float) -> float:
    clock = clock or segment.summary.input.clock_at(time)
    assert clock
    return clock.timestamp()
