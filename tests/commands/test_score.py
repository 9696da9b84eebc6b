"""The score command."""

import json

import imageio.v3 as iio
import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support

from tests.video.clips import write

RNG = np.random.default_rng(4)
TRUTH = RNG.choice(np.uint8([0, 50, 85, 128, 170, 255]), (6, 21, 33))
MASKS = ((TRUTH == 255) ^ (RNG.random(TRUTH.shape) < 0.2)) * np.uint8(255)


def as_video(path, frames):
    return write(path.with_suffix(".mkv"), list(frames), "ffv1", None, "gray", source_layout="gray")


def as_folder(path, frames):
    path.mkdir(parents=True)
    for number, frame in enumerate(frames, 1):
        iio.imwrite(path / f"gt{number:06}.png", frame)
    return path


def expected(scored=True):
    scored = scored & np.isin(TRUTH, (0, 50, 255))
    true, found = TRUTH[scored] == 255, MASKS[scored] == 255
    return pytest.approx(precision_recall_fscore_support(true, found, average="binary")[:3])


def ratios(done):
    assert done.exit_code == 0, done.stderr
    score = json.loads(done.stdout)
    return score["precision"], score["recall"], score["f_measure"]


@pytest.mark.parametrize("save_masks", [as_video, as_folder])
@pytest.mark.parametrize("save_truth", [as_video, as_folder])
@pytest.mark.parametrize("white", [255, 1])
def test_scores_agree_with_scikit_learn(cli, tmp_path, save_masks, save_truth, white):
    masks, truth = save_masks(tmp_path / "m", MASKS & white), save_truth(tmp_path / "t", TRUTH)
    assert ratios(cli("score", masks, truth, "--json")) == expected()
    assert f"F-measure  {expected().expected[2]:.4f}" in cli("score", masks, truth).stdout


@pytest.mark.parametrize("named", ["scene", "scene/groundtruth"])
def test_a_scene_is_scored_inside_its_regions_of_interest(cli, tmp_path, named):
    as_folder(tmp_path / "scene/groundtruth", TRUTH)
    scored = np.zeros(TRUTH.shape, bool)
    scored[2:5, :, :20] = True
    iio.imwrite(tmp_path / "scene/ROI.bmp", scored[2])
    (tmp_path / "scene/temporalROI.txt").write_bytes(b"\xef\xbb\xbf3 5\r\n")
    done = cli("score", as_video(tmp_path / "m", MASKS), tmp_path / named, "--json")
    assert ratios(done) == expected(scored) and json.loads(done.stdout)["frames"] == 3


def test_a_result_folder_stands_for_its_masks(cli, tmp_path):
    (tmp_path / "summary.json").write_text("{}")
    truth = as_video(tmp_path / "truth", TRUTH)
    assert "no masks" in cli("score", tmp_path, truth).stderr
    as_video(tmp_path / "mask", MASKS)
    assert ratios(cli("score", tmp_path, truth, "--json")) == expected()


def test_nothing_found_has_no_precision(cli, tmp_path):
    masks, truth = as_video(tmp_path / "m", MASKS * 0), as_video(tmp_path / "t", TRUTH)
    assert ratios(cli("score", masks, truth, "--json")) == (None, 0, 0)


@pytest.mark.parametrize(
    ("truth", "cause"),
    [
        (TRUTH[:4], "has 6 frames but"),
        (np.concatenate([TRUTH, TRUTH]), "has 12"),
        (TRUTH[:, :20], "is 33x21 but"),
        ([*TRUTH[:5], TRUTH[5, :20]], "differ in size"),
        (np.full_like(TRUTH, 128), "no pixel is scored"),
        (TRUTH[..., None] * np.uint8([1, 0, 0]), "in colour"),
    ],
)
def test_a_mismatch_is_one_line_and_no_score(cli, tmp_path, truth, cause):
    done = cli("score", as_video(tmp_path / "m", MASKS), as_folder(tmp_path / "t", truth))
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert cause in done.stderr


def test_white_is_decided_once_for_all_frames(cli, tmp_path):
    truth = np.zeros((3, 8, 8), np.uint8)
    truth[0, :4], truth[1, :2], truth[2, 7] = 1, 255, 1  # the ones are a lossy format's noise
    masks = as_video(tmp_path / "m", np.where(truth == 255, truth, np.roll(truth, 1, 1) == 1))
    assert ratios(cli("score", masks, as_folder(tmp_path / "t", truth), "--json")) == (1, 1, 1)
