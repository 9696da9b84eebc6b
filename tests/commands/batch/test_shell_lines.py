"""The manual's shell lines, run as they are printed."""

import os
import shutil
import subprocess

import pytest

from tests.commands.batch.tools import FRAMES, documented, environment, statuses, write_clip
from tests.staging import read_masks


@pytest.fixture
def shell(tmp_path):
    write_clip(tmp_path / "recordings/a/cam.mp4")
    write_clip(tmp_path / "recordings/b/Empty yard.MP4", row=None)

    def run(start, needs):
        if not shutil.which(needs):
            pytest.skip(f"{needs} is not installed")
        command = ["bash", "-o", "pipefail", "-c", documented(start)]
        return subprocess.check_output(
            command, cwd=tmp_path, env=environment(), stdin=subprocess.DEVNULL, text=True
        )

    return run


def test_find_and_xargs(shell, tmp_path):
    os.utime(write_clip(tmp_path / "recordings/a/old.mp4"), (0, 0))

    shell("find ", needs="xargs")

    assert statuses(tmp_path / "recent") == {
        "a/cam.mp4": "complete",
        "b/Empty yard.MP4": "complete",
    }


def test_json_and_jq(shell, tmp_path):
    listed = shell("reprocs-video batch recordings --out results --json", needs="jq")

    assert listed == f"{tmp_path}/recordings/a/cam.mp4\n"


def test_ffmpeg_into_standard_input(shell, tmp_path):
    shell("ffmpeg ", needs="ffmpeg")

    assert read_masks(tmp_path / "left").shape == (FRAMES, 64, 48)
    assert read_masks(tmp_path / "left").any()
