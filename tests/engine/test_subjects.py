import numpy as np
import pytest

from sample_clips.staging import BLUE, Clip, paint, texture, walker

GROUND = texture()
NOBODY = np.zeros(GROUND.shape[:2], bool)


def arrives_and_rests(time):
    return paint(GROUND, min(-20 + 30 * time, 80), 60)


def still_then_leaves(time):
    return paint(GROUND, 50 + 40 * max(time - 14, 0), 60)


@pytest.mark.parametrize("piped", [False, True])
def test_a_subject_that_rests_for_a_minute_stays_foreground(piped):
    clip = Clip(arrives_and_rests, 65, rate=5)
    results = list(clip.run(piped))

    assert clip.f_measure(results) >= 0.95
    assert [blob.moving for blob in results[10].blobs] == [True]
    assert all([blob.moving for blob in result.blobs] == [False] for result in results[20:])


def test_a_subject_that_is_still_from_the_first_frame_is_found():
    assert Clip(still_then_leaves, 20).score() >= 0.95


def test_through_a_pipe_it_is_found_as_it_leaves_and_leaves_no_ghost():
    clip = Clip(still_then_leaves, 20)
    results = list(clip.run(piped=True))

    assert clip.f_measure(results, since=15) >= 0.95
    assert np.abs(results[-1].background - GROUND).mean() < 3


def test_moved_scenery_joins_the_background_after_the_hold():
    results = list(Clip(arrives_and_rests, 16).run(hold=8))

    assert results[105].blobs  # it stopped at 3.3 s
    assert not any(result.blobs for result in results[125:])


@pytest.mark.parametrize("rate", [7, 25, 50])
def test_the_hold_is_as_long_at_any_frame_rate(rate):
    last = max(r.time for r in Clip(arrives_and_rests, 17, rate).run(hold=12) if r.blobs)

    assert 15.1 < last < 16.3  # it stops at 3.3 s, and a calm scene is judged every 0.32 s


def test_passers_by_do_not_keep_moved_scenery_in_the_foreground():
    def draw(time):
        return paint(arrives_and_rests(time)[0], time * 60 % 300 - 20, 60, BLUE)

    assert Clip(draw, 30).score(since=24, hold=12) >= 0.95


@pytest.mark.parametrize("noise", [0, 2, 10])
@pytest.mark.parametrize("ground", [GROUND, np.full_like(GROUND, 200)], ids=["textured", "plain"])
def test_an_empty_scene_has_empty_masks_from_its_first_frame(ground, noise):
    results = list(Clip(lambda time: (ground, NOBODY), 4, noise=noise).run())

    assert len(results) == 40
    assert not any(result.mask.any() for result in results)


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("level", [25, 150, 230])
def test_a_plain_arena_is_not_taken_for_a_blank_frame(level, piped):
    def draw(time):
        return paint(np.full_like(GROUND, level), 40 * time - 80, 60, (90, 90, 90))

    assert Clip(draw, 6, noise=0).score(piped) >= 0.95


@pytest.fixture(scope="module")
def full_hd():
    return texture(3, 1920, 1080)


@pytest.mark.parametrize(("side", "least"), [(16, 0.8), (8, 0.72)])
def test_a_tiny_subject_in_1080p_is_found(full_hd, side, least):
    def draw(time):
        mask = np.zeros(full_hd.shape[:2], bool)
        x, y = 300 + round(time * 170), 500 + round(time * 50)
        mask[y : y + side, x : x + side] = True
        picture = full_hd.copy()
        picture[mask] = (235, 235, 245)
        return picture, mask

    assert Clip(draw, 1.6).score() >= least


def test_at_1080p_the_mask_fits_and_the_background_is_sharp(full_hd):
    clip = Clip(lambda time: paint(full_hd, 300 + 770 * time, 500, axes=(45, 80)), 1.6)
    results = list(clip.run())
    behind = clip.draw(results[8].time)[1]
    error = (results[8].background - full_hd)[behind]

    assert clip.f_measure(results) >= 0.97
    assert 10 * np.log10(255**2 / np.mean(error**2)) >= 33


@pytest.mark.parametrize("support", ["network", "threshold"])
def test_sensitivity_finds_fainter_subjects(support):
    def draw(time):
        mask = walker(GROUND, time)[1]
        return GROUND + 16 * mask[..., None], mask

    clip = Clip(draw, 6)

    assert clip.score(sensitivity=3, support=support) >= 0.85
    assert clip.score(sensitivity=0.5, support=support) < 0.1


def test_min_size_drops_smaller_objects():
    def draw(time):
        return paint(walker(GROUND, time)[0], 20 + 30 * time, 10, BLUE, (4, 4))

    clip = Clip(draw, 4)

    assert {len(result.blobs) for result in clip.run()} == {2}
    assert {len(result.blobs) for result in clip.run(min_size=150)} == {1}


def test_a_known_animal_does_not_take_its_reflection_along():
    def draw(time):
        x = 20 + 15 * time
        faint = paint(GROUND, x, 78, (60, 60, 60), (9, 14))[0]
        picture = GROUND + 0.3 * (faint - GROUND) * (5 < time < 5.6)
        return paint(picture, x, 56, (15, 15, 15), (9, 9))

    results = Clip(draw, 7).run(objects=1)

    assert max(abs(blob.centre_y - 56) for result in results for blob in result.blobs) < 4
