"""What `bins.csv` and `batch-tracks.csv` share: a track's figures beside its sums for each zone."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from reprocs_video.analysis.findings import SumKey, TrackFigures
from reprocs_video.analysis.sums import zone_keys
from reprocs_video.analysis.zones import Zones
from reprocs_video.results.tables import as_text, cells_of, scratch_failure, unused_columns

_MAX_HELD = 200  # pairs of a bin and a track whose sums wait in memory, before they go to disk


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
    figures: TrackFigures, sums: Counter[SumKey], zones: Zones, time_offset: float = 0.0
) -> dict[str, object]:
    """A row's cells, by column."""
    of_zones = {_column(key): f"{round(sums[key], 3):.15g}" for key in zone_keys(zones)}
    return cells_of(figures, time_offset) | {"unit": zones.scale.unit} | of_zones


def _column(key: SumKey) -> str:
    return as_text("{}:{}".format(*key))


class Ledger:
    """Sums for each bin and track, in memory that does not grow with their number."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._held: defaultdict[tuple[int, int], Counter[SumKey]] = defaultdict(Counter)
        database.execute("CREATE TABLE amounts (bin, track, subject, measure, amount)")
        database.execute("CREATE INDEX places ON amounts (bin, track)")

    def add(self, bin: int, track: int, amounts: Mapping[SumKey, float]) -> None:
        self._held[bin, track].update(amounts)
        if len(self._held) > _MAX_HELD:
            self._store()

    def bins_and_tracks(self) -> Iterable[tuple[int, int]]:
        """Each pair that has sums, in order."""
        return self._query("SELECT DISTINCT bin, track FROM amounts ORDER BY bin, track")

    def sums(self, bin: int, track: int) -> Counter[SumKey]:
        query = "SELECT subject, measure, sum(amount) FROM amounts WHERE bin = ? AND track = ?"
        rows = self._query(f"{query} GROUP BY subject, measure", bin, track)
        return Counter({(subject, measure): total for subject, measure, total in rows})

    def _query(self, query: str, *values: int) -> sqlite3.Cursor:
        if self._held:
            self._store()
        return self._database.execute(query, values)

    def _store(self) -> None:
        rows = ((*at, *key, n) for at, sums in self._held.items() for key, n in sums.items())
        try:
            self._database.executemany("INSERT INTO amounts VALUES (?, ?, ?, ?, ?)", rows)
        except sqlite3.OperationalError as error:
            raise scratch_failure(error) from error
        self._held.clear()
