"""Bad requests get one line and an exit code, and cost nothing that was there."""

import os
import shutil
import subprocess
import sys

import cv2
import pytest

from tests import staging


def assert_refused(run, code, words):
    assert run.exit_code == code
    (line,) = run.stderr.splitlines()
    assert words in line


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--min-size -1", "min size"),
        ("--sensitivity nan", "sensitivity"),
        ("--rank 50", "training frames"),
        ("--merge-gap nan", "merge gap"),
        ("--outputs masks", "no output is called 'masks'"),
        ("--outputs ,", "at least one"),
        ("--start 5 --end 2", "after --start"),
        ("--start 1:75", "not a time"),
        ("--start 1,5", "not a time"),
        ("--start -1", "start"),
        ("--fps 0", "from 1e-06"),
        ("--fps 1/0", "not a rate"),
        ("--region 1,2,3", "x,y,w,h"),
        ("--region 0.1,0.1,0.8,0.8", "not in fractions"),
        ("--ignore 0,0,1,1", "not in fractions"),
        ("--region 10%,10%,80%,80%", "in pixels"),
        ("--region 0,0,1.280,720", "1280 or 1.2800"),
        ("--ignore 5,5,0,9", "at least 1"),
    ],
)
def test_nonsense_is_a_usage_error(cli, clip, tmp_path, options, words):
    run = cli("separate", clip, "--out", tmp_path / "out", *options.split())
    assert run.exit_code == 2
    assert words in run.stderr.splitlines()[-1]
    assert not (tmp_path / "out").exists()


def test_results_are_not_replaced_unasked(cli, clip, result):
    before = staging.contents(result)
    assert_refused(cli("separate", clip, "--out", result, "--outputs", "boxes"), 1, "--overwrite")
    assert staging.contents(result) == before


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("missing.mp4", "missing.mp4"),
        ("text.mp4", "text.mp4"),
        ("clip.mp4 --start 99", "clip.mp4"),
        ("clip.mp4 --model text.mp4", "not a model"),
        ("clip.mp4 --model missing.npz", "missing.npz"),
        ("clip.mp4 --region missing.png", "missing.png"),
        ("clip.mp4 --region 500,0,9,9", "outside the 160x120"),
        ("clip.mp4 --ignore 0,0,999,999", "nothing to watch"),
        ("clip.mp4 --save-model clip.mp4", "needs that file"),
        ("clip.mp4 --save-model text.mp4", "not a model"),
        ("clip.mp4 --save-model text.mp4/a.npz", "cannot write"),
        ("out/foreground.mp4", "would overwrite it"),
        ("out/foreground.mp4 --outputs metrics", "would overwrite it"),
        ("clip.mp4 --region out/background.png", "would overwrite it"),
    ],
)
def test_overwrite_keeps_everything_when_the_new_run_cannot_start(
    cli, clip, result, tmp_path, monkeypatch, arguments, words
):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(result, "out")
    shutil.copy(clip, "clip.mp4")
    (tmp_path / "text.mp4").write_text("not a video")
    before = staging.contents(tmp_path)
    run = cli("separate", *arguments.split(), "--out", "out", "--overwrite", "--quiet")
    assert_refused(run, 1, words)
    assert staging.contents(tmp_path) == before


def test_results_do_not_go_among_the_stills_they_came_from(cli, tmp_path):
    cv2.imwrite(str(tmp_path / "1.png"), staging.scenery())
    assert_refused(cli("separate", tmp_path, "--out", tmp_path), 1, "another --out")


@pytest.mark.parametrize("out", ["file", "file/below"])
def test_a_folder_that_cannot_be_made(cli, clip, tmp_path, out):
    (tmp_path / "file").write_text("mine")
    assert_refused(cli("separate", clip, "--out", tmp_path / out, "--quiet"), 1, "file")


def test_a_read_only_folder(cli, clip, tmp_path):
    tmp_path.chmod(0o500)
    if os.access(tmp_path, os.W_OK):
        pytest.skip("this user may write anywhere")
    assert_refused(cli("separate", clip, "--out", tmp_path / "out"), 1, "Permission denied")


def test_clips_cannot_be_cut_from_a_pipe(tmp_path):
    source = staging.write_clip(tmp_path / "in.mkv", staging.visits(), 1)
    arguments = ["separate", "-", "--out", tmp_path / "out", "--outputs", "clips"]
    command = [sys.executable, "-m", "reprocs_video", *arguments]
    run = subprocess.run(command, input=source.read_bytes(), capture_output=True)
    assert run.returncode == 1 and b"from a pipe" in run.stderr


def test_a_cut_file_is_partial(cli, tmp_path):
    source = staging.write_clip(tmp_path / "cut.mkv", staging.TWO_VISITS, 8)
    source.write_bytes(source.read_bytes()[: source.stat().st_size // 2])
    run = cli("separate", source, "--out", tmp_path, "--quiet")
    summary = staging.read_summary(tmp_path)
    assert_refused(run, 3, summary["error"])
    assert summary["status"] == "partial"
    assert 20 < summary["frames"] == len(staging.read_masks(tmp_path)) < 80


@pytest.mark.skipif(sys.platform != "linux", reason="limits a process's memory")
def test_a_working_size_that_memory_cannot_hold_is_refused_at_once(tmp_path):
    source = staging.write_clip(tmp_path / "in.mp4", staging.visits(), 0.1, size=(3840, 2160))
    command = [sys.executable, "-m", "reprocs_video", "separate", source, "--out", tmp_path / "out"]
    command += ["--working-size", "4096", "--training-frames", "200"]
    limited = ["sh", "-c", 'ulimit -v 4000000; exec "$@"', "sh", *command]
    run = subprocess.run(limited, capture_output=True, text=True)
    assert (run.returncode, run.stderr.count("\n")) == (1, 1)
    assert "lower --working-size" in run.stderr
