"""Detections from votes that are exact, so that only their gathering is tested."""

import numpy as np

from reprocs_video.engine.stages.detection import detect
from reprocs_video.engine.stages.recovery import Fit
from reprocs_video.engine.stages.support import Support

SHAPE = (80, 120)
GREY = np.full((3, *SHAPE), 128, np.uint8)


def detected(*patches):
    """Each patch is the box of some cells, and the box that they vote for."""
    logits, sides = np.full(SHAPE, -4, np.float32), np.zeros((4, 40, 60), np.float32)
    y, x = np.mgrid[1:80:2, 1:120:2]
    for (left, top, right, bottom), vote in patches:
        logits[top:bottom, left:right] = 4
        blocks = np.s_[:, top // 2 : bottom // 2, left // 2 : right // 2]
        sides[blocks] = np.array([x - vote[0], y - vote[1], vote[2] - x, vote[3] - y])[blocks]
    support = Support(logits, logits, None, sides)
    found = detect(support, Fit(GREY, GREY, None, contrast=1), None)
    return sorted((tuple(one.box.round().astype(int)), one.area) for one in found)


def test_subjects_that_touch_are_split():
    upper, lower = (20, 10, 60, 30), (30, 30, 70, 50)

    assert detected((upper, upper), (lower, lower)) == [(upper, 800), (lower, 800)]


def test_the_pieces_on_both_sides_of_a_post_are_joined():
    car = (20, 10, 80, 30)

    assert detected(((20, 10, 44, 30), car), ((56, 10, 80, 30), car)) == [(car, 960)]


def test_a_tail_belongs_to_its_subject_and_is_outside_its_box():
    body = (20, 10, 50, 30)

    assert detected((body, body), ((50, 20, 100, 22), body)) == [(body, 700)]


def test_a_few_stray_votes_make_no_subject():
    body = (20, 10, 60, 50)

    assert detected((body, body), ((20, 10, 24, 14), (0, 0, 30, 30))) == [(body, 1600)]
