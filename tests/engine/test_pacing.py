"""Few pictures are judged, yet every frame's mask is as if all were."""

import numpy as np
import pytest

from reprocs_video import separate
from reprocs_video.engine import separator
from sample_clips.staging import BLUE, Clip, paint, texture, walker

GROUND = texture()


@pytest.fixture
def judged(monkeypatch):
    """The times of the pictures that reach the network."""
    times, segment = [], separator.segment
    monkeypatch.setattr(
        separator, "segment", lambda split, s: times.append(split.tick.time) or segment(split, s)
    )
    return times


def overlaps(clip, results):
    truths = (clip.draw(result.time)[1] for result in results)
    return [
        (result.mask & truth).sum() / (result.mask | truth).sum()
        for result, truth in zip(results, truths, strict=True)
        if truth.any() or result.blobs
    ]


def test_a_walker_is_judged_in_few_frames_and_outlined_as_well_in_all(judged, monkeypatch):
    clip = Clip(lambda time: walker(GROUND, time), 6, rate=25)

    paced, count = overlaps(clip, list(clip.run())), len(judged)
    monkeypatch.setattr(separator, "must_judge", lambda *_, **__: True)
    unpaced = overlaps(clip, list(clip.run()))

    assert count < 0.35 * clip.count
    assert min(paced) > 0.75  # where it turns round between two judged pictures
    assert np.mean(paced) > np.mean(unpaced) - 0.01


@pytest.mark.parametrize("start", [3.05, 3.13, 3.25])
def test_a_small_bird_that_crosses_in_a_third_of_a_second_is_found_throughout(start):
    def draw(time):
        return paint(GROUND, 450 * (time - start), 50, BLUE, axes=(6, 4))

    clip = Clip(draw, 4, rate=25)

    found = overlaps(clip, list(clip.run()))

    assert len(found) >= 8
    assert min(found[1:]) > 0.8  # the first shows a sliver of it at most


@pytest.mark.parametrize("start", [3.0, 3.1, 3.2])
def test_a_small_animal_that_darts_off_keeps_its_number_and_its_place(start):
    def place(time):
        return np.interp(time, [0, 1, start, start + 0.6, 5], [20, 60, 60, 130, 150])

    clip = Clip(lambda time: paint(GROUND, place(time), 60, axes=(6, 4)), 5, rate=30)

    results = list(clip.run())

    assert {tuple(blob.track for blob in result.blobs) for result in results} == {(1,)}
    assert max(abs(result.blobs[0].centre_x - place(result.time)) for result in results) < 2


def test_subjects_that_pass_each_other_share_no_pixel():
    def draw(time):
        picture, _ = paint(GROUND, 20 + 30 * time, 55)
        return paint(picture, 140 - 30 * time, 65, BLUE)

    results = list(Clip(draw, 4, rate=25).run())

    assert sum(len(result.blobs) == 2 for result in results) > 90
    assert max(result.object_masks.sum(0).max() for result in results) == 1


def test_a_high_speed_camera_has_few_frames_held_back(judged):
    clip = Clip(lambda time: (GROUND, None), 0.2, rate=1000)

    assert len(list(separate(clip))) == 200
    assert np.diff([0, *judged, 0.2]).max() < 0.015
