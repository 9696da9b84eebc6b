import time
from itertools import pairwise
from threading import Event
from types import SimpleNamespace

import numpy as np
import pytest

from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Frame
from reprocs_video.video.cameras.capture import Capture, SourceLost
from reprocs_video.video.cameras.feed import Feed
from reprocs_video.video.cameras.receiver import Backlog, Pacer
from tests.tools import PATIENCE

PICTURE = Frame.from_array(np.zeros((4, 4), np.uint8))
FRESH = time.monotonic() + 1e6  # an arrival that no slow machine can make stale


class Scripted:
    """Each connection is a list of captures. All but the last end in a loss."""

    name, frame_rate = "camera", None

    def __init__(self, *connections):
        self.connections = list(connections)

    def captures(self, stop):
        yield from self.connections.pop(0)
        if self.connections:
            raise SourceLost("camera: gone")


def read_whole(source):
    """Let the feed read everything before any frame is taken, and skip its pauses."""
    told, pauses, taken = [], [], []
    feed = Feed(source, told.append)
    feed._stop.wait = pauses.append
    with feed:
        feed._thread.join(PATIENCE)
        while not feed.finished:
            taken.append(feed.take(0))
    return SimpleNamespace(taken=taken, dropped=feed.dropped, told=told, pauses=pauses)


def test_a_slow_taker_gets_the_newest_frame_and_the_rest_are_counted():
    long_ago = time.monotonic() - 10
    run = read_whole(Scripted([Capture(PICTURE, n / 10, long_ago, skipped=1) for n in range(50)]))
    assert [arrival.frame.time for arrival in run.taken] == [pytest.approx(4.9)]
    assert run.dropped == 49 + 50


def test_a_short_burst_loses_nothing_and_keeps_its_times():
    run = read_whole(Scripted([Capture(PICTURE, 70 + n / 10, FRESH) for n in range(4)]))
    assert [arrival.frame.time for arrival in run.taken] == pytest.approx([0, 0.1, 0.2, 0.3])
    assert run.dropped == 0


def test_time_runs_on_across_a_reconnection_that_resets_the_cameras_clock():
    before = [Capture(PICTURE, 500.0, FRESH), Capture(PICTURE, 500.1, FRESH)]
    after = [Capture(PICTURE, 0.0, FRESH + 7), Capture(PICTURE, 0.1, FRESH + 7)]
    run = read_whole(Scripted(before, [], after))
    assert [arrival.frame.time for arrival in run.taken] == pytest.approx([0, 0.1, 7.1, 7.2])
    assert [arrival.connection for arrival in run.taken] == [0, 0, 1, 1]
    assert run.told == ["camera: gone; reconnecting", "camera: connected again"]


def test_frames_without_stamps_are_timed_by_arrival_and_always_differ():
    run = read_whole(Scripted([Capture(PICTURE, None, FRESH + delay) for delay in (0, 0.5, 0.5)]))
    times = [arrival.frame.time for arrival in run.taken]
    assert times == pytest.approx([0, 0.5, 0.5], abs=0.01)
    assert all(a < b for a, b in pairwise(times))


def test_retries_back_off_until_a_connection_has_lasted():
    brief, lasting = [Capture(PICTURE, None, time.monotonic())], [Capture(PICTURE, None, FRESH)]
    run = read_whole(Scripted(brief, [], [], brief, [], [], [], lasting, brief))
    assert run.pauses == [0.5, 1, 2, 4, 8, 15, 15, 0.5]


@pytest.mark.parametrize(("script", "cause"), [([[], []], "gone"), ([[]], "without giving")])
def test_a_source_that_never_gave_a_picture_is_an_error(script, cause):
    with pytest.raises(ReprocsError, match=cause):
        read_whole(Scripted(*script))


class Freezing(Scripted):
    """Gives frames that came this many seconds ago, and one more once it is thawed."""

    def __init__(self, *ages):
        self.ages, self.thawed = ages, Event()

    def captures(self, stop):
        for age in self.ages:
            yield Capture(PICTURE, -age, time.monotonic() - age)
        self.thawed.wait(PATIENCE)
        yield Capture(PICTURE, 0.1 - age, time.monotonic())


@pytest.mark.parametrize(("ages", "is_lost"), [((10.2, 10.1, 10), True), ((610, 310, 10), False)])
def test_silence_is_an_outage_unless_the_source_is_that_slow(ages, is_lost):
    source, told = Freezing(*ages), []
    with Feed(source, told.append) as feed:
        while (last := feed.take(PATIENCE)).frame.time < ages[0] - ages[-1] - 0.01:
            pass
        assert feed.take(0) is None and bool(feed.outage) == is_lost
        source.thawed.set()
        resumed = feed.take(PATIENCE)
    assert (resumed.connection, len(told), feed.outage) == (is_lost, 2 * is_lost, None)
    assert resumed.frame.time - last.frame.time == pytest.approx(0.1)


def through_backlog(kinds, seconds_apart):
    backlog = Backlog()
    for index, kind in enumerate(kinds):
        backlog.put(
            SimpleNamespace(
                is_key=kind == "I", raw=SimpleNamespace(is_corrupt=kind == "x"), number=index
            ),
            index * seconds_apart,
        )
    backlog.close()
    return [(delivery.packet.number, skipped) for delivery, skipped in backlog.drain(Event())]


def test_decoding_starts_at_a_keyframe():
    assert through_backlog("PPIPI", 0.01) == [(2, 0), (3, 0), (4, 0)]


def test_after_a_broken_packet_it_waits_for_a_keyframe():
    assert [index for index, _ in through_backlog("IPxPPIP", 0.01)] == [0, 1, 5, 6]


def test_a_decoder_that_is_behind_jumps_to_the_newest_keyframe():
    assert through_backlog("IPPPIPPPIP", 0.1) == [(8, 8), (9, 0)]


def test_the_backlog_is_bounded_without_keyframes():
    assert through_backlog("I" + "P" * 5000 + "I", 0.1) == [(5001, 5001)]


def release_times(pacer, packets):
    """`packets` are (timestamp, the earliest moment at which it can be read)."""
    now = 0.0
    for stamp, available in packets:
        now = max(now, available)
        now += pacer.wait_for(stamp, now)
        yield now


def test_a_recording_that_pours_in_plays_at_its_own_pace_even_across_a_clock_reset():
    stamps = [3600 + n / 10 for n in range(101)] + [n / 10 for n in range(101)]
    *_, last = release_times(Pacer(0), [(stamp, 0) for stamp in stamps])
    assert last == pytest.approx(20, abs=0.1)


def test_a_live_pipe_sheds_its_starting_backlog_and_a_fast_clock_adds_none():
    packets = [(n, n * 0.9999 - 3) for n in range(86_400)]
    lags = [
        at - sent for at, (_, sent) in zip(release_times(Pacer(5), packets), packets, strict=True)
    ]
    assert lags[0] == 3
    assert max(lags[10:]) < 0.01
