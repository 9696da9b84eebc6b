"""Visits and crossings, on staged blobs."""

import cmath
import math

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reprocs_video.analysis.findings import Crossing, Entrance, TrackFigures, Visit
from tests.analysis.paths import blob, follow, only, route, walking

UPWARDS = ("gate", "line", [(300, 300), (300, 100)])
PEN = ("pen", "rectangle", [(400, 300), (200, 100)])


def crossings(path, seconds, line=UPWARDS, jitter=0.0):
    found = only(Crossing, follow(walking(path, jitter), seconds, line))
    return [(crossing.direction, round(crossing.time, 1)) for crossing in found]


def stays(path, seconds, *areas, jitter=0.0, rate=25):
    found = follow(walking(path, jitter), seconds, *areas, rate=rate)
    assert [e.start for e in only(Entrance, found)] == [v.start for v in only(Visit, found)]
    return np.array([(visit.start, visit.end) for visit in only(Visit, found)])


def test_right_is_the_right_hand_of_one_who_looks_along_the_line():
    path = route((0, 200 + 200j), (2, 400 + 200j), (4, 200 + 200j))
    assert crossings(path, 4) == [("right", 1), ("left", 3)]
    downwards = ("gate", "line", UPWARDS[2][::-1])
    assert crossings(path, 4, downwards) == [("left", 1), ("right", 3)]


def test_a_line_counts_only_between_its_ends():
    assert crossings(lambda t: 300 + 100j + cmath.rect(50, t * math.pi / 2), 12) == [
        ("left", time) for time in (1, 5, 9)
    ]
    assert crossings(route((0, 200 + 95j), (2, 400 + 95j)), 2) == []


@pytest.mark.parametrize(("goal", "expected"), [(400, ["right"]), (200, [])])
def test_dithering_on_a_line_counts_once_or_not_at_all(goal, expected):
    path = route((0, 200 + 200j), (1, 300 + 200j), (7, 300 + 200j), (8, goal + 200j))
    dithering = lambda time: path(time) + 7 * math.sin(5 * time)  # noqa: E731
    assert [direction for direction, _ in crossings(dithering, 8, jitter=0.7)] == expected


def test_one_that_vanishes_just_over_a_line_has_crossed_but_not_one_that_only_sat_on_it():
    assert crossings(route((0, 200 + 200j), (1, 303 + 200j)), 1.04) == [("right", 1)]
    assert crossings(route((0, 299 + 200j), (5, 301 + 200j)), 5) == []


def test_a_crossing_behind_a_post_counts():
    path = route((0, 200 + 200j), (2, 400 + 200j))
    assert crossings(lambda t: None if 0.6 < t < 1.5 else path(t), 2) == [("right", 1)]


def test_a_bent_line_is_crossed_once_at_its_joint():
    bent = ("gate", "linestrip", [(250, 300), (300, 200), (250, 100)])
    assert crossings(route((0, 200 + 200j), (2, 400 + 200j)), 2, bent) == [("right", 1)]


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.lists(st.integers(250, 350), max_size=8), st.sampled_from([200, 400]))
def test_crossings_alternate_and_end_on_the_side_that_the_subject_does(turns, goal):
    places = [x + 200j for x in (200, *turns, goal)]
    found = crossings(route(*enumerate(places)), len(places), jitter=1)
    assert [d for d, _ in found] == (["right", "left"] * 9)[: len(found)]
    assert len(found) % 2 == (goal == 400)


@pytest.mark.parametrize("rate", [2, 10, 25])
@pytest.mark.parametrize(
    "area",
    [
        PEN,
        ("pen", "circle", [(300, 200), (300, 100)]),
        ("pen", "polygon", [(200, 200), (300, 120), (400, 200), (300, 280)]),
    ],
    ids=lambda area: area[1],
)
def test_stays_are_within_a_tenth_of_a_second(area, rate):
    path = route((0, 130 + 200j), (8, 530 + 200j), (12, 330 + 200j))
    found = stays(path, 12, area, jitter=0.7, rate=rate)
    np.testing.assert_allclose(found, [(1.4, 5.4), (10.6, 12)], atol=0.1)


def test_sitting_on_an_edge_is_one_stay():
    path = route((0, 300 + 200j), (1, 200 + 200j), (30, 200 + 200j), (31, 300 + 200j))
    np.testing.assert_allclose(stays(path, 31, PEN, jitter=1), [(0, 31)])


def test_resting_barely_inside_is_a_stay():
    path = route((0, 102 + 200j), (1, 202 + 200j), (9, 202 + 200j), (10, 102 + 200j))
    np.testing.assert_allclose(stays(path, 10, PEN), [(0.98, 9.02)], atol=0.01)


def test_an_area_that_is_smaller_than_the_subject_is_visited():
    hole = ("hole", "circle", [(300, 200), (303, 200)])
    found = stays(route((0, 270 + 200j), (2, 330 + 200j)), 2, hole)
    np.testing.assert_allclose(found, [(0.9, 1.1)], atol=0.01)


