"""Lay out a recording: choose its files, put them in order, and find where each begins."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from reprocs_video.errors import ReprocsError
from reprocs_video.files import digest, is_same_file
from reprocs_video.frame import Gap
from reprocs_video.video.identity import content_id
from reprocs_video.video.info import TIME_DIGITS, TIME_TOLERANCE, Diagnostics, VideoInfo
from reprocs_video.video.joining.seams import (
    EDGE_SECONDS,
    File,
    Miniature,
    Seam,
    find_overlap,
    judge_seam,
)
from reprocs_video.video.opening import STANDARD_INPUT, is_pipe, name_of, open_video
from reprocs_video.video.stills.pictures import natural_order

_CLOCK_TOLERANCE = 3.0  # seconds; tags hold whole seconds, and are written a little late
_OVERLAP_SECONDS = 31.0  # searched on each side of a seam; recorders repeat up to 30 s


@dataclass
class Notes(Diagnostics):
    """The warnings and the damage of all the files."""

    damage_by_file: dict[Path, str] = field(default_factory=dict)

    @property
    def damage(self) -> str | None:
        return "; ".join(self.damage_by_file.values()) or None


def _list_files(paths: Sequence[Path], fps: float | None, notes: Notes) -> list[File]:
    """The files that open, each once, in the order of recording."""
    named = _readable(_without_repeats(paths, notes), fps, notes)
    for file in named:
        _check_size(file.info, named[0].info)
    by_tags = _by_tags(named)
    files, clue = by_tags or _by_numbers(named), "time tags" if by_tags else "numbers"
    if files != named:
        notes.warnings.append(f"the files were out of order, so they were sorted by their {clue}")
    return files


def _seconds_between(earlier: VideoInfo, later: VideoInfo) -> float | None:
    """From one file's start to another's, if both have a time tag."""
    if earlier.start_clock is None or later.start_clock is None:
        return None
    return later.start_clock.timestamp() - earlier.start_clock.timestamp()


def _without_repeats(paths: Sequence[Path], notes: Notes) -> list[Path]:
    kept: list[Path] = []
    by_content: dict[str | None, list[Path]] = defaultdict(list)
    for path in paths:
        alike = by_content[content_id(path)]
        if first := next((other for other in alike if _is_copy(path, other)), None):
            notes.warnings.append(f"{path} repeats {first}, so it was read only once")
        else:
            alike.append(path)
            kept.append(path)
    return kept


def _is_copy(path: Path, other: Path) -> bool:
    """Whether both have the same content. Empty files don't count, so each is reported."""
    if is_same_file(path, other):
        return True
    return path.is_file() and path.stat().st_size > 0 and (digest(path) or path) == digest(other)


def _readable(paths: Sequence[Path], fps: float | None, notes: Notes) -> list[File]:
    """Leave out files that are spoiled, as by a power cut. Raise for one that is missing."""
    files, errors = [], []
    for path in paths:
        if is_pipe(str(path)) or str(path) == STANDARD_INPUT:
            raise ReprocsError(f"{name_of(path)}: a pipe can't be joined; save it to a file first")
        try:
            with open_video(path, fps=fps) as video:
                files.append(File(path, video.info, fps))
        except ReprocsError as error:
            if not os.access(path, os.R_OK):
                raise
            errors.append(error)
            cause = str(error).removeprefix(f"{path}: ").partition("; ")[0]
            notes.damage_by_file[path] = f"{path} was left out ({cause})"
    if not files:
        raise errors[0]
    return files


def _check_size(info: VideoInfo, first: VideoInfo) -> None:
    if (info.width, info.height) != (first.width, first.height):
        raise ReprocsError(
            f"{info.name}: is {info.width}x{info.height}, but {first.name} is "
            f"{first.width}x{first.height}; join the files of one camera, or use batch"
        )


def _by_tags(files: list[File]) -> list[File] | None:
    """Sort by time tags, if most files then lie end to end. Other tags may be export dates."""
    starts = {f: f.info.start_clock.timestamp() for f in files if f.info.start_clock}
    if len(set(starts.values())) < len(files):
        return None
    ordered = sorted(files, key=starts.__getitem__)
    fitting = sum(
        abs(starts[later] - starts[earlier] - earlier.length) <= _CLOCK_TOLERANCE
        for earlier, later in pairwise(ordered)
    )
    return ordered if 2 * fitting > len(files) - 1 else None


