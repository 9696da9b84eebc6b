"""A batch's tables: `batch.csv` has a row for each input, and `batch-tracks.csv` for each track."""

import codecs
import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypedDict

from reprocs_video.analysis.findings import Entrance, Finding
from reprocs_video.analysis.sums import amounts_of
from reprocs_video.analysis.zones import Zones
from reprocs_video.errors import ReprocsError
from reprocs_video.files import replacing, writing_to
from reprocs_video.results.outputs import FILE_NAMES
from reprocs_video.results.sum_tables import Ledger, sum_cells, sum_columns
from reprocs_video.results.summary import Summary
from reprocs_video.results.tables import FORMULA_STARTS, StoredTable, as_text, scratch_database
from reprocs_video.results.zones_file import stored_zones


class BatchRow(TypedDict):
    """A row of `batch.csv`, and a line of `batch --json`."""

    input: str
    folder: str
    status: str
    cause: str | None
    skipped: bool
    frames: int | None
    events: int | None
    seconds: float | None
    active_seconds: float | None
    largest_area: int | None
    tracks: int | None


class BatchResult(NamedTuple):
    input: Path
    folder: Path
    summary: Summary


TABLE_NAME, TRACKS_NAME = "batch.csv", "batch-tracks.csv"
COLUMNS = tuple(BatchRow.__annotations__)
_KEY_COLUMNS = ("input", "folder", "status", "cause")
_HEADERS = {TABLE_NAME: _KEY_COLUMNS, TRACKS_NAME: ("input", "folder", "track", "distance")}
_MAX_HEADER_BYTES = 1000
_ONLY_BIN = 0  # a track is summed over its whole video


def write_table(rows: Iterable[Mapping[str, object]], out: Path, wait: bool = True) -> None:
    cells = ([_cell(row[column]) for column in COLUMNS] for row in rows)
    _write_rows(out / TABLE_NAME, COLUMNS, cells, wait)


def _write_rows(
    path: Path, header: Sequence[str], rows: Iterable[Sequence[object]], wait: bool = True
) -> None:
    with replacing(path, wait) as file:
        writer = csv.writer(codecs.getwriter("utf-8")(file, "backslashreplace"))
        writer.writerow(header)
        writer.writerows(rows)


def spelled(name: str) -> str:
    """Return a name as the tables store it, with escapes for bytes that are not UTF-8."""
    return name.encode(errors="backslashreplace").decode()


def read_table(out: Path) -> Iterator[list[str]]:
    """Each input with its folder, status and cause. Nothing, if there is no table."""
    path = out / TABLE_NAME
    return StoredTable(path).rows(*_KEY_COLUMNS) if path.exists() else iter(())


def folder_cell(folder: Path, out: Path) -> str:
    """Return the path from `out`, with "./" in front if it would look like a formula."""
    name = folder.relative_to(out).as_posix()
    return f"./{name}" if name.startswith(FORMULA_STARTS) else name


def check_tables(out: Path) -> None:
    """Refuse to replace a file of the user's that has a table's name."""
    for name, columns in _HEADERS.items():
        with writing_to(path := out / name):
            if not path.exists():
                continue
            with path.open("rb") as file:
                header = file.readline(_MAX_HEADER_BYTES)
        # A spreadsheet may have saved ours again, with other quotes and separators.
        if not all(column.encode() in header for column in columns):
            raise ReprocsError(f"{path}: is not a table of ours; move it, or choose another --out")


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return as_text(value) if isinstance(value, str) else value


def write_tracks(results: Sequence[BatchResult], out: Path) -> None:
    """Write `batch-tracks.csv`. A zone's cells are empty for a video measured without it."""
    results = [result for result in results if FILE_NAMES["tracks"] in result.summary.files]
    if not results and not (out / TRACKS_NAME).exists():
        return
    columns = sum_columns(stored_zones(result.summary) for result in results)
    rows = (
        [as_text(str(result.input)), folder_cell(result.folder, out), *map(cells.get, columns)]
        for result in results
        for cells in _track_cells(result.folder, stored_zones(result.summary))
    )
    _write_rows(out / TRACKS_NAME, ("input", "folder", *columns), rows)


def _track_cells(folder: Path, zones: Zones) -> Iterator[dict[str, object]]:
    with scratch_database() as database:
        ledger = Ledger(database)
        for added in filter(None, map(amounts_of, _passages(folder, zones))):
            ledger.add(_ONLY_BIN, added.track, added.amounts)
        for figures in StoredTable(folder / FILE_NAMES["tracks"]).tracks():
            yield sum_cells(figures, ledger.sums(_ONLY_BIN, figures.track), zones)


def _passages(folder: Path, zones: Zones) -> Iterator[Finding]:
    if zones.areas or zones.lines:
        for visit in StoredTable(folder / FILE_NAMES["visits"]).visits(zones):
            yield from (Entrance(visit.zone, visit.track, visit.start), visit)
        yield from StoredTable(folder / FILE_NAMES["crossings"]).crossings(zones)
