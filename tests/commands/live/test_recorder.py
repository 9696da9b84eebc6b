import re
import shutil
import time
from dataclasses import replace
from datetime import datetime

import av
import pytest

from reprocs_video.cli.live import _say_notice
from reprocs_video.commands.common.stop import Stop
from reprocs_video.commands.live.options import LiveOptions
from reprocs_video.commands.live.session import Session
from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Frame
from reprocs_video.results.outputs import OutputOptions
from reprocs_video.settings import Settings
from reprocs_video.video.cameras.capture import Capture
from reprocs_video.video.cameras.feed import Arrival, Feed
from tests.commands.live.running import segments
from tests.staging import read_summary, read_table, write_zones
from tests.tools import posix_only
from tests.video.cameras.stand_ins import HEIGHT, RATE, WIDTH, Scene


class Lossless(Feed):
    """Hands over every frame, as fast as it is asked, so that no result depends on the machine."""

    def __enter__(self):
        self._began = time.monotonic()
        self._ahead = self.source.captures(None)
        return self

    def __exit__(self, *_):
        pass

    def take(self, timeout):
        capture = next(self._ahead, None)
        self._ended = capture is None
        if capture is None:
            return None
        # The first frames come late, in a burst.
        origin = self._began + max(0, 1.6 - capture.frame.time)
        return Arrival(capture.frame, time.monotonic(), self.source.connection, origin)


class Play:
    """A source that calls `direct(self, time)` before each frame."""

    name, identity, frame_rate, damage = "camera 0", "camera 0", RATE, None

    def __init__(self, seconds, direct=lambda *_: None):
        self.scene, self.connection, self.gap = Scene(), 0, 0.0
        self._seconds, self._direct = seconds, direct

    def captures(self, _):
        for index in range(self._seconds * RATE):
            self._direct(self, index / RATE)
            yield Capture(Frame.from_array(self.scene.picture(), index / RATE + self.gap), None, 0)


@pytest.fixture
def told():
    return []


@pytest.fixture
def record(tmp_path, monkeypatch, told):
    monkeypatch.setattr("reprocs_video.commands.live.session.Feed", Lossless)
    # These frames come faster than a camera's, so a learner on a thread would fall behind.
    monkeypatch.setattr("reprocs_video.commands.live.session.ThreadPoolExecutor", lambda *_: None)

    def run(source, **changes):
        options = replace(LiveOptions(settings=Settings(lookahead=2), out=tmp_path), **changes)
        notices = []
        Session(source, options, tell=told.append, announce=notices.append).run(
            Stop(), lambda: None
        )
        return notices

    return run


def visit(play, time):
    play.scene.visitor = 2.2 <= time < 3.8


def test_segments_are_whole_results_that_share_out_every_frame(record, tmp_path):
    start, end = record(Play(5, visit), segment=2)

    assert (start["event"], end["event"], start["id"], end["id"]) == ("start", "end", 1, 1)
    assert (end["start"], end["end"]) == pytest.approx((2.2, 3.8), abs=0.3)
    folders = segments(tmp_path)
    assert [read_summary(folder)["frames"] for folder in folders] == [30, 30, 15]
    for folder in folders:
        facts = read_summary(folder)
        named = datetime.strptime(folder.name[:24], "%Y-%m-%dT%H-%M-%S%z")
        began = datetime.fromisoformat(facts["input"]["start_clock"])
        assert abs(began - named).total_seconds() < 1.7
        assert (facts["status"], facts["start"], len(facts["files"])) == ("complete", 0, 12)
        with av.open(folder / "mask.mkv") as mask:
            assert (
                len(list(mask.decode()))
                == len(read_table(folder / "metrics.csv"))
                == facts["frames"]
            )
    (row,) = read_table(tmp_path / start["segment"] / "events.csv")
    assert float(row["start"]) == pytest.approx(start["start"] - 2, abs=0.001)


