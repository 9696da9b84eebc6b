"""Distances, speeds and times, on staged blobs."""

import cmath
import math
import pickle
import sys
from itertools import pairwise

import pytest

from reprocs_video.analysis.findings import Bout, Crossing, Motion, TrackFigures, Visit, Waypoint
from reprocs_video.analysis.scale import Scale, parse_scale
from reprocs_video.analysis.stillness import StillnessRule
from reprocs_video.errors import SettingsError
from tests.analysis.paths import analysis_of, blob, follow, only, route, walking

GATE = ("gate", "line", [(300, 480), (300, 0)])
PEN = ("pen", "rectangle", [(200, 0), (400, 480)])
PATHS = {  # each lasts 8 s
    "straight": (route((0, 50 + 50j), (8, 530 + 410j)), 600),
    "creeping": (route((0, 100 + 100j), (8, 220 + 100j)), 120),
    "circle": (lambda time: 300 + 200j + cmath.rect(40, time * math.pi / 2), 160 * math.pi),
    "square": (route(*zip(range(0, 9, 2), [0, 80, 80 + 80j, 80j, 0], strict=True)), 320),
    "to and fro": (route(*((time, 100 * (time % 2)) for time in range(9))), 800),
    "stop and go": (route((0, 0), (2, 150), (5, 150), (8, 150 + 150j)), 300),
}


@pytest.mark.parametrize("jitter", [0, 0.8])
@pytest.mark.parametrize("rate", [10, 25, 120])
@pytest.mark.parametrize("name", PATHS)
def test_distance_is_within_3_percent(name, rate, jitter):
    path, length = PATHS[name]
    (track,) = only(TrackFigures, follow(walking(path, jitter), 8 + 1 / rate, rate=rate))
    assert track.distance == pytest.approx(length, rel=0.03)
    assert track.mean_speed == pytest.approx(length / 8, rel=0.03)


@pytest.mark.parametrize("side", [20, 60])
def test_a_still_subject_gathers_no_distance(side):
    script = walking(lambda _: 100 + 100j, jitter=1, side=side)
    (track,) = only(TrackFigures, follow(script, 120))
    assert (track.distance, track.max_speed, track.median_area) == (0, 0, side**2)
    assert track.still_seconds == pytest.approx(120, rel=0.03)


def test_a_tail_that_comes_and_goes_is_no_distance():
    body = blob(100 + 100j, side=30)
    with_tail = body._replace(width=90, centre_x=100 + 45 * 180 / 1080, area=1080)
    (track,) = only(TrackFigures, follow(lambda t: [with_tail if int(t) % 2 else body], 20))
    assert track.distance == 0


def test_the_top_speed_is_that_of_the_dash_and_not_of_the_jitter():
    path = route((0, 0), (4, 80), (5, 280), (9, 280))
    (track,) = only(TrackFigures, follow(walking(path, jitter=1), 9))
    assert track.max_speed == pytest.approx(200, rel=0.05)


def test_turning_back_is_no_burst_of_speed():
    (track,) = only(TrackFigures, follow(walking(PATHS["to and fro"][0]), 8))
    assert track.max_speed == pytest.approx(100, rel=0.01)


def test_time_in_hiding_is_neither_moving_nor_still_but_its_way_counts():
    def script(time):
        return [] if 2 <= time < 3 else [blob(50 * min(time, 4))]

    (track,) = only(TrackFigures, follow(script, 6))
    assert track[1:4] == pytest.approx((0, 6, 200))
    assert (track.moving_seconds, track.still_seconds) == pytest.approx((3, 2), abs=0.2)


def test_uneven_frames_count_for_as_long_as_they_are_shown():
    analysis = analysis_of()
    for time in (0, 0.04, 0.5, 0.6, 1.5):
        analysis.update(time, [blob(0j)])
    (track,) = only(TrackFigures, analysis.finish())
    assert (track.moving_seconds, track.still_seconds) == pytest.approx((0, 1.54))


def test_a_time_lapse_keeps_its_track():
    (track,) = only(TrackFigures, follow(walking(lambda t: t / 6), 600, rate=1 / 60))
    assert (track.end, track.distance) == pytest.approx((600, 90))


