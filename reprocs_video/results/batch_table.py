"""`batch.csv`: a row for each input."""

import codecs
import csv
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from reprocs_video.errors import ReprocsError
from reprocs_video.files import replacing, writing_to
from reprocs_video.results.reading.tables import StoredTable
from reprocs_video.results.tables import FORMULA_STARTS, as_text

TABLE_NAME, TRACKS_NAME = "batch.csv", "batch-tracks.csv"
COLUMNS = (
    *("input", "folder", "status", "cause", "skipped", "frames", "events", "seconds"),
    *("active_seconds", "largest_area", "tracks"),
)
_HEADERS = {TABLE_NAME: COLUMNS[:4], TRACKS_NAME: ("input", "folder", "track", "distance")}


def write_table(rows: Iterable[dict[str, Any]], out: Path, wait: bool = True) -> None:
    cells = ([_cell(row[column]) for column in COLUMNS] for row in rows)
    write_rows(out / TABLE_NAME, COLUMNS, cells, wait)


def write_rows(
    path: Path, header: Sequence[str], rows: Iterable[Sequence[object]], wait: bool = True
) -> None:
    with replacing(path, wait) as file:
        writer = csv.writer(codecs.getwriter("utf-8")(file, "backslashreplace"))
        writer.writerow(header)
        writer.writerows(rows)


def spelled(name: str) -> str:
    """As the tables hold a name that is not UTF-8."""
    return name.encode(errors="backslashreplace").decode()


def read_table(out: Path) -> Iterator[list[str]]:
    """Each input with its folder, status and cause. Nothing, if there is no table."""
    path = out / TABLE_NAME
    return StoredTable(path).rows(*COLUMNS[:4]) if path.exists() else iter(())


def folder_cell(folder: Path, out: Path) -> str:
    """A path from `out` that still leads there, but is no formula."""
    name = folder.relative_to(out).as_posix()
    return f"./{name}" if name.startswith(FORMULA_STARTS) else name


def check_tables(out: Path) -> None:
    """Refuse to replace a file of the user's that has a table's name."""
    for name, columns in _HEADERS.items():
        with writing_to(path := out / name):
            if not path.exists():
                continue
            with path.open("rb") as file:
                header = file.readline(1000)
        # A spreadsheet may have saved ours again, with other quotes and separators.
        if not all(column.encode() in header for column in columns):
            raise ReprocsError(f"{path}: is not a table of ours; move it, or choose another --out")


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return as_text(value) if isinstance(value, str) else value
