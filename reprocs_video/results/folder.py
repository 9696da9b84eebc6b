"""What a result folder holds: which files are ours, whether all are there, and their removal."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from reprocs_video.errors import ReprocsError
from reprocs_video.files import check_writable, draft_of, is_same_file, writing_to
from reprocs_video.results.outputs import FILE_NAMES
from reprocs_video.results.summary import SUMMARY_NAME, Summary

REPORT_NAME = FILE_NAMES["report"]
_REPORT_MARK = b"<footer>Made by reprocs-video "
_REPORT_TAIL_BYTES = 4096  # where the mark is looked for
_MASKS, _CLIPS, _THUMBNAILS = (FILE_NAMES[name] for name in ("pngs", "clips", "thumbnails"))
_SUBFOLDER_PATTERNS = {
    _MASKS: re.compile(r"\d{6,}\.png"),
    _CLIPS: re.compile(r"event-\d{4,}\.mp4"),
    _THUMBNAILS: re.compile(r"(event|track)-\d{4,}\.jpg"),
}


def mask_path(folder: Path, frame: int) -> Path:
    return folder / _MASKS / f"{frame:06d}.png"


def clip_path(folder: Path, event: int) -> Path:
    return folder / _CLIPS / f"event-{event:04d}.mp4"


def thumbnail_path(folder: Path, kind: str, number: int) -> Path:
    """`kind` is "event" or "track"."""
    return folder / _THUMBNAILS / f"{kind}-{number:04d}.jpg"


def is_result(folder: Path) -> bool:
    return (folder / SUMMARY_NAME).exists()


def is_report(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                file.seek(max(0, path.stat().st_size - _REPORT_TAIL_BYTES))
                return _REPORT_MARK in file.read()
    return False


def is_written(output: Path) -> bool:
    """Whether it exists. A `report.html` that the user made does not count."""
    return is_report(output) if output.name == REPORT_NAME else output.exists()


def find_results(top: Path) -> Iterator[Path]:
    """The result folders below `top`, in order."""
    for folder, subfolders, files in os.walk(top):
        subfolders.sort()
        if SUMMARY_NAME in files and Path(folder) != top:
            subfolders[:] = [name for name in subfolders if name not in _SUBFOLDER_PATTERNS]
            yield Path(folder)


def listed_names(folder: Path) -> list[str]:
    """The outputs that the folder's summary lists. Names that are not ours are ignored."""
    summary = Summary.find(folder)
    return [name for name in FILE_NAMES.values() if name in summary.files] if summary else []


def own_files(folder: Path, names: Iterable[str]) -> Iterator[Path]:
    """The existing files of the named outputs, without any that a user has put among them."""
    for name in dict.fromkeys(names):
        path = folder / name
        if name == REPORT_NAME and os.path.lexists(path) and not is_report(path):
            continue
        if name not in _SUBFOLDER_PATTERNS:
            drafts = [] if name == SUMMARY_NAME else [draft_of(path)]
            yield from filter(os.path.lexists, [*drafts, path])
        elif path.is_dir():
            yield from (p for p in path.iterdir() if _SUBFOLDER_PATTERNS[name].fullmatch(p.name))


def holds_outputs(folder: Path) -> bool:
    """Whether any file there has the name of an output, whoever made it."""
    with suppress(OSError):  # writing there will fail too, and say why
        return any(own_files(folder, [SUMMARY_NAME, *FILE_NAMES.values()]))
    return False


def missing_outputs(folder: Path, summary: Summary) -> list[str]:
    """The outputs of a finished result that are gone, wholly or in part."""
    asked = summary.options.outputs
    names = [name for key, name in FILE_NAMES.items() if key in asked or name in summary.files]
    counts = {_MASKS: summary.frames, _CLIPS: summary.events}
    # Users weed out thumbnails and send reports away, and neither spoils the result.
    names = [name for name in names if name not in (_THUMBNAILS, REPORT_NAME)]

    def is_there(name: str) -> bool:
        with suppress(OSError):
            if name in counts:
                return sum(1 for _ in own_files(folder, [name])) >= counts[name]
            if name == FILE_NAMES["reel"] and not summary.events:
                return True
            return (folder / name).stat().st_size > 0
        return False

    return [name for name in (*names, SUMMARY_NAME) if not is_there(name)]


def is_whole(folder: Path, summary: Summary) -> bool:
    """Whether the result is finished, and has all its outputs."""
    return summary.finished and not missing_outputs(folder, summary)


def remove_files(folder: Path, files: list[Path]) -> None:
    """Remove what `own_files` listed, and the outputs' subfolders if they are empty then."""
    for path in files:
        with writing_to(path):
            path.unlink(missing_ok=True)
    for name in _SUBFOLDER_PATTERNS:
        with suppress(OSError):  # it is absent, or holds the user's own files too
            (folder / name).rmdir()


def check_folder(
    folder: Path, names: Iterable[str], overwrite: bool, inputs: Iterable[Path] = ()
) -> list[Path]:
    """Return the old files that a result with these outputs replaces, or raise if it may not."""
    with writing_to(folder):
        earlier = listed_names(folder)
        report = [REPORT_NAME] if is_result(folder) else []
    return check_names(folder, [*names, *earlier, *report, SUMMARY_NAME], overwrite, inputs)


def check_names(
    folder: Path, names: list[str], overwrite: bool, inputs: Iterable[Path]
) -> list[Path]:
    """Return the files that have these names now, or raise if they may not be replaced."""
    with writing_to(folder):
        if folder.exists() and not folder.is_dir():
            raise ReprocsError(f"{folder}: is a file; give --out a folder")
        old = list(own_files(folder, names))
    targets = [folder, *(folder / name for name in names), *old]
    for source in inputs:
        if any(is_same_file(source, target) for target in targets):
            raise ReprocsError(f"{source}: the results would overwrite it; choose another --out")
    if old and not overwrite:
        raise ReprocsError(
            f"{folder}: already holds results ({old[-1].name}); "
            "add --overwrite to replace them, or choose another --out"
        )
    check_writable(folder)
    return old