def test_with_objects_a_lost_subject_keeps_one_row_and_its_unseen_way_is_not_guessed():
    path = route((0, 100), (2, 200), (20, 500), (22, 600))
    script = walking(lambda time: None if 2 < time < 20 else path(time))
    found = follow(script, 22.04, GATE, objects=1)
    (track,) = only(TrackFigures, found)
    assert track[1:5] == pytest.approx((0, 22.04, 200, 50))
    assert {point.leg for point in only(Waypoint, found)} == {0, 1}
    assert not only(Crossing, found)


@pytest.mark.parametrize(
    "other", [blob(530 + 100j), blob(325 + 100j, side=90)], ids=["far away", "of another size"]
)
def test_a_leap_to_another_thing_and_back_is_no_distance(other):
    def script(time):
        if 2 <= time < 3:
            return [other]
        return [blob(280 + 50j * (time if time < 2 else time - 1))]

    found = follow(script, 5.04, objects=1)
    (track,) = only(TrackFigures, found)
    assert (track.distance, track.max_speed) == pytest.approx((200, 50), rel=0.03)
    assert {point.leg for point in only(Waypoint, found)} == {0, 1, 2}


def test_a_small_fast_subject_loses_only_its_first_step():
    (track,) = only(TrackFigures, follow(walking(lambda t: 1000 * t + 50j, side=6), 0.44))
    assert (track.distance, track.mean_speed) == pytest.approx((360, 1000))


def test_slivers_on_both_sides_of_a_post_are_no_leap():
    def script(time):
        area = {25: 200, 26: 90, 27: 10, 35: 80, 36: 200}.get(index := round(time * 25), 400)
        return [] if 27 < index < 35 else [blob(100 * time + 50j)._replace(area=area)]

    (track,) = only(TrackFigures, follow(script, 3.04))
    assert track.distance == pytest.approx(300, rel=0.03)


def resting(time):
    """It breathes all along, and rests from 2 to 10 s and from 12 to 12.7 s."""
    path = route((0, 0), (2, 100), (10, 100), (12, 200), (12.7, 200), (14, 300))
    return [blob(path(time) + 0.5j * math.sin(15 * time), side=30, moving=True)]


@pytest.mark.parametrize("rate", [2, 10, 25, 120])
def test_a_body_that_stays_in_place_is_still_although_its_pixels_change(rate):
    found = follow(resting, 14, rate=rate)
    (bout,), (track,) = only(Bout, found), only(TrackFigures, found)
    assert (bout.start, bout.end) == pytest.approx((2, 10), abs=0.25)
    assert track.still_seconds == pytest.approx(bout.end - bout.start)
    motions = only(Motion, found)
    assert [row.time for row in motions] == [index / rate for index in range(14 * rate)]
    assert all((row.motion < 0.1) == (bout.start <= row.time < bout.end) for row in motions)
    assert motions[rate].motion == pytest.approx(50 / 30, rel=0.15)


@pytest.mark.parametrize(
    ("speed", "min_bout", "bouts"), [(0.1, 0.3, 2), (0.1, 9, 0), (0.001, 1, 0), (9, 1, 1)]
)
def test_the_slightest_movement_and_the_shortest_bout_can_be_set(speed, min_bout, bouts):
    found = follow(resting, 14, stillness=StillnessRule(speed, min_bout))
    assert len(only(Bout, found)) == bouts


def test_a_bout_outlasts_a_dropped_sighting_and_a_cut():
    analysis, found = analysis_of(), []
    for index in range(100):
        found += analysis.cut() if index == 90 else []
        found += analysis.update(index / 25, [] if index == 40 else [blob(50j)])
    found += analysis.finish()
    assert only(Bout, found) == [pytest.approx((1, 0, 3.6)), pytest.approx((1, 3.6, 4))]
    assert len(only(Motion, found)) == 99


def test_a_track_is_named_for_the_largest_area_in_which_it_stayed():
    boxes = {"centre": (80, 120), "west": (0, 200), "east": (300, 500)}
    areas = [(name, "rectangle", [(a, 0), (b, 100)]) for name, (a, b) in boxes.items()]

    def script(time):
        return [blob(x + 50j, n + 1) for n, x in enumerate([100, 320 + 20 * time, 100 * time])]

    tracks = only(TrackFigures, follow(script, 5, *areas))
    assert [track.arena for track in tracks] == ["west", "east", ""]


