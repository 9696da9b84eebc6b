"""Tell the results that a batch made from any others that lie in its folder."""

import re
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from reprocs_video.errors import ReprocsError
from reprocs_video.results.batch_table import TABLE_NAME, folder_cell, read_table, spelled
from reprocs_video.results.folder import find_results
from reprocs_video.results.summary import Summary


def own_results(out: Path) -> dict[Path, Summary]:
    """The results that batches into `out` made, and that still lie where they put them."""
    listed: set[str] = set()
    with suppress(ReprocsError):  # a spreadsheet has saved it in a way of its own
        listed.update(cell for _, cell, *_ in read_table(out))
    found = ((folder, Summary.find(folder)) for folder in find_results(out))
    return {f: summary for f, summary in found if summary and _is_own(f, summary, out, listed)}


def _is_own(folder: Path, summary: Summary, out: Path, listed: set[str]) -> bool:
    cell = folder_cell(folder, out)
    if summary.batch_folder is not None:
        return summary.batch_folder == cell
    # Up to 0.2.0, only the nearest table tells whose a result is.
    if next((p for p in folder.parents if (p / TABLE_NAME).exists()), None) != out:
        return False
    name, video = Path(re.sub(r"~\d+$", "", folder.name)), PureWindowsPath(summary.input.name)
    # A table also listed what `separate` had made of its videos, in folders that users had named.
    if spelled(cell) in listed:
        return name.suffix.lower() == video.suffix.lower()
    return summary.version == "0.1.0" and name.name == video.name  # its table forgot earlier runs