def test_visits_and_crossings_are_announced_once_and_shared_out_among_segments(record, tmp_path):
    width, height = Frame.from_array(Scene().picture()).size
    shapes = [
        ("all", "rectangle", [[0, 0], [width, height]]),
        ("gate", "line", [[width / 2, height], [width / 2, 0]]),
    ]
    zones = write_zones(tmp_path / "zones.json", *shapes, size=(width, height))
    notices = record(Play(5, visit), segment=3, zones=zones, out=tmp_path / "out")

    by_kind = {notice["event"]: notice for notice in notices}
    assert sorted(n["event"] for n in notices) == ["crossing", "end", "entrance", "start", "visit"]
    stay, crossing = by_kind["visit"], by_kind["crossing"]
    assert (stay["start"], stay["end"]) == pytest.approx((2.2, 3.8), abs=0.3)
    assert clock(stay["end_clock"]) - clock(stay["start_clock"]) == pytest.approx(1.6, abs=0.3)
    assert (crossing["line"], crossing["track"]) == ("gate", stay["track"])
    (first,), (second,) = (read_table(f / "visits.csv") for f in segments(tmp_path / "out"))
    parts = [float(part[name]) for part in (first, second) for name in ("start", "end")]
    assert parts == pytest.approx([stay["start"], 3, 0, stay["end"] - 3], abs=0.002)
    (row,) = read_table(tmp_path / "out" / crossing["segment"] / "crossings.csv")
    assert row["direction"] == crossing["direction"]


def test_every_kind_of_notice_has_its_words(record, tmp_path, capsys):
    area = "all", "rectangle", [[0, 0], [WIDTH, HEIGHT]]
    line = "gate", "line", [[WIDTH / 2, HEIGHT], [WIDTH / 2, 0]]
    zones = write_zones(tmp_path / "zones.json", area, line, size=(WIDTH, HEIGHT))

    for notice in record(Play(5, visit), zones=zones, out=None):
        _say_notice(notice)

    assert sorted(re.sub(r"\d+", "N", capsys.readouterr().err).splitlines()) == [
        "Event N ended after N.N s",
        "Event N started at N-N-N N:N:N",
        "Track N crossed gate to the right",
        "Track N entered all",
        "Track N left all after N.N s",
    ]


def test_duration_counts_footage(record, tmp_path):
    record(Play(5), duration=2)
    assert [read_summary(folder)["frames"] for folder in segments(tmp_path)] == [2 * RATE]


@pytest.mark.parametrize("change", [Scene.park, lambda scene: scene.repaint(seed=2)])
def test_what_changed_during_a_gap_is_no_event_but_a_later_visit_is(record, tmp_path, change):
    def direct(play, time):
        if time == 2:
            play.connection, play.gap = 1, 60.0
            change(play.scene)
        play.scene.visitor = time >= 5

    start, _ = record(Play(6, direct), output=OutputOptions(min_duration=0))

    assert start["start"] == pytest.approx(65, abs=0.3)
    assert [read_summary(folder)["events"] for folder in segments(tmp_path)] == [0, 1]


def test_keep_bounds_the_disk_across_runs_and_spares_other_files(record, tmp_path):
    def used():
        return sum(path.stat().st_size for path in tmp_path.glob("2*/**/*") if path.is_file())

    def receipts():  # within one second, a new segment may take a deleted one's name
        return {path.read_bytes() for path in tmp_path.glob("2*/.live-segment.json")}

    (tmp_path / "holiday").mkdir()
    (tmp_path / "holiday/mask.mkv").write_bytes(bytes(10**6))
    output = OutputOptions(outputs=("background", "plate", "pngs", "metrics"))
    record(Play(8), segment=1, output=output)
    earlier, keep = receipts(), used() * 3 // 4

    record(Play(3), segment=1, output=output, keep=keep)

    assert keep / 2 < used() <= keep
    assert len(receipts() - earlier) >= 3
    assert all((folder / "summary.json").exists() for folder in tmp_path.glob("2*"))
    assert (tmp_path / "holiday/mask.mkv").exists()


def test_a_failure_closes_the_segment_with_its_event(record, tmp_path):
    def direct(play, time):
        visit(play, time)
        if time > 3.5:
            raise ReprocsError("camera 0: broken")

    with pytest.raises(ReprocsError, match="broken"):
        record(Play(5, direct))
    (folder,) = segments(tmp_path)
    assert (read_summary(folder)["status"], len(read_table(folder / "events.csv"))) == ("failed", 1)


