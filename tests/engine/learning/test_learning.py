from concurrent.futures import Future

import numpy as np
import pytest

from reprocs_video import Separator
from sample_clips import troubles
from sample_clips.staging import BLUE, HEIGHT, WIDTH, Clip, paint, texture, walker

GROUND = texture()


@pytest.mark.parametrize("stepped", [False, True], ids=["file", "camera"])
def test_a_lamp_with_a_hard_edge_is_no_object(stepped):
    beam = 1 + 0.9 * (np.add.outer(np.arange(HEIGHT), np.arange(WIDTH)) < 150)[..., None]
    clip = Clip(lambda time: (0.5 * GROUND * beam ** (time % 8 > 6), None), 20)

    results = map(Separator().step, clip) if stepped else clip.run()

    assert not any(result.blobs for result in results)


def test_a_lamp_that_was_never_sampled_is_learned_and_then_switches_unseen():
    def switched(time):
        return troubles.floodlight(time, period=16)

    separator = Separator()
    results = [separator.step(frame) for frame in Clip(switched, 44)]

    assert sum((r.mask & ~switched(r.time)[1]).mean() > 0.01 for r in results[130:]) <= 3


@pytest.mark.parametrize("knock", [0, 6], ids=["steady", "knocked before"])
def test_a_resting_subject_outlasts_the_learning_of_a_new_lamp(knock):
    wide = texture(0, WIDTH + knock, HEIGHT)

    def draw(time):
        ground = wide[:, knock * (time > 3) :][:, :WIDTH]
        lit = 0.45 * ground * np.where(np.arange(WIDTH) < 90, 2.2, 1)[:, None] ** (time > 10)
        return paint(lit, 130 if time > 6 else -50, 60)

    clip = Clip(draw, 16)

    assert clip.f_measure(list(clip.run(piped=True)), since=12) > 0.9


def test_slow_walkers_are_found_while_the_camera_pans_to_and_fro():
    def draw(time):
        picture, mask = paint(troubles.WIDE_GROUND, 215 + 4 * time, 170)
        view = np.s_[110 : 110 + HEIGHT, round(150 + 45 * np.sin(0.8 * time)) :]
        return picture[view][:, :WIDTH], mask[view][:, :WIDTH]

    assert Clip(draw, 14).score() > 0.9


def test_a_subject_in_fog_is_found():
    def draw(time):
        picture, mask = walker(GROUND, time)
        return 190 + 0.12 * (picture - 128), mask

    assert Clip(draw, 6, noise=0.5).score() >= 0.9


def test_small_subjects_on_a_plain_floor_are_not_taken_for_a_moving_camera():
    shoal = np.random.default_rng(1).uniform((10, 10, 4, -3), (90, 110, 14, 3), (14, 4))

    def draw(time):
        picture, masks = np.full_like(GROUND, 190), []
        picture[:, -8:] = 60
        for x, y, right, down in shoal:
            picture, mask = paint(picture, x + right * time, y + down * time, (40, 40, 40), (4, 2))
            masks.append(mask)
        return picture, np.any(masks, 0)

    separator = Separator()
    results = list(separator.run(Clip(draw, 4)))

    assert not any(blob.camera_shift for result in results for blob in result.blobs)
    assert separator.plate().rgb()[:, :-12].min() > 130


def test_the_background_is_in_doubt_only_under_a_subject_that_never_leaves():
    def fidgets(time):
        return paint(GROUND, 80 + 12 * np.sin(1.3 * time), 60 + 9 * np.cos(time), axes=(16, 26))

    stays, leaves = Separator(), Separator()
    list(stays.run(Clip(fidgets, 8)))
    list(leaves.run(Clip(lambda time: walker(GROUND, time), 8)))

    assert stays.doubtful_share > 0.005
    assert leaves.doubtful_share == 0


def test_a_known_subject_that_lies_still_past_the_window_and_the_hold_is_there_throughout():
    clip = Clip(lambda time: paint(GROUND, 50 + 5 * np.clip(time - 30, 0, 14), 60), 70, rate=2)

    results = list(clip.run(objects=1, training_window=20, hold=5))

    assert all([blob.track for blob in result.blobs] == [1] for result in results)


def test_a_knock_moves_neither_a_resting_subject_on_the_scene_nor_the_region():
    wide = texture(0, WIDTH + 20, HEIGHT)

    def draw(time):
        left = 14 * (time > 7)
        return paint(wide, min(30 * time, 90), 60)[0][:, left : left + WIDTH], None

    region = np.zeros((HEIGHT, WIDTH), bool)
    region[:, 78:] = True

    results = list(Separator(region=region).run(Clip(draw, 12)))

    (before,), (after,) = results[65].blobs, results[-1].blobs
    assert after.centre_x == pytest.approx(before.centre_x - 14, abs=1)
    assert after.centre_x - after.camera_shift.real == pytest.approx(before.centre_x, abs=1)
    assert after.area == pytest.approx(before.area, rel=0.1)


def test_a_scene_that_is_learned_again_serves_until_its_successor_is_ready():
    separator, learning, numbers = Separator(), [], []
    for frame in Clip(lambda time: walker(GROUND, time), 14):
        if frame.time == 7:
            separator.relearn()
        numbers.append([blob.track for blob in separator.step(frame).blobs])
        learning.append(separator.learning)

    assert not learning[69] and learning[70] and not learning[-1]
    assert len(numbers[69]) == 1 and numbers[69:] == [numbers[69]] * 71


def test_with_an_executor_step_never_waits_for_the_learner():
    class Reluctant(list):
        def submit(self, learn):
            self.append((learn, Future()))
            return self[-1][1]

    executor = Reluctant()
    separator, frames = Separator(executor=executor), list(Clip(lambda t: walker(GROUND, t), 9))

    assert not any(separator.step(frame).blobs for frame in frames[:20])
    for frame in frames[20:]:
        for learn, future in executor:
            if not future.done():
                future.set_result(learn())
        result = separator.step(frame)
    assert result.blobs and not separator.learning


def test_each_object_has_its_own_mask():
    def draw(time):
        return paint(walker(GROUND, time)[0], 20 + 30 * time, 12, BLUE, (6, 6))

    result = list(Clip(draw, 3).run())[-1]

    assert result.object_masks.sum((1, 2)).tolist() == [blob.area for blob in result.blobs]
    assert len(result.blobs) == 2 and (result.object_masks.sum(0) == result.mask).all()


def test_a_pipe_finds_a_subject_that_stands_for_its_first_six_seconds():
    clip = Clip(lambda time: paint(GROUND, 60 + 60 * max(time - 6, 0), 60), 12)

    assert clip.f_measure(list(Separator().run(iter(clip)))) > 0.9
