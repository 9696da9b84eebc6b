import numpy as np
import pytest

from reprocs_video.analysis.events import EventTracker
from reprocs_video.separation import Blob


def blob(x=0, area=100, moving=True):
    return Blob(x, 5, 10, 10, x + 5, 10, area, moving, 1)


def track(times, blobs_at, rate=10, min_duration=0.5, merge_gap=2):
    tracker = EventTracker(min_duration, merge_gap, rate)
    events = [tracker.update(index, time, blobs_at(time)) for index, time in enumerate(times)]
    return [event for event in (*events, tracker.finish()) if event]


def spans(active, rate=10, times=None, **rules):
    def blobs_at(time):
        return [blob()] if any(a <= time < b for a, b in active) else []

    times = np.arange(20 * rate) / rate if times is None else times
    return [(round(e.start, 3), round(e.end, 3)) for e in track(times, blobs_at, rate, **rules)]


@pytest.mark.parametrize("rate", [1, 5, 60])
def test_short_pauses_merge_and_long_ones_split_at_any_rate(rate):
    assert spans([(1, 3), (5, 6), (9, 11), (18, 99)], rate) == [(1, 6), (9, 11), (18, 20)]


def test_flickers_do_not_add_up_to_an_event_by_their_pauses():
    assert spans([(1, 1.05), (2, 2.05), (3, 3.05), (10, 10.5)]) == [(10, 10.5)]


def test_lone_flickers_do_not_stretch_an_event():
    flickers = [(second, second + 0.15) for second in (2, 6, 8, 10)]
    assert spans([(3, 5), *flickers]) == [(3, 5)]


def test_a_subject_that_is_seen_to_move_now_and_then_is_one_event():
    assert spans([(step / 2, step / 2 + 0.05) for step in range(2, 12)]) == [(1, 5.6)]


def test_rules_of_zero_keep_every_frame_and_split_at_every_pause():
    active = [(1, 1.05), (1.2, 1.5)]
    assert spans(active, min_duration=0, merge_gap=0) == [(1, 1.1), (1.2, 1.5)]


def test_jitter_in_the_timestamps_does_not_split_an_event():
    times = np.arange(50) / 10 + np.random.default_rng(0).uniform(0, 0.04, 50)
    assert len(spans([(0, 9)], times=times, merge_gap=0)) == 1


def test_a_break_in_the_recording_ends_an_event():
    times = [*np.arange(10) / 10, *(600 + np.arange(10) / 10)]
    assert spans([(0, 999)], times=times) == [(0, 1), (600, 601)]


def test_frames_slower_than_the_stated_rate_count_for_their_true_length():
    assert spans([(1, 2)], rate=30, times=np.arange(0, 5, 0.25)) == [(1, 1.783)]


def test_a_resting_object_is_not_activity():
    (event,) = track(np.arange(100) / 10, lambda time: [blob(moving=time < 3)])
    assert (event.first_frame, event.last_frame) == (0, 29)


def test_the_peak_is_the_frame_where_most_moves():
    peak = [blob(20, 80), blob(50, 70), blob(200, 999, moving=False)]
    (event,) = track(np.arange(30) / 10, lambda time: peak if time == 1 else [blob()])
    assert (event.peak_frame, event.peak_area, event.box) == (10, 150, (20, 5, 40, 10))


def test_an_event_is_current_once_it_has_lasted_long_enough():
    tracker = EventTracker(0.5, 2, 10)
    seen = [tracker.update(i, i / 10, [blob()]) or tracker.current for i in range(6)]
    assert [event is not None for event in seen] == [False] * 4 + [True] * 2


def test_an_event_that_has_counted_is_not_taken_back():
    tracker = EventTracker(0.5, 2, 2)
    tracker.update(0, 0, [blob()])
    assert tracker.current
    tracker.update(1, 0.1, [])  # the frame was shown for less time than the rate promised
    assert tracker.current
    assert tracker.update(2, 9, []).first_frame == 0