def test_two_runs_cannot_share_a_folder(record):
    with pytest.raises(ReprocsError, match="another run"):
        record(Play(1, lambda *_: record(Play(1))))


def clock(text):
    return datetime.fromisoformat(text).timestamp()


def test_an_event_has_one_clock_time_though_the_first_frames_came_late(record, cli, tmp_path):
    start, end = record(Play(5, visit))

    (folder,) = segments(tmp_path)
    (row,) = read_table(folder / "events.csv")
    assert row["start_clock"] == start["start_clock"] == end["start_clock"]
    assert row["end_clock"] == end["end_clock"]
    began = clock(read_summary(folder)["input"]["start_clock"])
    assert began + float(row["start"]) == pytest.approx(clock(row["start_clock"]), abs=0.05)
    cli("report", folder)
    assert row["start_clock"][:19].replace("T", " ") in (folder / "report.html").read_text("utf-8")


@pytest.mark.parametrize("length", [3, 3.6], ids=["in the middle", "just before its end"])
def test_an_event_across_segments_is_in_each_as_the_page_saw_it(record, tmp_path, length):
    _, end = record(Play(5, visit), segment=length)

    (first,), (second,) = (read_table(folder / "events.csv") for folder in segments(tmp_path))
    assert (first["start_clock"], second["end_clock"]) == (end["start_clock"], end["end_clock"])
    assert (float(first["end"]), float(second["start"])) == pytest.approx((length, 0))
    assert clock(second["start_clock"]) - clock(first["start_clock"]) == pytest.approx(
        length - end["start"], abs=0.01
    )
    assert max(int(part["peak_area"]) for part in (first, second)) == end["peak_area"]
    assert 0 == int(second["first_frame"]) <= int(second["peak_frame"]) <= int(second["last_frame"])


@posix_only
@pytest.mark.parametrize("name", ["out/the fox", "elsewhere"])
def test_the_segment_that_is_being_recorded_can_be_renamed(record, tmp_path, name):
    def direct(play, time):
        if time == 2:
            segments(tmp_path / "out")[0].rename(tmp_path / name)

    output = OutputOptions(outputs=("mask", "plate", "pngs"))
    record(Play(4, direct), out=tmp_path / "out", output=output)

    folders = [tmp_path / name, *(tmp_path / "out").glob("2*")]
    assert [(read_summary(f)["status"], read_summary(f)["frames"]) for f in folders] == [
        ("complete", 30)
    ] * 2
    assert len(list((tmp_path / name / "masks").iterdir())) == 30
    assert not list((tmp_path / name).glob("*.lock"))


@posix_only
def test_recording_goes_on_when_its_folder_is_deleted(record, told, tmp_path):
    out = tmp_path / "out"
    record(Play(4, lambda _, time: time == 2 and shutil.rmtree(out)), out=out)

    assert [read_summary(folder)["frames"] for folder in segments(out)] == [30]
    assert "taken away" in told[0]


@pytest.mark.parametrize(
    ("earlier", "later", "survive", "is_told"),
    [
        (("front", None), ("front", None), False, False),
        (("front", None), ("back", None), True, False),
        ((None, None), (None, None), True, True),
        ((None, None), ("front", None), True, True),
        ((None, "yard"), (None, "yard"), False, False),
        ((None, "yard"), (None, "door"), True, False),
    ],
)
def test_keep_deletes_earlier_segments_only_of_the_same_camera(
    record, told, tmp_path, earlier, later, survive, is_told
):
    def run(identity, name, **options):
        source = Play(1)
        source.identity = identity
        record(source, name=name, output=OutputOptions(outputs=("metrics",)), **options)

    run(*earlier)
    (table,) = tmp_path.glob("*/metrics.csv")
    table.write_bytes(bytes(2 * 10**6))

    run(*later, keep=10**6)

    assert (table.exists() and table.stat().st_size == 2 * 10**6) == survive
    assert any("may be another camera's" in line for line in told) == is_told