def test_the_waypoints_are_few_and_their_length_is_the_distance():
    found = follow(walking(PATHS["stop and go"][0], jitter=0.7), 8)
    places = [complex(point.x, point.y) for point in only(Waypoint, found)]
    length = sum(abs(b - a) for a, b in pairwise(places))
    assert length == pytest.approx(only(TrackFigures, found)[0].distance)
    assert len(places) < 60


@pytest.mark.parametrize("cut_at", [1.0, 2.0, 2.04, 4.04, 6.04])
def test_the_parts_of_a_cut_track_add_up(cut_at):
    analysis, found = analysis_of(GATE, PEN), []
    for index in range(201):
        found += analysis.cut() if index == round(cut_at * 25) else []
        found += analysis.update(index / 25, [blob(100 + 2 * index + 50j)])
    found += analysis.finish()

    first, second = only(TrackFigures, found)
    assert (first.end, second.start) == pytest.approx((cut_at, cut_at))
    assert first.distance + second.distance == pytest.approx(400)
    stays = [visit.end - visit.start for visit in only(Visit, found)]
    assert min(stays) >= 0 and sum(stays) == pytest.approx(4, abs=0.041 * (cut_at == 6.04) + 1e-6)
    assert only(Crossing, found) == [Crossing("gate", 1, pytest.approx(4), "right", 50, 400)]


def traffic(time):
    """A new car every 2 s, and one subject that stays for ever."""
    cars = range(max(int(time / 2) - 2, 0), int(time / 2) + 1)
    resident = blob(300 + 300j + cmath.rect(150, time / 3), side=20 + int(time) % 7)
    return [resident, *(blob(100 * (time - 2 * car) + 50j, track=car + 2) for car in cars)]


def test_what_is_kept_does_not_grow_with_the_footage():
    analysis, sizes = analysis_of(GATE, PEN, rate=5), []
    for index in range(5 * 1080):
        analysis.update(index / 5, traffic(index / 5))
        if index % 900 == 899:
            sizes.append(len(pickle.dumps(analysis)))
    assert max(sizes) < 1.2 * sizes[0]


def test_500_objects_take_no_more_than_ten_times_the_calls_of_50():
    def calls(count):
        analysis, made = analysis_of(GATE, PEN), []
        frames = [[blob(150 + 40 * i + 50j, track=n + 1) for n in range(count)] for i in range(8)]
        sys.setprofile(lambda *_: made.append(None))
        for index, blobs in enumerate(frames):
            analysis.update(index / 25, blobs)
        sys.setprofile(None)
        assert len(only(TrackFigures, analysis.finish())) == count
        return len(made)

    assert calls(500) <= 10 * calls(50)


@pytest.mark.parametrize(
    "text", ["250px=40cm", " 250 px = 40 CM ", "40cm=250px", "250 pixels=40.0cm", "1px=0,16cm"]
)
def test_a_scale_as_people_type_it(text):
    assert parse_scale(text) == Scale("cm", pytest.approx(0.16))


@pytest.mark.parametrize("text", ["1000px=2m", "1.0000px=0.002m", "1000.000px=2,0m"])
def test_a_mark_that_cannot_be_for_thousands_is_for_decimals(text):
    assert parse_scale(text) == Scale("m", pytest.approx(0.002))


@pytest.mark.parametrize("text", ["1.250px=4m", "1,250px=4m", "9px=1.250mm"])
def test_a_mark_that_could_be_for_thousands_is_refused(text):
    with pytest.raises(SettingsError, match=r"thousands.*1250 or 1\.2500"):
        parse_scale(text)


@pytest.mark.parametrize(
    "text", ["", "40cm", "250=40", "0px=4cm", "25px=-4cm", "25px=4px", "2m=4cm", "9px=1½m"]
)
def test_a_scale_that_could_mean_anything_is_refused(text):
    with pytest.raises(SettingsError, match="250px=40cm"):
        parse_scale(text)
