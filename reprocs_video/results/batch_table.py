"""`batch.csv`: a row for each input."""

import csv
import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from reprocs_video.errors import ReprocsError
from reprocs_video.files import replacing, writing_to
from reprocs_video.results.reading.tables import StoredTable
from reprocs_video.results.tables import FORMULA_STARTS, as_text

TABLE_NAME = "batch.csv"
COLUMNS = ("input", "folder", "status", "cause", "skipped", "frames", "events", "seconds")


def write_table(rows: Iterable[dict[str, Any]], out: Path, wait: bool = True) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    for row in rows:
        writer.writerow(_cell(row[column]) for column in COLUMNS)
    with replacing(out / TABLE_NAME, wait) as file:
        file.write(text.getvalue().encode(errors="backslashreplace"))


def read_table(out: Path) -> Iterator[list[str]]:
    """Each input with its folder, status and cause. Nothing, if there is no table."""
    path = out / TABLE_NAME
    return StoredTable(path).rows(*COLUMNS[:4]) if path.exists() else iter(())


def folder_cell(folder: Path, out: Path) -> str:
    """A path from `out` that still leads there, but is no formula."""
    name = folder.relative_to(out).as_posix()
    return f"./{name}" if name.startswith(FORMULA_STARTS) else name


def check_table(out: Path) -> None:
    """Refuse to replace a file of the user's that has the table's name."""
    path = out / TABLE_NAME
    with writing_to(path):
        if not path.exists():
            return
        with path.open("rb") as file:
            header = file.readline(1000)
    # A spreadsheet may have saved ours again, with other quotes and separators.
    if not all(column.encode() in header for column in COLUMNS[:4]):
        raise ReprocsError(f"{path}: is not a table of ours; move it, or choose another --out")


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return as_text(value) if isinstance(value, str) else value
