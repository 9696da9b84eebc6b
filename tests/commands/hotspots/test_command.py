import json
import subprocess
import sys

import cv2
import numpy as np
import pytest

from reprocs_video.commands.hotspots import samples
from reprocs_video.video import open_video
from tests.commands.hotspots import scenes
from tests.commands.hotspots.scenes import LAMP, inside


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("hotspots") / "lamp.mkv"
    return scenes.save(path, scenes.lane(scenes.ROAD), scenes.lamp, seconds=12)


def ignored(folder):
    return cv2.imread(str(folder / "ignore.png"), cv2.IMREAD_UNCHANGED)


def test_it_writes_the_picture_the_courses_and_a_mask_that_separate_takes(cli, clip, tmp_path):
    result = cli("hotspots", clip, "--out", tmp_path, "--json")
    assert result.exit_code == 0
    assert [hotspot["kind"] for hotspot in json.loads(result.stdout)["hotspots"]] == ["light"]
    assert set(np.unique(ignored(tmp_path))) == {0, 255}
    assert cv2.imread(str(tmp_path / "hotspots.png")).std() > 10
    courses = np.genfromtxt(tmp_path / "courses.csv", delimiter=",", names=True)
    assert np.corrcoef(courses["hotspot_1"], courses["time"] % 1 < 0.5)[0, 1] > 0.99

    options = "--outputs", "mask", "--ignore", tmp_path / "ignore.png"
    assert cli("separate", clip, "--out", tmp_path / "result", *options).exit_code == 0
    with open_video(tmp_path / "result" / "mask.mkv") as masks:
        ever = np.any([frame.y > 128 for frame in masks], axis=0)
    assert inside(ever, scenes.ROAD).any()
    assert not inside(ever, LAMP).any()


def test_it_says_when_it_finds_nothing(cli, tmp_path):
    result = cli("hotspots", scenes.save(tmp_path / "a.mp4", seconds=5), "--out", tmp_path)
    assert result.exit_code == 0
    assert "Found no hotspots" in result.stderr
    assert ignored(tmp_path).shape == (scenes.HEIGHT, scenes.WIDTH)
    assert not ignored(tmp_path).any()


def test_a_pipe_gives_the_same_mask_as_the_file(cli, clip, tmp_path):
    cli("hotspots", clip, "--out", tmp_path / "file")
    command = [sys.executable, "-m", "reprocs_video", "hotspots", "-", "--out", tmp_path / "pipe"]
    subprocess.run(command, input=clip.read_bytes(), check=True, capture_output=True)
    assert ignored(tmp_path / "pipe").any()
    np.testing.assert_array_equal(ignored(tmp_path / "pipe"), ignored(tmp_path / "file"))


def test_bursts_from_a_long_file_see_a_lamp_that_blinks_with_the_keyframes(
    cli, tmp_path, monkeypatch
):
    monkeypatch.setattr(samples, "LONG", 500)
    monkeypatch.setattr(samples, "BURST_FRAMES", 6)
    long_clip = scenes.save(tmp_path / "long.mp4", scenes.lamp, seconds=80)
    assert cli("hotspots", long_clip, "--out", tmp_path, "--start", 10).exit_code == 0
    assert inside(ignored(tmp_path), LAMP).all()
    times = np.genfromtxt(tmp_path / "courses.csv", delimiter=",", names=True)["time"]
    assert len(times) <= 1 + samples.BURSTS * 6
    assert times[0] == 10
    assert times[-1] > 77


def test_an_existing_mask_is_kept_unless_told_otherwise(cli, clip, tmp_path):
    (tmp_path / "ignore.png").write_bytes(b"painted")
    refused = cli("hotspots", clip, "--out", tmp_path)
    assert refused.exit_code == 1
    assert "--overwrite" in refused.stderr
    assert (tmp_path / "ignore.png").read_bytes() == b"painted"
    assert cli("hotspots", clip, "--out", tmp_path, "--overwrite").exit_code == 0
    assert ignored(tmp_path).any()


def test_a_cut_file_is_searched_and_reported(cli, clip, tmp_path):
    (tmp_path / "cut.mkv").write_bytes(clip.read_bytes()[: clip.stat().st_size * 3 // 4])
    assert cli("hotspots", tmp_path / "cut.mkv", "--out", tmp_path).exit_code == 3
    assert inside(ignored(tmp_path), LAMP).all()


def test_too_few_frames_are_refused_and_nothing_is_written(cli, clip, tmp_path):
    result = cli("hotspots", clip, "--out", tmp_path / "out", "--end", 1)
    assert result.exit_code == 1
    assert "too few frames" in result.stderr
    assert not (tmp_path / "out").exists()
