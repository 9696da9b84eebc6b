import subprocess
import sys

import cv2
import numpy as np
import pytest

from reprocs_video import BackgroundSubtractor, Settings
from sample_clips.staging import Clip, paint, texture, walker

GROUND = texture()
EMPTY = Clip(lambda _: (GROUND, None), 2, 25)


def bgr(clip, index):
    return np.ascontiguousarray(clip.pixels(index)[..., ::-1])


@pytest.mark.parametrize("is_grey", [False, True])
def test_it_gives_masks_and_a_background_as_opencv_does(is_grey):
    def as_given(rgb):
        return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY if is_grey else cv2.COLOR_RGB2BGR)

    clip, ours = Clip(lambda time: walker(GROUND, time), 7, 25), BackgroundSubtractor()
    theirs = cv2.createBackgroundSubtractorMOG2()
    assert ours.getBackgroundImage() is None

    for index in range(clip.count):
        mask, model = (s.apply(as_given(clip.pixels(index))) for s in (ours, theirs))

    truth, background = clip.draw(index / 25)[1], ours.getBackgroundImage()
    assert (mask.shape, mask.dtype, set(mask.flat)) == (model.shape, model.dtype, {0, 255})
    assert ((mask > 0) != truth).sum() < 0.15 * truth.sum()
    assert background.shape == theirs.getBackgroundImage().shape
    assert cv2.absdiff(background, as_given(GROUND.clip(0, 255).astype(np.uint8))).mean() < 3


@pytest.mark.parametrize(("rate", "stays"), [(0, True), (-1, False)])
def test_a_rate_of_0_freezes_the_model(rate, stays):
    parked = Clip(lambda _: paint(GROUND, 80, 60), 2, 25)
    subtractor = BackgroundSubtractor(settings=Settings(hold=0.5, lookahead=2))
    for index in range(EMPTY.count):
        subtractor.apply(bgr(EMPTY, index))

    masks = [subtractor.apply(bgr(parked, i), learningRate=rate) for i in range(parked.count)]

    assert masks[0].any() and masks[-1].any() == stays


def test_a_rate_of_1_takes_that_picture_for_the_background():
    before, after = (Clip(lambda _, x=x: paint(GROUND, x, 60), 1) for x in (40, 120))
    subtractor = BackgroundSubtractor(500, 16, False)
    subtractor.apply(bgr(EMPTY, 0))

    assert not subtractor.apply(bgr(before, 0), None, 1).any()
    assert not subtractor.apply(bgr(before, 1), None, 0).any()
    assert subtractor.apply(bgr(after, 2), None, 0)[60, 120]


def test_every_getter_and_setter_of_mog2_works_alike():
    ours, theirs = BackgroundSubtractor(200), cv2.createBackgroundSubtractorMOG2(200)
    names = [name.removeprefix("set") for name in dir(theirs) if name.startswith("set")]
    assert {"History", "ShadowValue", "VarThreshold", "DetectShadows"} <= set(names)

    for name in names:
        assert getattr(ours, f"get{name}")() == getattr(theirs, f"get{name}")()
        getattr(ours, f"set{name}")(0)
        assert getattr(ours, f"get{name}")() == 0
    assert not hasattr(ours, "setNothing")


@pytest.mark.parametrize("wrap", [np.array, cv2.UMat])
def test_it_takes_the_arguments_that_mog2_takes(wrap):
    image, subtractor = bgr(Clip(lambda _: paint(GROUND, 80, 60), 1), 0), BackgroundSubtractor()
    subtractor.apply(wrap(bgr(EMPTY, 0)), learningRate=None)
    filled = wrap(np.zeros(image.shape[:2], np.uint8))

    mask = subtractor.apply(wrap(image), filled, 0)

    assert type(mask) is type(filled)
    assert cv2.countNonZero(mask) == cv2.countNonZero(filled) > 0
    assert type(subtractor.apply(wrap(image), 0.01)) is type(filled)  # meant as the rate
    assert type(subtractor.getBackgroundImage(wrap(image))) is type(filled)


def test_another_size_starts_again():
    subtractor = BackgroundSubtractor()
    subtractor.apply(bgr(EMPTY, 0))

    assert subtractor.apply(bgr(EMPTY, 1)[:50]).shape == (50, 160)


def test_it_loads_no_pyav():
    script = """if True:
        import sys, numpy, reprocs_video
        subtractor = reprocs_video.BackgroundSubtractor()
        subtractor.apply(numpy.random.default_rng(0).integers(0, 255, (48, 64, 3), numpy.uint8))
        subtractor.getBackgroundImage()
        sys.exit("av" in sys.modules)"""

    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
