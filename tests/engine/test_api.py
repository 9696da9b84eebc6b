import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reprocs_video import ReprocsError, Separator, Settings, separate
from reprocs_video.engine.grid import Grid
from reprocs_video.engine.learning.window import learn_ahead
from reprocs_video.engine.step import recover_picture, segment, track
from reprocs_video.engine.tracking.population import OpenScene
from reprocs_video.engine.update import remember_fit, update
from sample_clips.staging import Clip, paint, texture, walker

GROUND = texture()
CLIP = Clip(lambda time: walker(GROUND, time), 4, rate=25)
ARRAYS = [CLIP.pixels(index) for index in range(CLIP.count)]


def masks(frames):
    return np.array([result.mask for result in separate(frames)])


def test_the_same_input_gives_the_same_masks():
    first = masks(ARRAYS)

    assert first.any()
    np.testing.assert_array_equal(first, masks(ARRAYS))


def test_a_caller_may_reuse_its_buffer():
    def reused():
        buffer = np.empty_like(ARRAYS[0])
        for array in ARRAYS:
            buffer[:] = array
            yield buffer

    np.testing.assert_array_equal(masks(reused()), masks(ARRAYS))


@pytest.mark.parametrize(
    "convert",
    [
        lambda array: array / 255,
        lambda array: array.astype(np.uint16) * 257,
        lambda array: array.astype(np.uint16) * 16,
        lambda array: array.astype(np.uint16) + 3000,
        lambda array: array.astype(np.float32),
        lambda array: array.astype(np.int64),
        lambda array: np.dstack([array, array[..., 0]]),
    ],
    ids=["unit floats", "16-bit", "12-bit", "narrow", "floats to 255", "int64", "RGBA"],
)
def test_other_depths_are_separated_as_well(convert):
    assert CLIP.f_measure(separate(map(convert, ARRAYS))) >= 0.95


@pytest.mark.parametrize("stepped", [False, True])
@pytest.mark.parametrize("scale", [np.uint16(16), np.float32(1 / 255), np.float32(3.7)])
@pytest.mark.parametrize("first", [0, 0.02])
def test_deep_arrays_may_begin_with_a_dark_frame(first, scale, stepped):
    arrays = [(ARRAYS[0] * first).astype(np.uint8) * scale, *(a * scale for a in ARRAYS[1:])]

    results = map(Separator().step, arrays) if stepped else separate(arrays)

    assert CLIP.f_measure(results, since=2) >= 0.9


@pytest.mark.parametrize("limit", ["region", "min_size"])
def test_an_object_that_is_not_masked_stays_in_the_background(limit):
    region = np.indices(GROUND.shape[:2])[0] < 60 if limit == "region" else None
    separator = Separator(Settings(min_size=1000 * (limit == "min_size")), region=region)

    result = list(separator.run(ARRAYS))[78]

    left_out = CLIP.draw(result.time)[1] & ~result.mask
    left_out[:63] = False
    assert left_out.sum() > 150
    assert np.abs(result.background - ARRAYS[78].astype(int))[left_out].mean() < 8
    assert result.mask.any() == (limit == "region")


def test_the_threshold_finds_a_plain_subject_without_the_network(monkeypatch):
    monkeypatch.delattr("reprocs_video.engine.step.judge")

    assert CLIP.score(support="threshold") >= 0.84


def test_a_second_thread_changes_no_mask():
    with ThreadPoolExecutor(1) as executor:
        threaded = [result.mask for result in Separator(executor=executor).run(ARRAYS)]

    assert np.any(threaded)
    np.testing.assert_array_equal(threaded, [result.mask for result in Separator().run(ARRAYS)])


def step(scene, picture):
    recovered = recover_picture(scene, picture, 0.04, Settings())
    support = segment(recovered, Settings())
    return recovered, track(scene, recovered, support, OpenScene(scene.grid.shape))


def test_a_step_changes_nothing_and_a_copy_of_the_scene_goes_on_alike():
    frames = list(CLIP)
    scene = learn_ahead(CLIP, frames[0], Grid.within(frames[0].size, 480), Settings())
    for frame in frames[:20]:
        recovered, split = step(scene, scene.grid.reduce(frame))
        remember_fit(scene, recovered, True)
        update(scene, split, frame, Settings(), OpenScene(scene.grid.shape), True)
    saved, picture = pickle.dumps(scene), scene.grid.reduce(frames[20])

    _, first = step(scene, picture)
    _, again = step(pickle.loads(saved), picture)

    assert pickle.dumps(scene) == saved
    assert (first.support.logits > 0).sum() > 300
    np.testing.assert_array_equal(first.support.logits, again.support.logits)


