"""Give each video its result folder, the same one on every run."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path

from reprocs_video.commands.batch.finding import Input
from reprocs_video.results.folder import holds_outputs
from reprocs_video.results.summary import StoredInput, Summary
from reprocs_video.video.identity import content_id, fingerprint


def place(inputs: Sequence[Input], out: Path, own: Mapping[Path, Summary]) -> list[Path]:
    """Return each input's folder: the one in `own` that has its result, or its name under `out`.

    If a folder of that name holds another result, `~2` is added, even if that one's video is gone.
    """
    results = _Results({folder: summary.input for folder, summary in own.items()})
    taken = set(map(_caseless, results.unclaimed))
    known = [results.claim_by_path(item.path) for item in inputs]
    folders = []
    for item, found in zip(inputs, known, strict=True):
        wanted = out / item.name
        folders.append(
            found or results.claim_moved(item.path, wanted) or _free_folder(wanted, taken)
        )
        taken.add(_caseless(folders[-1]))
    return folders


class _Results:
    """The existing results, indexed by their video's path and content. Each is claimed once."""

    def __init__(self, sources: dict[Path, StoredInput]) -> None:
        self.unclaimed = sources
        self._index: dict[str | None, list[Path]] = defaultdict(list)
        for folder, source in sources.items():
            path = source.path and os.path.realpath(source.path)
            for key in filter(None, (path, source.content_id or source.fingerprint)):
                self._index[key].append(folder)

    def claim_by_path(self, path: Path) -> Path | None:
        """Claim the result of the video that was read from this very path."""
        for folder in self._index[os.path.realpath(path)]:
            is_gone = not os.path.exists(path)  # its result will be left as it is
            if folder in self.unclaimed and (is_gone or self.unclaimed[folder].was_read_from(path)):
                del self.unclaimed[folder]
                return folder
        return None

    def claim_moved(self, path: Path, wanted: Path) -> Path | None:
        """Claim the result of a video that was moved to `path`. A copy gets a new result."""
        for folder in self._candidates(path, wanted) if self.unclaimed else ():
            source = self.unclaimed.get(folder)
            if not source or not source.was_read_from(path):
                continue
            if not (source.path and source.was_read_from(Path(source.path))):
                del self.unclaimed[folder]
                return folder
        return None

    def _candidates(self, path: Path, wanted: Path) -> Iterator[Path]:
        yield wanted  # which finds a video that has both moved and grown
        yield from self._index[fingerprint(path)]
        yield from self._index[content_id(path)]


def _free_folder(wanted: Path, taken: set[str]) -> Path:
    names = (Path(f"{wanted}~{number}") if number > 1 else wanted for number in count(1))
    return next(
        name
        for name in names
        if not (_caseless(name) in taken or os.path.isfile(name) or holds_outputs(name))
    )


def _caseless(folder: Path) -> str:
    return str(folder).casefold()  # many disks ignore case
