"""The tables that give a track's figures beside its zones' sums: `bins.csv`, `batch-tracks.csv`."""

import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

from reprocs_video.analysis.findings import Finding, Key, TrackFigures
from reprocs_video.analysis.sums import amounts_of, figures_of, zone_keys
from reprocs_video.analysis.zones import Zones
from reprocs_video.results.tables import (
    TableWriter,
    as_text,
    cells_of,
    scratch_database,
    scratch_failure,
    unused_columns,
)

_MAX_HELD = 200  # sums of one track in one bin, before they go to disk
_ROUNDING = 1e-6  # seconds; frame times are sums of floats
_NO_TRACK = 0  # marks a bin that has frames


def sum_columns(all_zones: Iterable[Zones]) -> list[str]:
    """The figures, the unit, the zones' sums, and last the figures that only some results have."""
    optional = TrackFigures._field_defaults.keys()
    columns = dict.fromkeys([*(n for n in TrackFigures._fields if n not in optional), "unit"])
    used: set[str] = set()
    for zones in all_zones:
        columns |= dict.fromkeys(map(_column, zone_keys(zones)))
        used |= optional - unused_columns(zones)
    return [*columns, *(name for name in optional if name in used)]


def sum_cells(
    figures: TrackFigures, sums: Counter[Key], zones: Zones, time_offset: float = 0.0
) -> dict[str, object]:
    """A row's cells, by column."""
    of_zones = {_column(key): f"{round(sums[key], 3):.15g}" for key in zone_keys(zones)}
    return cells_of(figures, time_offset) | {"unit": zones.scale.unit} | of_zones


def _column(key: Key) -> str:
    return as_text("{}:{}".format(*key))


class Ledger:
    """Sums for each bin and track, in memory that does not grow with their number."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._held: defaultdict[tuple[int, int], Counter[Key]] = defaultdict(Counter)
        database.execute("CREATE TABLE amounts (bin, track, subject, measure, amount)")
        database.execute("CREATE INDEX places ON amounts (bin, track)")

    def add(self, bin: int, track: int, amounts: Mapping[Key, float]) -> None:
        self._held[bin, track].update(amounts)
        if len(self._held) > _MAX_HELD:
            self._store()

    def bins(self) -> Iterator[int]:
        return (bin for (bin,) in self._select("DISTINCT bin FROM amounts ORDER BY 1"))

    def tracks(self, bin: int) -> Iterator[int]:
        rows = self._select("DISTINCT track FROM amounts WHERE bin = ? ORDER BY 1", bin)
        return (track for (track,) in rows)

    def sums(self, bin: int, track: int) -> Counter[Key]:
        query = "subject, measure, sum(amount) FROM amounts WHERE bin = ? AND track = ?"
        rows = self._select(f"{query} GROUP BY 1, 2", bin, track)
        return Counter({(subject, measure): total for subject, measure, total in rows})

    def _select(self, query: str, *values: int) -> sqlite3.Cursor:
        if self._held:
            self._store()
        return self._database.execute(f"SELECT {query}", values)

    def _store(self) -> None:
        rows = ((*at, *key, n) for at, sums in self._held.items() for key, n in sums.items())
        try:
            self._database.executemany("INSERT INTO amounts VALUES (?, ?, ?, ?, ?)", rows)
        except sqlite3.OperationalError as error:
            raise scratch_failure(error) from error
        self._held.clear()


class BinTable:
    """Writes `bins.csv` when it is closed, since a finding may come long after its time.

    Bins are `seconds` long, and counted from the source's time `origin`.
    """

    def __init__(
        self, path: Path, zones: Zones, seconds: float, origin: float, time_offset: float
    ) -> None:
        self._zones, self._seconds, self._origin = zones, seconds, origin
        self._time_offset = time_offset
        self._start, self._end = math.inf, -math.inf
        self._open = ExitStack()
        columns = dict.fromkeys(["start", "end", *sum_columns([zones])])
        self._table = TableWriter(path, list(columns), time_offset)
        self._open.callback(self._table.close)
        self._ledger = Ledger(self._open.enter_context(scratch_database()))

    def add_frame(self, start: float, end: float) -> None:
        self._start, self._end = min(start, self._start), end
        self._ledger.add(self._bin_at(start + _ROUNDING), _NO_TRACK, {("", "frames"): 1})

    def add(self, finding: Finding) -> None:
        if (added := amounts_of(finding)) is None:
            return
        track, start, end, amounts = added
        first, last = self._bin_at(start + _ROUNDING), self._bin_at(end - _ROUNDING)
        if last <= first:
            return self._ledger.add(first, track, amounts)
        for bin in range(first, last + 1):
            begins = start if bin == first else self._start_of(bin)
            share = ((end if bin == last else self._start_of(bin + 1)) - begins) / (end - start)
            self._ledger.add(bin, track, {key: share * n for key, n in amounts.items()})

    def close(self) -> None:
        with self._open:
            for bin in self._ledger.bins():
                total: Counter[Key] = Counter()
                for track in self._ledger.tracks(bin):
                    total.update(sums := self._ledger.sums(bin, track))
                    if track != _NO_TRACK:
                        self._table.add_cells(self._cells(bin, track, sums))
                self._table.add_cells(self._cells(bin, 0, total) | {"track": "all", "arena": ""})

    def _bin_at(self, time: float) -> int:
        """What a segment learns late about the one before it goes into its own first bin."""
        earliest = self._time_offset + _ROUNDING if self._time_offset else self._origin
        return math.floor((max(time, earliest) - self._origin) / self._seconds)

    def _start_of(self, bin: int) -> float:
        return self._origin + bin * self._seconds

    def _cells(self, bin: int, track: int, sums: Counter[Key]) -> dict[str, object]:
        start = max(self._start_of(bin), self._start)
        end = max(min(self._start_of(bin + 1), self._end), start)
        figures = figures_of(sums, track, start, end, self._zones)
        return sum_cells(figures, sums, self._zones, self._time_offset)
