"""Find a batch's own result folders, and give each video the same one on every run."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path, PureWindowsPath

from reprocs_video.commands.batch.finding import Input
from reprocs_video.errors import ReprocsError
from reprocs_video.results.batch_table import TABLE_NAME, folder_cell, read_table, spelled
from reprocs_video.results.folder import find_results, holds_outputs
from reprocs_video.results.summary import StoredInput, Summary
from reprocs_video.video.identity import content_id, fingerprint


def own_results(out: Path) -> dict[Path, Summary]:
    """The results that batches into `out` made, and that still lie where they put them."""
    listed: set[str] = set()
    with suppress(ReprocsError):  # a spreadsheet may have changed its format
        listed.update(cell for _, cell, *_ in read_table(out))
    found = ((folder, Summary.find(folder)) for folder in find_results(out))
    return {f: summary for f, summary in found if summary and _is_own(f, summary, out, listed)}


def _is_own(folder: Path, summary: Summary, out: Path, listed: set[str]) -> bool:
    cell = folder_cell(folder, out)
    if summary.batch_folder is not None:
        return summary.batch_folder == cell
    # Releases up to 0.2.0 stored no batch_folder, so the nearest batch.csv decides.
    if next((p for p in folder.parents if (p / TABLE_NAME).exists()), None) != out:
        return False
    name, video = Path(re.sub(r"~\d+$", "", folder.name)), PureWindowsPath(summary.input.name)
    # Their tables also listed results of `separate`, whose folders lack the video's extension.
    if spelled(cell) in listed:
        return name.suffix.lower() == video.suffix.lower()
    return summary.version == "0.1.0" and name.name == video.name  # its table forgot earlier runs


def place(inputs: Sequence[Input], out: Path, own: Mapping[Path, Summary]) -> list[Path]:
    """The folder of each input: the one in `own` with its result, or else its name under `out`.

    A name that holds any other result gets `~2`, even if that result's video is gone.
    """
    results = _Results({folder: summary.input for folder, summary in own.items()})
    taken = set(map(_key, results.unclaimed))
    known = [results.claim_by_path(item.path) for item in inputs]
    folders = []
    for item, found in zip(inputs, known, strict=True):
        wanted = out / item.name
        folders.append(found or results.claim_moved(item.path, wanted) or _free(wanted, taken))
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


def _free(wanted: Path, taken: set[str]) -> Path:
    names = (Path(f"{wanted}~{number}") if number > 1 else wanted for number in count(1))
    return next(
        name
        for name in names
        if not (_key(name) in taken or os.path.isfile(name) or holds_outputs(name))
    )


def _key(folder: Path) -> str:
    return str(folder).casefold()  # many disks ignore case
