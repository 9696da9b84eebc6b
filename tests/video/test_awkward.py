"""The whole command on inputs as people really save them."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from tests.staging import read_masks, read_table
from tests.video import awkward

MAKER = Path(__file__).resolve().parents[3] / "shared" / "awkward" / "make_clips.py"
FFMPEG_INPUTS = 58
EXIT_CODES = {"same": 0, "partial": 3, "error": 1}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward")
    subprocess.run([sys.executable, MAKER, folder], check=True, capture_output=True)
    rows = json.loads((folder / "manifest.json").read_text())
    assert len(rows) == FFMPEG_INPUTS
    yield folder, rows, np.load(folder / "truth.npy")
    shutil.rmtree(folder)


@pytest.mark.parametrize("name", awkward.NAMES)
def test_a_small_input(cli, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    check(cli, awkward.write(tmp_path, name), awkward.TRUTH, tmp_path / "out")


@pytest.mark.skipif(not MAKER.exists(), reason="needs ../shared/awkward/make_clips.py")
@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
@pytest.mark.parametrize("number", range(FFMPEG_INPUTS))
def test_an_input_from_ffmpeg(cli, inputs, tmp_path, monkeypatch, number):
    folder, rows, truth = inputs
    monkeypatch.chdir(folder)
    check(cli, rows[number], truth, tmp_path / "out")


def check(cli, row, truth, out):
    print(row)
    done = cli("separate", "--out", out, "--outputs", "mask,metrics", "--quiet", "--", row["path"])
    assert done.exit_code == EXIT_CODES[row["expect"]], done.stderr
    if row["expect"] == "error":
        assert done.stderr.count("\n") == 1 and row["path"] in done.stderr
        return

    masks, times = read_result(out)
    summary = json.loads((out / "summary.json").read_text())
    assert summary["frames"] == len(masks) == len(times)
    assert masks.shape[1:] == (row["height"], row["width"])
    if row["expect"] == "partial":
        assert summary["status"] == "partial"
        assert len(masks) >= row["frames"] and times[-1] >= row["last_time"] - 0.002
        return

    shown = np.array(row.get("truth_frames", range(row["frames"])))
    assert summary["status"] == "complete" and len(masks) == row["frames"]
    if row["last_time"]:
        assert times == pytest.approx(shown * row["last_time"] / shown[-1], abs=0.002)
    if len(masks) > 20:
        size = row["width"], row["height"]
        true = np.array([cv2.resize(mask.view(np.uint8), size) > 0 for mask in truth[shown]])
        assert 2 * (masks & true).sum() / (masks.sum() + true.sum()) >= 0.85


def read_result(folder):
    return read_masks(folder), [float(row["time"]) for row in read_table(folder / "metrics.csv")]
