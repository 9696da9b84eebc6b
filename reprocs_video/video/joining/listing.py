"""Choose which of the named files make up a recording, and in which order."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from reprocs_video.errors import ReprocsError
from reprocs_video.files import digest, is_same_file
from reprocs_video.video.identity import content_id
from reprocs_video.video.info import Diagnostics, VideoInfo
from reprocs_video.video.opening import is_pipe, name_of, open_video
from reprocs_video.video.stills.pictures import natural_order

CLOCK_TOLERANCE = 3.0  # seconds; tags hold whole seconds, and are written a little late


class File(NamedTuple):
    path: Path
    info: VideoInfo


@dataclass
class Notes(Diagnostics):
    """The warnings and the damage of all the files."""

    damage_by_file: dict[Path, str] = field(default_factory=dict)

    @property
    def damage(self) -> str | None:
        return "; ".join(self.damage_by_file.values()) or None


def list_files(paths: Sequence[Path], fps: float | None, notes: Notes) -> list[File]:
    """The files that open, each once, in the order of recording."""
    named = _readable(_without_repeats(paths, notes), fps, notes)
    for file in named:
        _check_size(file.info, named[0].info)
    files, clue = (
        (by_tags, "time tags") if (by_tags := _by_tags(named)) else (_by_numbers(named), "numbers")
    )
    if files != named:
        notes.warnings.append(f"the files were out of order, so they were sorted by their {clue}")
    return files


def seconds_between(earlier: VideoInfo, later: VideoInfo) -> float | None:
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
        if is_pipe(str(path)) or str(path) == "-":
            raise ReprocsError(f"{name_of(path)}: a pipe can't be joined; save it to a file first")
        try:
            with open_video(path, fps=fps) as video:
                files.append(File(path, video.info))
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
    """Sort by time tags, if they put most files end to end. Otherwise they may date an export."""
    starts = {f: f.info.start_clock.timestamp() for f in files if f.info.start_clock}
    if len(set(starts.values())) < len(files):
        return None
    ordered = sorted(files, key=starts.__getitem__)
    fitting = sum(
        abs(starts[later] - starts[earlier] - (earlier.info.duration or 0)) <= CLOCK_TOLERANCE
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