def _by_numbers(files: list[File]) -> list[File]:
    """Undo a shell's sorting, which puts 10 before 2. Any other order is the user's own."""
    names = [str(file.path) for file in files]
    differ_only_in_numbers = len({re.sub(r"\d+", "0", name) for name in names}) == 1
    # Most languages' sorting skips punctuation.
    as_shells_sort = sorted(names), sorted(names, key=lambda name: re.sub(r"[\W_]", "", name))
    if differ_only_in_numbers and names in as_shells_sort:
        return sorted(files, key=lambda file: natural_order(str(file.path)))
    return files


class Part(NamedTuple):
    """One file, without any ending that the next repeats. Times are the whole recording's."""

    path: Path
    info: VideoInfo
    start: float
    end: float
    seam: Seam
    """With the file before it."""
    clock_gap: float = 0.0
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


def survey(paths: Sequence[Path], fps: float | None) -> tuple[list[Part], Notes]:
    """Place each file where the one before it ends, or where the two begin to overlap."""
    notes = Notes()
    files = map(_measured, _list_files(paths, fps, notes))
    earlier, _, ending = next(files)
    parts = [_part(earlier, 0.0, Seam())]
    for later, beginning, later_ending in files:
        name, other = later.info.name, earlier.info.name
        seam = judge_seam(ending, beginning)
        cut = _start_of_overlap(earlier, later, seam)
        if cut is None:
            parts.append(_dated(_part(later, parts[-1].end, seam), parts[-1], earlier.info))
        elif cut + later.length <= earlier.length + TIME_TOLERANCE:
            notes.warn(f"all of {name} is also in {other}, so it was read only once")
            continue
        else:
            seconds = f"{earlier.length - cut:.1f} s"
            notes.warn(f"{name} repeats the last {seconds} of {other}, which count once")
            parts[-1:] = _overlapped(parts[-1], later, cut, earlier.info)
        earlier, ending = later, later_ending
    return parts, notes


def _measured(file: File) -> tuple[File, list[Miniature], list[Miniature]]:
    """The file with its true length, since headers lie; its first frames; and its last."""
    beginning, ending = file.read(0, EDGE_SECONDS), file.read_ending(EDGE_SECONDS)
    if not beginning:
        raise ReprocsError(f"{file.info.name}: replaced or cut during the run; run again")
    length = ending[-1].time + 1 / file.info.frame_rate
    return replace(file, info=replace(file.info, duration=length)), beginning, ending


def _start_of_overlap(earlier: File, later: File, seam: Seam) -> float | None:
    """The time in `earlier` at which `later` begins, if they overlap. Tags say where to look."""
    tagged = _seconds_between(earlier.info, later.info)
    if tagged and abs(tagged - earlier.length) <= _CLOCK_TOLERANCE and not seam.jumps:
        seconds = _CLOCK_TOLERANCE + EDGE_SECONDS
        if find_overlap(earlier.read_ending(seconds), later.read(0, seconds)) is None:
            return None
    beginning = later.read(0, _OVERLAP_SECONDS)
    cut = find_overlap(earlier.read_ending(_OVERLAP_SECONDS), beginning)
    if cut is not None or not tagged or not 0 < tagged < earlier.length - _OVERLAP_SECONDS:
        return cut
    cut = find_overlap(earlier.read(max(tagged - _CLOCK_TOLERANCE, 0), _OVERLAP_SECONDS), beginning)
    return cut if cut is not None and abs(cut - tagged) <= _CLOCK_TOLERANCE else None


def _part(file: File, start: float, seam: Seam) -> Part:
    return Part(file.path, file.info, start, round(start + file.length, TIME_DIGITS), seam)


def _overlapped(earlier: Part, later: File, cut: float, tags: VideoInfo) -> list[Part]:
    """The earlier part up to `cut`, if anything is left of it, and then the later one."""
    kept = earlier._replace(end=round(earlier.start + cut, TIME_DIGITS))
    part = _dated(_part(later, kept.end, Seam(is_crossed=True)), kept, tags)
    return [kept, part] if cut else [part._replace(seam=kept.seam, clock_gap=kept.clock_gap)]


def _dated(part: Part, earlier: Part, tags: VideoInfo) -> Part:
    """Give `part` its clock gap. `tags` are the earlier file's, before any correction.

    Tools that split a video copy its time tag to each piece, so equal tags mean no gap.
    """
    since_start = _seconds_between(tags, part.info)
    if since_start is None or earlier.info.start_clock is None:
        return part
    expected = earlier.info.start_clock + timedelta(seconds=earlier.length)
    if since_start == 0:
        return part._replace(info=replace(part.info, start_clock=expected))
    gap = (_seconds_between(earlier.info, part.info) or 0.0) - earlier.length
    return part._replace(clock_gap=gap if gap > _CLOCK_TOLERANCE or since_start < 0 else 0.0)