def test_areas_of_one_name_are_one_zone():
    beside = ("pen", "rectangle", [(400, 100), (500, 300)])
    found = stays(route((0, 100 + 200j), (5, 600 + 200j)), 5, PEN, beside)
    np.testing.assert_allclose(found, [(1, 4)], atol=0.01)


@pytest.mark.parametrize(
    ("back", "expected"),
    [(350 + 200j, [(0, 12)]), (450 + 200j, [(0, 2)]), (None, [(0, 2)])],
    ids=["inside", "outside", "never"],
)
def test_with_objects_one_that_vanishes_and_returns_in_an_area_never_left_it(back, expected):
    script = walking(lambda time: 300 + 200j if time < 2 else None if time < 10 else back)
    found = follow(script, 12, PEN, objects=1)
    assert [visit[2:] for visit in only(Visit, found)] == expected
    assert len(only(Entrance, found)) == 1


def test_a_leap_over_a_line_is_no_crossing():
    assert crossings(lambda time: (150 if time < 1 else 450) + 200j, 2) == []


def test_a_crossing_has_the_name_of_its_side_and_the_speed_at_the_line():
    door = ("door (right=in, left=out)", *UPWARDS[1:])
    path = route((0, 0), (1, 200 + 200j), (3, 400 + 200j), (7, 200 + 200j))
    found = only(Crossing, follow(walking(path, jitter=0.5), 7, door))
    assert [(c.line, c.direction, c.area) for c in found] == [
        ("door", "in", 400),
        ("door", "out", 400),
    ]
    assert [c.speed for c in found] == pytest.approx([100, 50], rel=0.02)


def filmed(x, y, height=0.0):
    """The pixel of a place in metres, for a camera 6 m up that looks 20 degrees down along y."""
    turn, shift = np.array([np.radians(110), 0, 0]), np.array([0.0, 0, 0])
    lens = np.array([(700.0, 0, 320), (0, 700, 240), (0, 0, 1)])
    pixel, _ = cv2.projectPoints(np.array([(x, y, height - 6.0)]), turn, shift, lens, None)
    return tuple(pixel.ravel().tolist())


def car(y):
    """The box, in whole pixels, of a car 4 m long and 1.5 m high, as far as it is in view."""
    corners = [filmed(x, y + ahead, z) for x in (0.5, 2.3) for ahead in (0, 4) for z in (0, 1.5)]
    (left, top), (right, bottom) = np.sort(np.round(corners).clip(0, (640, 480)), axis=0)[[0, -1]]
    sides = {"x": left, "y": top, "width": right - left, "height": bottom - top}
    area = int(sides["width"] * sides["height"])
    return blob(complex(left + right, top + bottom) / 2)._replace(**sides, area=area)


@pytest.mark.parametrize("speed", [-25, 14])
def test_on_slanted_ground_the_speed_is_true_at_a_near_and_at_a_far_line(speed):
    corners = [filmed(*place) for place in [(-3.5, 10), (3.5, 10), (3.5, 40), (-3.5, 40)]]
    lines = [(f"at {y}", "line", [filmed(-4, y), filmed(4, y)]) for y in (12, 45)]
    ground, start = ("ground 7m x 30m", "polygon", corners), 6 if speed > 0 else 60
    found = follow(lambda time: [car(start + speed * time)], 54 / abs(speed), ground, *lines)

    kmh = [crossing.speed_kmh for crossing in only(Crossing, found)]
    assert kmh == pytest.approx([3.6 * abs(speed)] * 2, rel=0.05)
    assert only(TrackFigures, found)[0].mean_speed == pytest.approx(abs(speed), rel=0.05)


def test_above_the_horizon_nothing_is_measured():
    ground = ("ground 7m x 30m", "polygon", [(100, 470), (500, 470), (320, 330), (280, 330)])
    found = follow(walking(route((0, 200 + 200j), (2, 400 + 200j))), 2, ground, UPWARDS)
    assert only(Crossing, found)[0].speed is None
    assert only(TrackFigures, found)[0][3:6] == (0, 0, 0)


def test_seen_from_above_the_ground_is_a_plain_scale():
    ground = ("ground 100 x 50 cm", "rectangle", [(0, 0), (400, 200)])

    def turning(time):
        return [blob(100 + 40 * time + 100j)._replace(height=20 + int(time) % 2 * 9)]

    (track,) = only(TrackFigures, follow(turning, 4.04, ground))
    assert (track.distance, track.median_area) == pytest.approx((40, 25), rel=0.001)


def test_a_stay_outlasts_a_brief_hiding_and_ends_where_its_subject_was_last_seen():
    found = stays(lambda t: None if 1 < t < 2 or t >= 4 else 300 + 200j, 10, PEN)
    np.testing.assert_allclose(found, [(0, 4)])
