"""`batch-tracks.csv`: the tracks of all of a batch's videos, with their figures for each zone."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from reprocs_video.results.batch_table import TRACKS_NAME, folder_cell, write_rows
from reprocs_video.results.outputs import FILE_NAMES
from reprocs_video.results.reading.tables import StoredTable
from reprocs_video.results.summary import Summary
from reprocs_video.results.tables import as_text
from reprocs_video.results.track_tables import TRACK_COLUMNS

_MEASURES = {"areas": ("visits", "seconds"), "lines": ("left", "right")}


class Member(NamedTuple):
    input: Path
    folder: Path
    summary: Summary


def write_tracks(members: Sequence[Member], out: Path) -> None:
    """A zone's cells are empty for a video that was measured without it."""
    members = [member for member in members if FILE_NAMES["tracks"] in member.summary.files]
    if not members and not (out / TRACKS_NAME).exists():
        return
    measures = list(dict.fromkeys(key for member in members for key in _measures(member.summary)))
    names = (f"{as_text(zone)}:{measure}" for zone, measure in measures)
    rows = (row for member in members for row in _rows(member, measures, out))
    write_rows(out / TRACKS_NAME, ("input", "folder", *TRACK_COLUMNS, "unit", *names), rows)


def _measures(summary: Summary) -> list[tuple[str, str]]:
    totals = summary.totals or {}
    return [
        (zone, measure)
        for kind, measures in _MEASURES.items()
        for zone in totals.get(kind, ())
        for measure in measures
    ]


def _rows(member: Member, measures: list[tuple[str, str]], out: Path) -> Iterator[list[object]]:
    zeros = dict.fromkeys(_measures(member.summary), 0)
    lead = as_text(str(member.input)), folder_cell(member.folder, out)
    # A temporary database on disk, since a week of traffic has a million tracks.
    with closing(sqlite3.connect("")) as database:
        database.execute("CREATE TABLE amounts (track, zone, measure, amount)")
        database.execute("CREATE INDEX by_track ON amounts (track)")
        if zeros:
            database.executemany("INSERT INTO amounts VALUES (?, ?, ?, ?)", _amounts(member))
        for figures in StoredTable(member.folder / FILE_NAMES["tracks"]).numerals(*TRACK_COLUMNS):
            sums = database.execute(
                "SELECT zone, measure, sum(amount) FROM amounts WHERE track = ? GROUP BY 1, 2",
                [float(figures[0])],
            )
            found = zeros | {(zone, measure): round(total, 6) for zone, measure, total in sums}
            yield [*lead, *figures, member.summary.unit, *map(found.get, measures)]


def _amounts(member: Member) -> Iterator[tuple[int, str, str, float]]:
    totals = member.summary.totals or {}
    for visit in StoredTable(member.folder / FILE_NAMES["visits"]).visits(totals["areas"]):
        yield visit.track, visit.zone, "visits", 1
        yield visit.track, visit.zone, "seconds", visit.end - visit.start
    for crossing in StoredTable(member.folder / FILE_NAMES["crossings"]).crossings(totals["lines"]):
        yield crossing.track, crossing.line, crossing.direction, 1