def test_pictures_and_measurements_agree_with_the_mask():
    result = list(separate(ARRAYS))[30]
    (blob,) = result.blobs
    rows, columns = np.nonzero(result.mask)

    np.testing.assert_array_equal(result.foreground, ARRAYS[30] * result.mask[..., None])
    assert np.abs(result.background - GROUND)[result.mask].mean() < 4
    assert result.foreground_fraction == result.mask.mean()
    assert blob[:4] == (columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)
    assert (blob.centre_x, blob.centre_y) == pytest.approx((columns.mean(), rows.mean()))


def test_a_frozen_model_finds_a_subject_that_never_moves_and_learns_nothing():
    teacher = Separator()
    list(teacher.run(Clip(lambda time: (GROUND, None), 2)))
    model = teacher.model()
    clip = Clip(lambda time: paint(GROUND * 0.9, 80, 60), 4)
    pupil = Separator(Settings(freeze=True, hold=1), model=model)

    assert clip.f_measure(pupil.run(clip)) >= 0.95
    np.testing.assert_array_equal(pupil.model().mean, model.mean)
    np.testing.assert_array_equal(pupil.model().noise, model.noise)


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        ([], "no frames"),
        ([ARRAYS[0], ARRAYS[1][:50]], "one size"),
        ([np.zeros(5)], "height, width"),
        ([np.zeros((3, 20, 20))], "height, width"),
        ([np.full((20, 20), "a")], "numbers"),
    ],
)
def test_bad_frames_name_the_cause(frames, cause):
    with pytest.raises(ReprocsError, match=cause):
        list(separate(frames))


@pytest.mark.parametrize(
    "nonsense",
    [{"min_size": -1}, {"hold": float("nan")}, {"rank": 41}, {"rank": 1.5}, {"support": "magic"}],
)
def test_nonsense_settings_are_refused(nonsense):
    with pytest.raises(ReprocsError, match=next(iter(nonsense)).replace("_", " ")):
        Settings(**nonsense)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    height=st.integers(1, 70),
    width=st.integers(1, 70),
    length=st.integers(1, 14),
    channels=st.sampled_from([(), (3,)]),
    dtype=st.sampled_from(["uint8", "uint16", "float32", "float64"]),
    content=st.sampled_from(["black", "white", "constant", "noise", "flashing", "dot"]),
    working_size=st.sampled_from([32, 480]),
    frame_rate=st.sampled_from([0.01, 3, 25]),
    stepped=st.booleans(),
)
def test_any_small_video_gives_one_sound_result_a_frame(
    height, width, length, channels, dtype, content, working_size, frame_rate, stepped
):
    rng, shape = np.random.default_rng(0), (length, height, width, *channels)
    video = np.full(shape, {"white": 1.0, "constant": 0.4}.get(content, 0.0))
    if content == "noise":
        video = rng.random(shape)
    for index in range(length):
        video[index] += content == "flashing" and index % 2
        video[index, -7:, -5 * index - 5 :][:, :5] += content == "dot"
    video = (video * (np.iinfo(dtype).max if "int" in dtype else 1)).astype(dtype)
    separator = Separator(Settings(working_size=working_size, frame_rate=frame_rate))

    results = [separator.step(frame) for frame in video] if stepped else list(separator.run(video))

    assert [result.index for result in results] == list(range(length))
    assert separator.plate().size == (width, height)
    assert np.isfinite(separator.model().noise).all()
    for result in results:
        assert result.mask.shape == (height, width)
        assert result.background.shape == result.foreground.shape == video.shape[1:]
        assert result.foreground_frame.size == (width, height)
        assert np.isfinite(result.figures).all()
        assert content not in ("black", "white", "constant") or not result.mask.any()


def test_the_background_keeps_the_ripples_behind_an_object():
    def draw(time):
        ripples = np.random.default_rng(round(time * 10)).normal(0, 12, (30, 40)).repeat(4, 0)
        return paint(GROUND + ripples.repeat(4, 1)[..., None], 25 * time - 20, 60)

    result = list(Clip(draw, 5).run())[-1]
    ripples = (result.background - GROUND)[..., 1]

    assert result.mask.sum() > 400
    assert ripples[result.mask].std() > 0.7 * ripples[~result.mask].std()
