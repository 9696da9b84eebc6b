"""Find the videos among the files and folder trees that were named."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from reprocs_video.errors import ReprocsError
from reprocs_video.files import is_same_file
from reprocs_video.results.batch_table import TABLE_NAME, TRACKS_NAME
from reprocs_video.results.folder import listed_names
from reprocs_video.results.outputs import FILE_NAMES
from reprocs_video.video import VIDEO_EXTENSIONS

_OVERVIEWS = (FILE_NAMES["report"], FILE_NAMES["reel"])


class Input(NamedTuple):
    path: Path
    """Absolute."""
    name: Path
    """The path from the deepest folder that holds everything that was named."""
    problem: str | None = None
    """Set for a folder that could not be searched."""


def find_inputs(named: Sequence[Path], out: Path) -> list[Input]:
    """Return each video once, however many names it has. A named file needs no known extension."""
    paths = [path for path in map(absolute, named) if not _is_ours(path, out)]
    roots = _roots(paths)
    seen = {os.path.realpath(out)}
    inputs = [
        Input(path, path.relative_to(roots[top.anchor]), problem)
        for top in paths
        for path, problem in _search(top, seen)
    ]
    if not inputs:
        where = named[0] if len(named) == 1 else f"{named[0]} and the other inputs"
        raise ReprocsError(
            f"{where}: no videos found outside --out; name files, or folders that hold videos "
            "(a folder of stills goes to `separate`)"
        )
    return inputs


def absolute(path: Path) -> Path:
    """Make a path absolute. Links are resolved only if it has `..`, whose meaning they change."""
    return Path(os.path.realpath(path)) if ".." in path.parts else path.absolute()


def _is_ours(path: Path, out: Path) -> bool:
    """Whether `path` is something that we wrote into `out`. A `*` matches those on a rerun."""
    return is_same_file(path, out) or (
        any(is_same_file(parent, out) for parent in path.parents)
        and (
            path.name in (TABLE_NAME, TRACKS_NAME)
            or (path.name in _OVERVIEWS and is_same_file(path.parent, out))
            or any(part.name in listed_names(part.parent) for part in (path, path.parent))
        )
    )


def _roots(paths: list[Path]) -> dict[str, str]:
    """Return the deepest folder that holds all the paths, for each drive."""
    folders: dict[str, list[Path]] = {}
    for path in paths:
        folders.setdefault(path.anchor, []).append(path if os.path.isdir(path) else path.parent)
    return {anchor: os.path.commonpath(group) for anchor, group in folders.items()}


def _search(path: Path, seen: set[str]) -> Iterator[tuple[Path, str | None]]:
    """Yield (video, None) or (folder, why it cannot be listed), but no path that is in `seen`."""
    if (real := os.path.realpath(path)) in seen:
        return
    seen.add(real)
    if not os.path.isdir(path):
        yield path, None
        return
    try:
        entries = sorted(path.iterdir())
    except OSError as error:
        yield path, f"{path}: cannot list it ({error.strerror}); check its permissions"
        return
    results = listed_names(path)
    for entry in entries:
        if not entry.name.startswith(".") and entry.name not in results and _is_wanted(entry):
            yield from _search(entry, seen)


def _is_wanted(path: Path) -> bool:
    """Whether it is a folder, a video, or a broken link to report. A pipe could block."""
    if path.suffix.lower() in VIDEO_EXTENSIONS:
        return os.path.isfile(path) or os.path.isdir(path) or not os.path.exists(path)
    return os.path.isdir(path)
