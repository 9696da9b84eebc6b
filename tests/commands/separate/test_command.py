"""`separate`, from the command line to the files."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import fields

import av
import cv2
import numpy as np
import pytest

from reprocs_video.results.outputs import OutputOptions
from reprocs_video.settings import Settings
from tests import staging
from tests.staging import read_masks, read_summary, read_table, read_video


@pytest.fixture(scope="module")
def truth():
    return np.array([staging.draw(staging.TWO_VISITS(index / 10))[1] for index in range(100)])


def test_a_page_of_the_users_outlasts_the_default_report(cli, clip, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    done = cli("separate", clip, "--out", tmp_path, "--end", 1, "--overwrite")
    assert done.exit_code == 0 and "no report was written" in done.stderr
    assert (tmp_path / "report.html").read_text() == "mine"
    assert "report.html" not in read_summary(tmp_path)["files"]


def test_default_outputs(result):
    assert sorted(path.name for path in result.iterdir()) == [
        *("background.mp4", "background.png", "bouts.csv", "events.csv", "foreground.mp4"),
        *("heatmap.png", "mask.mkv", "metrics.csv", "paths.csv", "report.html"),
        *("summary.json", "thumbnails", "tracks.csv"),
    ]
    summary = read_summary(result)
    assert (summary["status"], summary["frames"], summary["events"]) == ("complete", 100, 2)
    assert (summary["input"]["width"], summary["input"]["height"]) == staging.SIZE


def test_masks_and_pictures_are_close_to_the_truth(result, truth):
    backgrounds = np.array(read_video(result / "background.mp4")[1])
    foregrounds = read_video(result / "foreground.mp4")[1]
    scenery = np.broadcast_to(staging.scenery(), backgrounds.shape)
    assert staging.f_measure(read_masks(result), truth) > 0.9
    assert staging.psnr(backgrounds[truth], scenery[truth]) > 30
    assert staging.psnr(foregrounds, truth[..., None] * np.uint8(staging.COLOUR)) > 30
    assert staging.psnr(cv2.imread(str(result / "background.png"))[..., ::-1], scenery[0]) > 35


@pytest.mark.parametrize("name", ["foreground.mp4", "mask.mkv"])
def test_each_event_holds_a_keyframe(result, name):
    with av.open(result / name) as container:
        keyframes = [frame.time for frame in container.decode(video=0) if frame.key_frame]
    events = read_table(result / "events.csv")
    assert len(events) == 2
    for event in events:
        assert any(float(event["start"]) <= time < float(event["end"]) for time in keyframes)


def test_messages_go_to_standard_error_and_json_to_standard_output(cli, clip, tmp_path):
    run = cli("separate", clip, "--out", tmp_path, "--outputs", "Metrics, mask", "--json")
    assert json.loads(run.stdout) == read_summary(tmp_path)
    assert "Separated 100 frames" in run.stderr
    assert f"mask.mkv, metrics.csv, summary.json to {tmp_path}" in run.stderr


def test_quiet_prints_nothing_and_masks_repeat(cli, clip, result, tmp_path):
    run = cli("separate", clip, "--out", tmp_path, "--outputs", "mask", "--quiet")
    assert (run.exit_code, run.output) == (0, "")
    np.testing.assert_array_equal(read_masks(tmp_path), read_masks(result))


def test_the_first_run_says_that_it_compiles(cli, clip, tmp_path, monkeypatch):
    for cached in (False, True):
        monkeypatch.setattr("reprocs_video.engine.kernels.are_cached", lambda c=cached: c)
        run = cli("separate", clip, "--out", tmp_path, "--end", 1, "--overwrite")
        assert ("Compiling" in run.stderr) != cached


@pytest.mark.parametrize("span", [("6", "9"), ("0:06", "00:00:09.0")])
def test_a_span_keeps_the_sources_times(cli, clip, tmp_path, span):
    cli("separate", clip, "--out", tmp_path, "--start", span[0], "--end", span[1])
    times = [float(row["time"]) for row in read_table(tmp_path / "metrics.csv")]
    (event,) = read_table(tmp_path / "events.csv")
    assert times == pytest.approx(np.arange(60, 90) / 10)
    assert float(event["start"]) == pytest.approx(6.5, abs=0.3)
    assert read_video(tmp_path / "mask.mkv")[0] == pytest.approx(np.arange(30) / 10)
    assert read_summary(tmp_path)["start"] == 6
    assert staging.beep_span(tmp_path / "foreground.mp4") == pytest.approx((1, 2), abs=0.15)


def test_fps_gives_stills_their_rate(cli, tmp_path):
    for index in range(4):
        cv2.imwrite(str(tmp_path / f"{index}.png"), staging.scenery())
    assert cli("separate", tmp_path, "--out", tmp_path / "out", "--fps", "1/60").exit_code == 0
    assert read_video(tmp_path / "out" / "background.mp4")[0] == [0, 60, 120, 180]


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mov", "pcm_mulaw"), ("a.ts", "aac"), ("a.mkv", "flac")]
)
def test_videos_for_watching_keep_the_sound_in_step(cli, tmp_path, name, codec):
    source = staging.write_clip(tmp_path / name, staging.visits(), 3, sound=codec, beep=(1, 2))
    cli("separate", source, "--out", tmp_path, "--outputs", "mask,overlay,side-by-side,alpha")
    for video in ("overlay.mp4", "side-by-side.mp4", "alpha.mov"):
        assert staging.beep_span(tmp_path / video) == pytest.approx((1, 2), abs=0.15)
    assert staging.beep_span(tmp_path / "mask.mkv") is None


def test_no_sound(cli, clip, tmp_path):
    cli("separate", clip, "--out", tmp_path, "--end", 1, "--no-sound")
    assert staging.beep_span(tmp_path / "background.mp4") is None


@pytest.mark.skipif(sys.platform != "linux", reason="other systems forbid these names")
def test_any_file_name_stays_text(cli, clip, tmp_path):
    name = os.fsdecode(b'=cam "1":30%d\n\xe9.mp4')
    shutil.copy(clip, tmp_path / name)
    out = tmp_path / f"{name} out"
    run = cli("separate", tmp_path / name, "--out", out, "--end", 1, "--json")
    assert json.loads(run.stdout)["input"]["path"] == str(tmp_path / name)
    assert len(run.stderr.splitlines()) == 1
    assert (out / "background.mp4").stat().st_size > 0


def test_every_setting_is_an_option_and_the_papers_come_last(cli):
    usual, papers = cli("separate", "--help").stdout.split("The paper's knobs")
    for field in (*fields(Settings), *fields(OutputOptions)):
        flag = "--fps" if field.name == "frame_rate" else "--" + field.name.replace("_", "-")
        assert f"  {flag}" in usual + papers
    assert "--rank" in papers and "--rank" not in usual and "--sensitivity" in usual


def test_options_reach_the_engine(cli, clip, tmp_path):
    cli("separate", clip, "--out", tmp_path, "--min-size", 2000, "--hold", "inf", "--end", 3)
    assert not read_masks(tmp_path).any()
    assert read_summary(tmp_path)["settings"]["hold"] == "inf"


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "reprocs_video", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "click" in loaded and "separate" in run.stdout
    assert not loaded & {"numpy", "numba", "av", "cv2", "scipy", "matplotlib", "tqdm"}
