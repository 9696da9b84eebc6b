"""Visits and crossings, on staged blobs."""

import cmath
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reprocs_video.analysis.findings import Crossing, Entrance, Visit
from tests.analysis.paths import follow, only, route, walking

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


def test_a_stay_outlasts_a_brief_hiding_and_ends_where_its_subject_was_last_seen():
    found = stays(lambda t: None if 1 < t < 2 or t >= 4 else 300 + 200j, 10, PEN)
    np.testing.assert_allclose(found, [(0, 4)])
