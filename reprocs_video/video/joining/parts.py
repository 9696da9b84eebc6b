"""Look at both ends of each file, to learn where it lies in the recording."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Gap
from reprocs_video.video.info import TIME_TOLERANCE, VideoInfo
from reprocs_video.video.joining.listing import (
    CLOCK_TOLERANCE,
    File,
    Notes,
    list_files,
    seconds_between,
)
from reprocs_video.video.joining.seams import (
    EDGE_SECONDS,
    Miniature,
    Seam,
    find_overlap,
    judge_seam,
    read_ending,
    read_from,
)

_OVERLAP_SECONDS = 31.0  # searched on each side of a seam; recorders repeat up to 30 s


class Part(NamedTuple):
    """One file, without any ending that the next repeats. Times are the whole recording's."""

    path: Path
    info: VideoInfo
    start: float
    end: float
    seam: Seam
    """With the file before it."""
    clock_gap: float
    """Seconds that are missing before it, going by the time tags. Negative if they go back."""

    @property
    def length(self) -> float:
        return self.end - self.start

    @property
    def last_time(self) -> float:
        return self.end - 1 / self.info.frame_rate

    @property
    def gap(self) -> Gap:
        """What lies before it. A subject seen crossing the seam overrules the time tags."""
        if self.seam.jumps:
            return Gap.OTHER_VIEW if self.seam.changes_view else Gap.CHANGED_SCENE
        return Gap.MISSING if self.clock_gap and not self.seam.is_crossed else Gap.SEAM


class _Measured(NamedTuple):
    file: File
    """With its measured duration, in place of the header's."""
    length: float
    beginning: list[Miniature]
    ending: list[Miniature]


def survey(paths: Sequence[Path], fps: float | None) -> tuple[list[Part], Notes]:
    """Place each file where the one before it ends, or where the two begin to overlap."""
    notes = Notes()
    files = (_measure(file, fps) for file in list_files(paths, fps, notes))
    earlier = next(files)
    parts = [Part(*earlier.file, 0.0, round(earlier.length, 9), Seam(), 0.0)]
    for later in files:
        name, other = later.file.info.name, earlier.file.info.name
        seam = judge_seam(earlier.ending, later.beginning)
        cut = _start_of_overlap(earlier, later, seam, fps)
        if cut is None:
            parts.append(_dated(_after(parts[-1], later, seam), parts[-1], earlier.file.info))
        elif cut + later.length <= earlier.length + TIME_TOLERANCE:
            notes.warnings.append(f"all of {name} is also in {other}, so it was read only once")
            continue
        else:
            seconds = f"{earlier.length - cut:.1f} s"
            notes.warnings.append(f"{name} repeats the last {seconds} of {other}, which count once")
            parts[-1:] = _overlapped(parts[-1], later, cut, earlier.file.info)
        earlier = later
    return parts, notes


def _measure(file: File, fps: float | None) -> _Measured:
    """Read both ends of a file. Its length is taken from its last frame, since headers lie."""
    beginning, ending = read_from(file, 0, EDGE_SECONDS, fps), read_ending(file, EDGE_SECONDS, fps)
    if not beginning:
        raise ReprocsError(f"{file.info.name}: replaced or cut during the run; run again")
    length = ending[-1].time + 1 / file.info.frame_rate
    return _Measured(
        File(file.path, replace(file.info, duration=length)), length, beginning, ending
    )


def _start_of_overlap(
    earlier: _Measured, later: _Measured, seam: Seam, fps: float | None
) -> float | None:
    """The time in `earlier` at which `later` begins, if they overlap. Tags say where to look."""
    tagged = seconds_between(earlier.file.info, later.file.info)
    if tagged and abs(tagged - earlier.length) <= CLOCK_TOLERANCE and not seam.jumps:
        seconds = CLOCK_TOLERANCE + EDGE_SECONDS
        edges = read_ending(earlier.file, seconds, fps), read_from(later.file, 0, seconds, fps)
        if find_overlap(*edges) is None:
            return None
    beginning = read_from(later.file, 0, _OVERLAP_SECONDS, fps)
    cut = find_overlap(read_ending(earlier.file, _OVERLAP_SECONDS, fps), beginning)
    if cut is not None or not tagged or not 0 < tagged < earlier.length - _OVERLAP_SECONDS:
        return cut
    middle = read_from(earlier.file, max(tagged - CLOCK_TOLERANCE, 0), _OVERLAP_SECONDS, fps)
    cut = find_overlap(middle, beginning)
    return cut if cut is not None and abs(cut - tagged) <= CLOCK_TOLERANCE else None


def _after(earlier: Part, later: _Measured, seam: Seam) -> Part:
    return Part(*later.file, earlier.end, round(earlier.end + later.length, 9), seam, 0.0)


def _overlapped(earlier: Part, later: _Measured, cut: float, tags: VideoInfo) -> list[Part]:
    """The earlier part up to `cut`, if anything is left of it, and then the later one."""
    kept = earlier._replace(end=round(earlier.start + cut, 9))
    part = _dated(_after(kept, later, Seam(is_crossed=True)), kept, tags)
    return [kept, part] if cut else [part._replace(seam=kept.seam, clock_gap=kept.clock_gap)]


def _dated(part: Part, earlier: Part, tags: VideoInfo) -> Part:
    """Give `part` its clock gap. `tags` are the earlier file's, before any correction.

    Tools that split a video copy its time tag to each piece, so equal tags mean no gap.
    """
    since_start = seconds_between(tags, part.info)
    if since_start is None or earlier.info.start_clock is None:
        return part
    expected = earlier.info.start_clock + timedelta(seconds=earlier.length)
    if since_start == 0:
        return part._replace(info=replace(part.info, start_clock=expected))
    gap = (seconds_between(earlier.info, part.info) or 0.0) - earlier.length
    return part._replace(clock_gap=gap if gap > CLOCK_TOLERANCE or since_start < 0 else 0.0)
