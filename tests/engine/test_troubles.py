import cv2
import numpy as np
import pytest

from reprocs_video import Separator
from reprocs_video.engine.stages.alignment import find_corners
from sample_clips import troubles
from sample_clips.staging import Clip, paint, texture, walker


@pytest.mark.parametrize("piped", [False, True], ids=["file", "pipe"])
@pytest.mark.parametrize("draw", troubles.ALL, ids=lambda draw: draw.__name__)
def test_the_walker_is_found_and_the_trouble_is_not(draw, piped):
    grace = 2 if draw is troubles.parcel else 0  # seconds, in which its ghost is found out
    floor = 0.83 if draw is troubles.banding else 0.9  # its walker is see-through, as light is

    assert Clip(draw, 12).score(piped, since=troubles.ONSET + grace) >= floor


@pytest.mark.parametrize("rate", [5, 60])
def test_frame_rates_behave_alike(rate):
    assert Clip(troubles.cloud, 9, rate).score(piped=True) >= 0.95


def test_a_time_lapse_is_learned_from_more_than_its_first_minutes():
    def draw(time):
        picture, mask = paint(troubles.GROUND, 20 + time / 600 * 47 % 120, 60)
        return picture * (1 + 0.15 * np.sin(time / 900)), mask

    assert Clip(draw, 40 * 600, rate=1 / 600).score() >= 0.95


LEAF, SKY = (40, 70, 25), (200, 215, 235)


def test_the_camera_is_not_followed_by_corners_on_waves():
    luma, noise = troubles.GROUND[..., 1], np.full(troubles.GROUND.shape[:2], 4, np.float32)
    in_calm = find_corners(luma, noise)
    noise[60:] = 40**2
    beside_waves = find_corners(luma, noise)

    assert np.mean(in_calm[:, 1] >= 60) > 0.4
    assert len(beside_waves) > 20
    assert np.mean(beside_waves[:, 1] >= 60) < 0.1


def test_a_swinging_branch_is_no_object_from_the_first_frame():
    leaves = np.where(troubles.OTHER_GROUND[:20, :, 1:2] > 135, LEAF, SKY)
    leaves[:, 60:] = SKY

    def draw(time):
        picture = troubles.GROUND.copy()
        picture[:20] = np.roll(leaves, round(3 * np.sin(5 * time)) + 20, axis=1)
        return picture, None

    assert not any(result.blobs for result in Clip(draw, 10).run(piped=True))


def test_a_leaf_that_strays_from_fluttering_ones_is_no_object():
    def draw(time):
        flutter = np.random.default_rng(round(time * 10)).random((10, 20, 1)) > 0.5
        picture = troubles.GROUND.copy()
        picture[:40] = SKY
        picture[:40, :80] = np.where(flutter.repeat(4, 0).repeat(4, 1), LEAF, SKY)
        if 8 < time < 8.7:
            picture[6:14, 85:91] = LEAF
        return picture, None

    assert not any(result.blobs for result in Clip(draw, 10).run(piped=True))


@pytest.mark.parametrize("piped", [False, True], ids=["file", "pipe"])
@pytest.mark.parametrize(
    "exposure",
    [
        lambda time: float(time > 0),
        lambda time: 1 if time > 0 else 0.1,
        lambda time: min(0.05 + time, 1),
        lambda time: 1 + 1.5 * np.exp(-3 * time),
    ],
    ids=["black first frame", "dark first frame", "brightening", "overexposed"],
)
def test_a_camera_that_is_waking_leaves_no_ghost_and_no_object(exposure, piped):
    def draw(time):
        picture, mask = paint(troubles.GROUND, 60 * time - 150, 60)
        return picture * exposure(time), mask

    clip, separator = Clip(draw, 7), Separator()
    results = list(separator.run(iter(clip) if piped else clip))

    assert not any(result.blobs for result in results[:22] + results[55:])
    assert clip.f_measure(results) >= 0.95
    assert np.abs(separator.plate().rgb() - troubles.GROUND).mean() < 12
    assert separator.unfollowed == []


def test_the_seconds_in_which_the_camera_is_lost_are_named():
    def draw(time):
        return walker(texture(round(time * 10) if 7 <= time < 8 else 0), time)

    lost, panned = Separator(), Separator()
    list(lost.run(Clip(draw, 10)))
    list(panned.run(Clip(troubles.pan, 10)))

    np.testing.assert_allclose(lost.unfollowed, [(7, 8)], atol=0.15)
    assert panned.unfollowed == []


def test_day_and_night_each_get_a_model_that_fits():
    day = texture()
    night = np.dstack([texture(5)[..., 1] * 0.35] * 3)

    def draw(time):
        dusk = np.clip((time - 200) / 200, 0, 1)
        return paint(day * (1 - dusk) + night * dusk, 20 + time * 13 % 120, 60, (230, 200, 200))

    clip = Clip(draw, 600, rate=1)
    results = list(clip.run())

    assert clip.f_measure(results) >= 0.95
    assert np.abs(results[0].background - day).mean() < 4
    assert np.abs(results[-1].background - night).mean() < 4


def test_a_view_that_returns_is_remembered_with_its_resting_subject():
    def draw(time):
        if 7 <= time < 10:
            return walker(troubles.OTHER_GROUND, time)
        return paint(troubles.GROUND, min(20 * time, 100), 60)

    assert Clip(draw, 14).score(piped=True, since=10) >= 0.95


def test_step_never_looks_ahead_and_learns_a_new_view():
    clip, separator = Clip(troubles.cut, 14), Separator()
    results = [separator.step(frame) for frame in clip]

    assert not results[0].blobs
    assert clip.f_measure(results[20:60]) >= 0.9
    assert max(result.foreground_fraction for result in results) < 0.1
    assert clip.f_measure(results, since=9) >= 0.9
    assert not separator.learning


def test_blank_frames_teach_nothing():
    separator = Separator()
    results = list(separator.run(Clip(troubles.outage, 8.5)))

    assert results[-1].figures.model_changes == results[59].figures.model_changes
    assert np.abs(separator.plate().rgb() - troubles.GROUND).mean() < 3


@pytest.mark.parametrize("scale", [0.4, 0.9])
@pytest.mark.parametrize("edge", [0, 2], ids=["plain", "outlined"])
def test_a_burnt_in_clock_is_no_object_even_as_its_minute_turns(scale, edge):
    def draw(time):
        picture = troubles.GROUND.astype(np.uint8)
        text = "12:{:02}:{:02}".format(*divmod(472 + int(time), 60))
        for shade, width in [(0, 1 + edge)] * bool(edge) + [(255, 1)]:
            cv2.putText(picture, text, (6, 30), cv2.FONT_HERSHEY_SIMPLEX, scale, [shade] * 3, width)
        return picture, None

    assert not any(result.blobs for result in Clip(draw, 12).run(piped=True))
