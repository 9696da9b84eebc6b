import time
from dataclasses import replace
from datetime import datetime

import av
import pytest

from reprocs_video.commands.live.options import LiveOptions
from reprocs_video.commands.live.session import Session
from reprocs_video.commands.separate import Stop
from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Frame
from reprocs_video.results.outputs import OutputOptions
from reprocs_video.settings import Settings
from reprocs_video.video.cameras.capture import Capture
from reprocs_video.video.cameras.feed import Arrival, Feed
from tests.commands.live.running import rows, segments, summary
from tests.video.cameras.stand_ins import RATE, Scene


class Lossless(Feed):
    """Hands over every frame, as fast as it is asked, so that no result depends on the machine."""

    def __enter__(self):
        self._ahead = self.source.captures(None)
        return self

    def __exit__(self, *_):
        pass

    def take(self, timeout):
        capture = next(self._ahead, None)
        self._ended = capture is None
        return capture and Arrival(capture.frame, time.monotonic(), self.source.connection)


class Play:
    """A source that calls `direct(self, time)` before each frame."""

    name, frame_rate, damage = "camera 0", RATE, None

    def __init__(self, seconds, direct=lambda *_: None):
        self.scene, self.connection, self.gap = Scene(), 0, 0.0
        self._seconds, self._direct = seconds, direct

    def captures(self, _):
        for index in range(self._seconds * RATE):
            self._direct(self, index / RATE)
            yield Capture(Frame.from_array(self.scene.picture(), index / RATE + self.gap), None, 0)


@pytest.fixture
def record(tmp_path, monkeypatch):
    monkeypatch.setattr("reprocs_video.commands.live.session.Feed", Lossless)

    def run(source, **changes):
        options = replace(LiveOptions(settings=Settings(lookahead=1), out=tmp_path), **changes)
        notices = []
        Session(source, options, tell=print, announce=notices.append).run(Stop(), lambda: None)
        return notices

    return run


def visit(play, time):
    play.scene.visitor = 2.2 <= time < 3.8


def test_segments_are_whole_results_that_share_out_every_frame(record, tmp_path):
    start, end = record(Play(5, visit), segment=2)

    assert (start["event"], end["event"], start["id"], end["id"]) == ("start", "end", 1, 1)
    assert (end["start"], end["end"]) == pytest.approx((2.2, 3.8), abs=0.3)
    folders = segments(tmp_path)
    assert [summary(folder)["frames"] for folder in folders] == [30, 30, 15]
    for folder in folders:
        facts = summary(folder)
        named = datetime.strptime(folder.name[:24], "%Y-%m-%dT%H-%M-%S%z")
        assert named == datetime.fromisoformat(facts["input"]["start_clock"]).replace(microsecond=0)
        assert (facts["status"], facts["start"], len(facts["files"])) == ("complete", 0, 6)
        with av.open(folder / "mask.mkv") as mask:
            assert len(list(mask.decode())) == len(rows(folder / "metrics.csv")) == facts["frames"]
    (row,) = rows(tmp_path / start["segment"] / "events.csv")
    assert float(row["start"]) == pytest.approx(start["start"] - 2, abs=0.001)


def test_duration_counts_footage(record, tmp_path):
    record(Play(5), duration=2)
    assert [summary(folder)["frames"] for folder in segments(tmp_path)] == [2 * RATE]


@pytest.mark.parametrize("change", [Scene.park, lambda scene: scene.repaint(seed=2)])
def test_what_changed_during_a_gap_is_no_event_but_a_later_visit_is(record, tmp_path, change):
    def direct(play, time):
        if time == 2:
            play.connection, play.gap = 1, 60.0
            change(play.scene)
        play.scene.visitor = time >= 5

    start, _ = record(Play(6, direct), output=OutputOptions(min_duration=0))

    assert start["start"] == pytest.approx(65, abs=0.3)
    assert [summary(folder)["events"] for folder in segments(tmp_path)] == [0, 1]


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
    assert (summary(folder)["status"], len(rows(folder / "events.csv"))) == ("failed", 1)


def test_two_runs_cannot_share_a_folder(record):
    with pytest.raises(ReprocsError, match="another run"):
        record(Play(1, lambda *_: record(Play(1))))
