"""What version 1 of each format stored must open for ever. Never write these fixtures again.

They come from `staging.write_clip` at 80x60: the model from two seconds of the empty scene, and
the result from four seconds in which a box crosses it from 1 to 2 s. Release 0.1.0 also
made `batch` of the videos in `card`, and the segments in `live` of two URLs and a pipe.

Release 0.2.0 made `version-1/0.2.0`: `result` is `separate card/busy.mp4`, and `batch` is
`batch card`, both with `--zones zones.json --scale 80px=2m`. `result` also saved `model.npz`.
"""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from reprocs_video.commands.batch import earlier
from reprocs_video.commands.common.recipe import Recipe
from reprocs_video.commands.separate import Job
from reprocs_video.results.outputs import CHOICES, OutputOptions
from reprocs_video.results.segments import Retention
from reprocs_video.results.summary import Summary
from reprocs_video.version import VERSION
from tests import staging
from tests.commands.report.tools import Page, is_box

VERSION_1 = Path(__file__).parent / "fixtures" / "version-1"
OF_0_2_0 = VERSION_1 / "0.2.0"
SIZE = (80, 60)


@pytest.mark.parametrize("release", [VERSION_1, OF_0_2_0], ids=["0.1.0", "0.2.0"])
def test_a_version_1_model_still_finds_objects(cli, tmp_path, release):
    source = staging.write_clip(tmp_path / "in.mp4", lambda _: [(30, 20)], 1, size=SIZE)
    cli("separate", source, "--out", tmp_path, "--model", release / "model.npz", "--freeze")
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


@pytest.fixture
def old_batch(tmp_path):
    """The arguments that made it. Git keeps no file times, so those are put back."""
    card, out = (shutil.copytree(VERSION_1 / name, tmp_path / name) for name in ("card", "batch"))
    for video in card.iterdir():
        changed = int(Summary.read(out / video.name).input.fingerprint.split(":")[1])
        os.utime(video, ns=(changed, changed))
        if video.stat().st_mtime_ns != changed:
            pytest.skip("this file system does not keep nanoseconds")
    return "batch", card, "--out", out, "--jobs", 1


def test_a_batch_of_0_1_0_resumes_and_is_redone_only_on_request(cli, old_batch):
    _, card, _, out, *_ = old_batch
    replace(Summary.read(out / "calm.mp4"), status="interrupted").write(out / "calm.mp4")
    finished = staging.contents(out / "busy.mp4")

    resumed = cli(*old_batch)

    assert resumed.exit_code == 0 and "An older engine made 1 of the results" in resumed.stderr
    assert staging.contents(out / "busy.mp4") == finished
    assert Summary.read(out / "calm.mp4").finished
    old, new = staging.read_table(out / "batch.csv")
    assert [(row["active_seconds"], row["tracks"]) for row in (old, new)] == [
        ("0.0", ""),
        ("0.0", "0"),
    ]
    assert cli(*old_batch, "--min-size", 9).stderr.count("--min-size changed") == 2
    assert "older engine" not in cli(*old_batch, "--overwrite").stderr
    assert [Summary.read(out / video.name).version for video in card.iterdir()] == [VERSION] * 2


@pytest.mark.parametrize(
    ("more", "asked", "changes"),
    [
        (["overlay"], (*OutputOptions.outputs, "overlay"), []),
        (["pngs", "overlay", "side-by-side", "alpha", "boxes", "clips"], CHOICES, []),
        (["overlay"], OutputOptions.outputs, ["outputs"]),
    ],
)
def test_groups_of_outputs_that_have_grown_are_no_changed_setting(old_batch, more, asked, changes):
    _, card, _, out, *_ = old_batch
    summary = Summary.read(out / "busy.mp4")
    summary.settings["outputs"] += more
    job = Job(input=card / "busy.mp4", out=out / "busy.mp4", output=OutputOptions(outputs=asked))
    assert earlier.changes_since(job, summary) == changes


