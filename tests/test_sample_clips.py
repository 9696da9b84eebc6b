"""The command, end to end, on the clips whose true masks and backgrounds are known."""

import subprocess
import sys
from itertools import islice
from pathlib import Path

import av
import numpy as np
import pytest

from sample_clips.scenes import FRAMES, SCENES

CLIPS = Path(__file__).parent.parent / "sample_clips"
LEAST_F_MEASURE = {"courtyard": 0.94, "street": 0.955, "arena": 0.91}  # just under today's
LEAST_PSNR = 30
STEP = 7  # pictures are compared in every seventh frame


def read(path, pixel_format, step=1):
    with av.open(path) as container:
        frames = islice(container.decode(video=0), None, None, step)
        return np.stack([frame.to_ndarray(format=pixel_format) for frame in frames])


def psnr(pixels, true_pixels):
    return 10 * np.log10(255**2 / np.mean(np.square(pixels.astype(np.float32) - true_pixels)))


@pytest.fixture(scope="module", params=SCENES)
def clip(request):
    return CLIPS / request.param


@pytest.fixture(scope="module")
def result(clip, tmp_path_factory):
    out = tmp_path_factory.mktemp(clip.name)
    command = [sys.executable, "-m", "reprocs_video", "separate", clip / "video.mp4", "--out", out]
    subprocess.run(command, check=True)
    return out


@pytest.fixture(scope="module")
def objects(clip):
    return read(clip / "truth.mkv", "gray", STEP) > 0


@pytest.fixture(scope="module")
def true_background(clip):
    scene = SCENES[clip.name]()
    return np.stack([scene.background(index) for index in range(0, FRAMES, STEP)])


def test_the_stored_clip_is_the_one_that_the_script_draws(clip, objects, true_background):
    video = read(clip / "video.mp4", "rgb24", STEP)

    assert np.median(np.abs(video.astype(np.int16) - true_background)[~objects]) <= 3
    assert psnr(video[objects], true_background[objects]) < 20


def test_the_masks_match_the_truth(clip, result):
    found, truth = read(result / "mask.mkv", "gray") > 0, read(clip / "truth.mkv", "gray") > 0

    assert found.shape == truth.shape
    assert 2 * np.sum(found & truth) / (found.sum() + truth.sum()) >= LEAST_F_MEASURE[clip.name]


def test_the_background_is_restored_behind_the_objects(result, objects, true_background):
    background = read(result / "background.mp4", "rgb24", STEP)

    assert psnr(background[objects], true_background[objects]) >= LEAST_PSNR


def test_the_foreground_is_the_objects_on_black(clip, result, objects):
    true_foreground = read(clip / "video.mp4", "rgb24", STEP) * objects[..., None]

    foreground = read(result / "foreground.mp4", "rgb24", STEP)

    assert psnr(foreground, true_foreground) >= LEAST_PSNR
    assert psnr(np.zeros_like(foreground), true_foreground) < LEAST_PSNR  # black alone won't do
