"""Give each video its own result folder, and the same one on every run."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path

from reprocs_video.commands.batch.earlier import is_same_video
from reprocs_video.commands.batch.finding import Input
from reprocs_video.results.folder import holds_outputs
from reprocs_video.results.summary import StoredInput, Summary
from reprocs_video.video.identity import content_id, fingerprint


def place(inputs: Sequence[Input], out: Path, own: Mapping[Path, Summary]) -> list[Path]:
    """The folder of each input: the one in `own` with its result, or else its name under `out`.

    A name that holds any other result gets `~2`, even if that result's video is gone.
    """
    results = _Results({folder: summary.input for folder, summary in own.items()})
    taken = set(map(_key, results.unclaimed))
    homes = [results.claim_by_path(item.path) for item in inputs]
    folders = []
    for item, home in zip(inputs, homes, strict=True):
        wanted = out / item.name
        folders.append(home or results.claim_moved(item.path, wanted) or _free(wanted, taken))
        taken.add(_key(folders[-1]))
    return folders


class _Results:
    """The results that are there, indexed so that no input is compared with them all."""

    def __init__(self, sources: dict[Path, StoredInput]) -> None:
        self.unclaimed = sources
        self._index: dict[str | None, list[Path]] = defaultdict(list)
        for folder, source in sources.items():
            path = source.path and os.path.realpath(source.path)
            for key in filter(None, (path, source.content_id or source.fingerprint)):
                self._index[key].append(folder)

    def claim_by_path(self, path: Path) -> Path | None:
        for folder in self._index[os.path.realpath(path)]:
            is_gone = not os.path.exists(path)  # its result will be left as it is
            if folder in self.unclaimed and (
                is_gone or is_same_video(path, self.unclaimed[folder])
            ):
                del self.unclaimed[folder]
                return folder
        return None

    def claim_moved(self, path: Path, wanted: Path) -> Path | None:
        """A copy gets a result of its own, so only one whose video has left its place will do."""
        for folder in self._candidates(path, wanted) if self.unclaimed else ():
            source = self.unclaimed.get(folder)
            if not source or not is_same_video(path, source):
                continue
            if not (source.path and is_same_video(Path(source.path), source)):
                del self.unclaimed[folder]
                return folder
        return None

    def _candidates(self, path: Path, wanted: Path) -> Iterator[Path]:
        yield wanted  # which finds a video that has both moved and grown
        yield from self._index[fingerprint(path)]
        yield from self._index[content_id(path)]


def _free(wanted: Path, taken: set[str]) -> Path:
    names = (Path(f"{wanted}~{number}") if number > 1 else wanted for number in count(1))
    return next(
        name
        for name in names
        if not (_key(name) in taken or os.path.isfile(name) or holds_outputs(name))
    )


def _key(folder: Path) -> str:
    return str(folder).casefold()  # many disks ignore case
