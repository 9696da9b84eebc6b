"""Give each input its own result folder, and the same one on every run."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from reprocs_video.commands.batch.finding import Input
from reprocs_video.errors import ReprocsError
from reprocs_video.results.summary import SUMMARY_NAME, Summary


def place(inputs: Sequence[Input], out: Path) -> list[Path]:
    """The folder of each input: the one that holds its result, or else its name under `out`.

    A name that belongs to another video gets `~2`. A result whose input is gone belongs to
    nobody, so that a tree which was moved or mounted elsewhere finds its results again.
    """
    owners = dict(_results(out))
    homes = {source: folder for folder, source in owners.items()}
    taken = {_key(folder) for folder, source in owners.items() if os.path.exists(source)}
    folders = []
    for item in inputs:
        folder = homes.get(os.path.realpath(item.path)) or _free(out / item.name, taken)
        taken.add(_key(folder))
        folders.append(folder)
    return folders


def _results(out: Path) -> Iterator[tuple[Path, str]]:
    """Each result folder under `out`, with the real path of its input."""
    for folder, subfolders, files in os.walk(out):
        subfolders.sort()
        if SUMMARY_NAME in files and Path(folder) != out:
            subfolders.clear()
            with suppress(ReprocsError):
                if source := Summary.read(Path(folder)).input.path:
                    yield Path(folder), os.path.realpath(source)


def _free(wanted: Path, taken: set[str]) -> Path:
    names = (Path(f"{wanted}~{number}") if number > 1 else wanted for number in count(1))
    return next(name for name in names if _key(name) not in taken and not os.path.isfile(name))


def _key(folder: Path) -> str:
    return str(folder).casefold()  # many disks ignore case
