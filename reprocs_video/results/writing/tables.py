"""The sinks that write CSV files."""

import csv
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from reprocs_video.analysis.findings import Amounts, SumKey
from reprocs_video.analysis.sums import amounts_of, figures_of
from reprocs_video.analysis.zones import Zones
from reprocs_video.files import writing_to
from reprocs_video.results.sum_tables import Ledger, sum_cells, sum_columns
from reprocs_video.results.tables import BoxRow, MetricsRow, cells_of, scratch_database
from reprocs_video.results.writing.sinks import Entry, Findings, Sink
from reprocs_video.video.info import TIME_TOLERANCE

_NO_TRACK = 0  # marks a bin that has frames, so that it gets a row even if it has no track


class _CsvSink(Sink):
    """Flushes as it goes, so that a killed run loses no rows."""

    def __init__(self, path: Path, columns: Sequence[str]) -> None:
        self._path = path
        with writing_to(path):
            self._file = path.open("w+", newline="", encoding="utf-8", errors="backslashreplace")
        self._csv = csv.DictWriter(self._file, columns, extrasaction="ignore", lineterminator="\n")
        self._csv.writeheader()

    def close(self) -> None:
        with writing_to(self._path):
            self._file.close()

    def _write_rows(self, rows: Iterable[Mapping[str, object]]) -> None:
        with writing_to(self._path):
            self._csv.writerows(rows)
            self._file.flush()


class RecordTable(_CsvSink):
    """Writes a row for each record of `row_type`. `time_offset` is taken off source times."""

    def __init__(
        self, path: Path, row_type: type[NamedTuple], left_out: set[str], time_offset: float
    ) -> None:
        super().__init__(path, [column for column in row_type._fields if column not in left_out])
        self._row_type, self._time_offset = row_type, time_offset

    def write(self, entry: Entry) -> None:
        if self._row_type is MetricsRow:
            self._add([MetricsRow.of(entry.frame, entry.separation)])
        elif self._row_type is BoxRow:
            self._add(BoxRow.all_of(entry.frame, entry.separation))

    def add_findings(self, findings: Findings) -> None:
        self._add([finding for finding in findings if isinstance(finding, self._row_type)])

    def _add(self, records: Sequence[NamedTuple]) -> None:
        if records:
            self._write_rows(cells_of(record, self._time_offset) for record in records)


class TimeOrderedTable(RecordTable):
    """Sorts its rows by their `time` when it is closed, since some are known late."""

    def close(self) -> None:
        column = list(self._csv.fieldnames).index("time")
        with writing_to(self._path), self._file as file, scratch_database() as database:
            file.seek(0)
            header = file.readline()
            database.execute("CREATE TABLE rows (time REAL, line)")
            rows = ((next(csv.reader([line]))[column], line) for line in file)
            database.executemany("INSERT INTO rows VALUES (?, ?)", rows)
            lines = database.execute("SELECT line FROM rows ORDER BY time, rowid")
            file.seek(0)
            file.writelines(chain([header], (line for (line,) in lines)))


class BinTable(_CsvSink):
    """Writes `bins.csv` when it is closed, since a finding may come long after its time.

    Bins are `seconds` long, and counted from the source's time `origin`.
    """

    def __init__(
        self, path: Path, zones: Zones, seconds: float, origin: float, time_offset: float
    ) -> None:
        super().__init__(path, list(dict.fromkeys(["start", "end", *sum_columns([zones])])))
        self._zones, self._seconds, self._origin = zones, seconds, origin
        self._time_offset = time_offset
        self._start, self._end = math.inf, -math.inf
        self._closing = ExitStack()
        self._closing.callback(super().close)
        self._ledger = Ledger(self._closing.enter_context(scratch_database()))

    def write(self, entry: Entry) -> None:
        time = entry.separation.time
        self._start, self._end = min(time, self._start), entry.end + self._time_offset
        self._ledger.add(self._bin_at(time + TIME_TOLERANCE), _NO_TRACK, {("", "frames"): 1})

    def add_findings(self, findings: Findings) -> None:
        for added in filter(None, map(amounts_of, findings)):
            self._share_out(added)

    def close(self) -> None:
        with self._closing:
            self._write_rows(self._rows())

    def _share_out(self, added: Amounts) -> None:
        """Divide the amounts among the bins that they overlap, in proportion to the overlap."""
        track, start, end, amounts = added
        first, last = self._bin_at(start + TIME_TOLERANCE), self._bin_at(end - TIME_TOLERANCE)
        if last <= first:
            return self._ledger.add(first, track, amounts)
        for bin in range(first, last + 1):
            begins = start if bin == first else self._start_of(bin)
            share = ((end if bin == last else self._start_of(bin + 1)) - begins) / (end - start)
            self._ledger.add(bin, track, {key: share * n for key, n in amounts.items()})

    def _rows(self) -> Iterator[dict[str, object]]:
        """For each bin, a row for each track, and one for all of them."""
        for bin, pairs in groupby(self._ledger.bins_and_tracks(), itemgetter(0)):
            total: Counter[SumKey] = Counter()
            for _, track in pairs:
                total.update(sums := self._ledger.sums(bin, track))
                if track != _NO_TRACK:
                    yield self._cells(bin, track, sums)
            yield self._cells(bin, _NO_TRACK, total) | {"track": "all", "arena": ""}

    def _bin_at(self, time: float) -> int:
        """A time before this segment, from a late finding, counts in the segment's first bin."""
        earliest = self._time_offset + TIME_TOLERANCE if self._time_offset else self._origin
        return math.floor((max(time, earliest) - self._origin) / self._seconds)

    def _start_of(self, bin: int) -> float:
        return self._origin + bin * self._seconds

    def _cells(self, bin: int, track: int, sums: Counter[SumKey]) -> dict[str, object]:
        start = max(self._start_of(bin), self._start)
        end = max(min(self._start_of(bin + 1), self._end), start)
        figures = figures_of(sums, track, start, end, self._zones)
        return sum_cells(figures, sums, self._zones, self._time_offset)
