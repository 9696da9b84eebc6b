"""bins.csv, bouts.csv and crossings.csv, from made-up subjects through the analysis and writer."""

import pickle
import re
from datetime import datetime

import pytest

from reprocs_video import read_result
from reprocs_video.analysis.analyser import Analyser
from reprocs_video.analysis.events import EventTracker
from reprocs_video.analysis.tracks import TrackAnalysis
from reprocs_video.analysis.zones import Shape, Zones
from reprocs_video.results import sum_tables
from reprocs_video.results.batch_table import BatchResult, write_tracks
from reprocs_video.results.outputs import OutputOptions
from reprocs_video.results.summary import StoredInput
from reprocs_video.results.tables import scratch_database
from reprocs_video.results.writing.writer import FolderWriter, Setup
from tests import staging
from tests.analysis.paths import STILLNESS, route
from tests.staging import read_table

SHAPES = (
    Shape("pen", "rectangle", ((60, 0), (110, 120))),
    Shape("door (left=out, right=+in)", "line", ((80, 120), (80, 0))),
    Shape("scale 10m", "line", ((0, 0), (100, 0))),
)
PATHS = [
    route((0, 10), (2, 73), (9, 73), (11, 130), (14, 10)),  # it rests just over the line
    route((0, 10 + 60j), (3, 10 + 60j), (6, 130 + 60j)),
]
SUMMED = ("distance", "moving_seconds", "still_seconds", "pen:visits", "pen:seconds", "door:+in")


def record(top, *cuts, bin=4.0):
    """Write 14 s of two subjects and 6 s of none, in a folder for each stretch between `cuts`."""
    zones, folders = Zones(staging.SIZE, SHAPES), []
    clock = "2026-06-01T08:00:00+02:00"
    source = StoredInput(name="in", width=160, height=120, frame_rate=10, start_clock=clock)
    options = OutputOptions(outputs=("tracks", "visits", "crossings", "motion"), bin=bin)
    tracks = TrackAnalysis(zones, 10, None, STILLNESS)
    analyser = Analyser(EventTracker(0, 2, 10), tracks, source.clock_at, has_model=False)
    for start, end in zip((0, *cuts), (*cuts, 20), strict=True):
        folders.append(top / str(start))
        setup = Setup(options, zones, None, {})
        with FolderWriter(folders[-1], source, setup, time_offset=start) as writer:
            for index in range(10 * start, 10 * end):
                places = [path(index / 10) for path in PATHS if index < 140]
                corners = [(round(place.real), round(place.imag)) for place in places]
                done = analyser.update(staging.true_separation(index, index / 10, corners))
                writer.add_findings(done.findings)
                writer.write(done.separation)
            writer.add_findings(analyser.finish() if end == 20 else analyser.cut())
            writer.finish()
    return folders


def totals(rows, track=None):
    own = [row for row in rows if row["track"] == track or (not track and row["track"] != "all")]
    return [sum(float(row[column]) for row in own) for column in SUMMED]


@pytest.mark.parametrize("bin", [0.25, 4, 900])
def test_the_bins_add_up_to_the_totals(tmp_path, bin):
    (folder,) = record(tmp_path, bin=bin)
    write_tracks([BatchResult(folder, folder, read_result(folder).summary)], tmp_path)
    tracks, bins = read_table(tmp_path / "batch-tracks.csv"), read_table(folder / "bins.csv")

    assert list(bins[0])[:3] == ["start", "end", "track"]
    assert set(bins[0]) == set(tracks[0]) - {"input", "folder"}
    assert all(totals(tracks))
    for track in ("1", "2"):
        assert totals(bins, track) == pytest.approx(totals(tracks, track), abs=0.01)
    assert totals(bins, "all") == pytest.approx(totals(tracks), abs=0.01)
    lengths = [float(row["end"]) - float(row["start"]) for row in bins if row["track"] == "all"]
    assert sum(lengths) == pytest.approx(20) and min(lengths) > 0


def test_a_recording_s_segments_divide_the_same_bins(tmp_path):
    (whole,), segments = record(tmp_path / "whole"), record(tmp_path / "cut", 5, 10)
    parts = [read_table(read_result(folder).folder / "bins.csv") for folder in segments]
    ends = [[float(row["end"]) for row in part if row["track"] == "all"] for part in parts]
    assert ends == [[4, 5], [3, 5], [2, 6, 10]]
    expected = totals(read_table(whole / "bins.csv"))
    assert totals([row for part in parts for row in part]) == pytest.approx(expected, rel=0.02)


def test_each_bin_has_what_happened_in_it(tmp_path):
    (folder,) = record(tmp_path)
    rows = {(float(row["start"]), row["track"]): row for row in read_table(folder / "bins.csv")}
    assert totals([rows[4, "1"]]) == [0, 0, 4, 0, 4, 0]
    assert [rows[start, "all"]["door:+in"] for start in (0, 4, 8, 12)] == ["1", "1", "0", "0"]
    assert totals([rows[16, "all"]], "all") == [0] * 6 and (16, "1") not in rows
    bouts = [row for row in read_table(folder / "bouts.csv") if row["track"] == "1"]
    assert [float(bouts[0][name]) for name in ("start", "end")] == pytest.approx([2, 9], abs=0.25)
    assert len(read_table(folder / "motion.csv")) == 280


def test_crossings_are_in_time_order_with_names_speeds_and_clocks(cli, tmp_path):
    (folder,) = record(tmp_path)
    rows, crossings = read_table(folder / "crossings.csv"), read_result(folder).crossings

    assert ",".join(rows[0]) == "line,track,time,direction,speed,area,clock,speed_kmh"
    assert [(c.track, c.direction) for c in crossings] == [(1, "+in"), (2, "+in"), (1, "out")]
    assert list(rows[1].values())[2:6] == ["4.513", "'+in", "4", "4"]
    assert crossings[1].speed_kmh == 14.4
    assert crossings[1].clock == datetime.fromisoformat("2026-06-01T08:00:04.512+02:00")
    assert not re.search(r"\.\d{4}", (folder / "tracks.csv").read_text())


def test_the_ledger_keeps_little_in_memory():
    with scratch_database() as database:
        ledger = sum_tables.Ledger(database)
        for number in range(20_000):
            ledger.add(number % 2, number // 4, {("door", "in"): 1})
        assert len(pickle.dumps(ledger._held)) < 10_000
        assert ledger.sums(1, 7) == {("door", "in"): 2}
