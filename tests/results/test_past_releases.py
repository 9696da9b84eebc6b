"""What version 1 of each format stored must open for ever. Never write these fixtures again.

They come from `staging.write_clip` at 80x60: the model from two seconds of the empty scene, and
the result from four seconds in which a box crosses it from 1 to 2 s.
"""

import shutil
from pathlib import Path

from reprocs_video.results.summary import Summary
from tests import staging

VERSION_1 = Path(__file__).parent / "fixtures" / "version-1"
SIZE = (80, 60)


def test_a_version_1_model_still_finds_objects(cli, tmp_path):
    source = staging.write_clip(tmp_path / "in.mp4", lambda _: [(30, 20)], 1, size=SIZE)
    cli("separate", source, "--out", tmp_path, "--model", VERSION_1 / "model.npz", "--freeze")
    truth = staging.draw([(30, 20)], SIZE)[1]
    assert staging.f_measure(staging.read_masks(tmp_path)[-1], truth) > 0.9


def test_a_version_1_result_still_opens(cli, tmp_path):
    folder = shutil.copytree(VERSION_1 / "result", tmp_path / "result")
    summary = Summary.read(folder)
    assert (summary.format_version, summary.status, summary.frames) == (1, "complete", 40)
    assert (summary.input.width, summary.input.height, summary.events) == (*SIZE, 1)
    assert cli("report", folder).exit_code == 0
    assert "crossing.mp4" in (folder / "report.html").read_text(encoding="utf-8")


def test_a_version_1_result_is_overwritten_cleanly(cli, clip, tmp_path):
    folder = shutil.copytree(VERSION_1 / "result", tmp_path / "result")
    cli("separate", clip, "--out", folder, "--outputs", "boxes", "--end", 1, "--overwrite")
    assert sorted(path.name for path in folder.iterdir()) == ["boxes.csv", "summary.json"]