def test_a_changed_default_is_no_changed_setting(old_batch, monkeypatch):
    _, card, _, out, *_ = old_batch
    today = Recipe(output=OutputOptions(min_duration=0.123))
    monkeypatch.setattr(earlier, "Recipe", lambda: today)
    job = Job(input=card / "busy.mp4", out=out / "busy.mp4", output=today.output)
    assert earlier.earlier_outcome(job).status == "complete"
    asked = replace(job, output=OutputOptions(min_duration=3))
    assert earlier.earlier_outcome(asked).status == "changed"


def test_an_option_that_was_left_off_is_a_changed_setting(old_batch):
    _, card, _, out, *_ = old_batch
    summary = Summary.read(out / "busy.mp4")
    summary.settings["region"] = ["0,0,40,60"]
    job = Job(input=card / "busy.mp4", out=out / "busy.mp4")
    assert earlier.changes_since(job, summary) == ["region"]


@pytest.mark.parametrize(("release", "tracks"), [(VERSION_1, 0), (OF_0_2_0, 1)])
def test_a_result_without_thumbnails_or_heat_map_gets_every_picture(cli, tmp_path, release, tracks):
    cli("report", release / "result", "--out", tmp_path / "page.html")
    page = Page(tmp_path / "page.html")
    counts = [len(page.pictures(alt)) for alt in ("The empty", "A heat", "Event", "Paths", "Track")]
    assert counts == [1, 1, 1, tracks, tracks] and is_box(page.pictures("Event")[0]).any()


@pytest.mark.parametrize("name", ["result", "batch"])
def test_tracks_and_zones_of_0_2_0_are_reported(cli, tmp_path, name):
    done = cli("report", OF_0_2_0 / name, "--out", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert done.exit_code == 0 and "Warning" not in done.stderr
    assert "porch" in page and "gate" in page


def test_a_batch_of_0_2_0_resumes_and_keeps_its_tracks(cli, tmp_path):
    out = shutil.copytree(OF_0_2_0 / "batch", tmp_path / "batch")
    finished = staging.contents(out / "busy.mp4")
    [stored] = staging.read_table(out / "batch-tracks.csv")
    shutil.rmtree(out / "calm.mp4")
    options = "--zones", OF_0_2_0 / "zones.json", "--scale", "80px=2m", "--jobs", 1

    assert cli("batch", OF_0_2_0 / "card", "--out", out, *options).exit_code == 0

    assert staging.contents(out / "busy.mp4") == finished
    assert [row["skipped"] for row in staging.read_table(out / "batch.csv")] == ["yes", "no"]
    [track] = staging.read_table(out / "batch-tracks.csv")
    del stored["input"]  # the card has moved
    assert list(track)[1:-3] == list(stored)
    assert [track.pop(name) for name in ("folder", "unit")] == [
        stored.pop("folder"),
        stored.pop("unit"),
    ]
    for name, cell in stored.items():
        assert float(track[name]) == pytest.approx(float(cell), rel=0.005)


def test_a_batch_of_0_1_0_keeps_a_result_whose_video_is_in_doubt(cli, old_batch):
    _, card, _, out, *_ = old_batch
    staging.write_clip(card / "busy.mp4", staging.visits(), 1)
    finished = staging.contents(out / "busy.mp4")
    assert cli("batch", card / "busy.mp4", "--out", out, "--overwrite").exit_code == 0
    assert staging.contents(out / "busy.mp4") == finished


@pytest.mark.parametrize(("name", "says"), [("batch", "2 complete"), ("live", "3 complete")])
def test_batches_and_segments_of_0_1_0_are_reported(cli, tmp_path, name, says):
    cli("report", VERSION_1 / name, "--out", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert says in page and "/videos/" not in page


def test_keep_deletes_only_those_segments_of_0_1_0_whose_camera_is_certain(tmp_path):
    out = shutil.copytree(VERSION_1 / "live", tmp_path / "live")
    _, hidden_query, piped = sorted(out.iterdir())
    url = "http://127.0.0.1:18080/yard.ts"
    for camera in (url, f"{url}?src=***", "standard input", None):
        retention = Retention(out, camera, limit=0)
        retention.make_room(1)
        assert sorted(out.iterdir()) == [hidden_query, piped]
        assert retention.doubtful == 2
