"""The command, with local processes."""

import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from reprocs_video.commands.batch import workers
from tests.commands.batch import tools
from tests.commands.batch.tools import FRAMES, rows, statuses, write_clip
from tests.staging import read_masks, read_summary
from tests.tools import posix_only, wait_until


@pytest.fixture
def tree(tmp_path):
    return tmp_path / "in"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_each_input_gets_the_masks_of_a_single_run(tree, out, tmp_path, cli):
    heights = {"a/cam.mkv": 4, "a/cam.mp4": 20, "b/cam.mp4": 40}
    for name, row in heights.items():
        write_clip(tree / name, row)

    result = tools.run("batch", tree, "--out", out, "--jobs", 2, "--json")

    assert result.returncode == 0
    assert statuses(out) == dict.fromkeys(heights, "complete")
    printed = {row["folder"]: row["frames"] for row in map(json.loads, result.stdout.splitlines())}
    assert printed == dict.fromkeys(heights, FRAMES)
    for name, row in heights.items():
        cli("separate", tree / name, "--out", tmp_path / "single" / name)
        assert read_masks(out / name)[:, row + 8].any()
        np.testing.assert_array_equal(
            read_masks(out / name), read_masks(tmp_path / "single" / name)
        )


@posix_only
def test_a_bad_file_or_a_crash_costs_only_that_file(tree, out, cli):
    for name in ("a.mp4", "crash.mp4", "z.mp4"):
        write_clip(tree / name)
    (tree / "text.mp4").write_text("not a video")
    (tree / "link.mp4").symlink_to("nowhere")

    result = tools.run("batch", tree, "--out", out, "--jobs", 1, "--quiet")

    assert result.returncode == 1
    bad = dict.fromkeys(["crash.mp4", "link.mp4", "text.mp4"], "failed")
    assert statuses(out) == {"a.mp4": "complete", "z.mp4": "complete"} | bad
    assert [
        line.count(name) for line, name in zip(result.stderr.splitlines(), bad, strict=True)
    ] == [1, 1, 1]
    assert "crashed (Killed)" in rows(out)["crash.mp4"]["cause"]
    assert read_summary(out / "crash.mp4")["status"] == "failed"

    assert cli("batch", tree / "crash.mp4", "--out", out).exit_code == 0
    assert len(read_masks(out / "crash.mp4")) == FRAMES


def test_a_damaged_input_gives_exit_3_on_every_run(tree, out, cli):
    write_clip(tree / "good.mp4")
    cut = write_clip(tree / "cut.mkv", frames=200)
    os.truncate(cut, cut.stat().st_size * 2 // 3)

    for skipped in ("no", "yes"):
        result = cli("batch", tree, "--out", out, "--jobs", 1)
        assert result.exit_code == 3
        assert result.stderr.count(str(cut)) == 1
        assert statuses(out) == {"cut.mkv": "partial", "good.mp4": "complete"}
        assert rows(out)["cut.mkv"]["cause"]
        assert rows(out)["cut.mkv"]["skipped"] == skipped


def test_a_new_run_redoes_only_what_it_may(tree, out, cli):
    for name in ("edited.mp4", "kept.mp4", "thinned.mp4"):
        write_clip(tree / name)
    batch = "batch", tree, "--out", out, "--jobs", 1
    cli(*batch)
    kept, edited = read_summary(out / "kept.mp4"), read_summary(out / "edited.mp4")
    with (tree / "edited.mp4").open("ab") as file:
        file.write(b"\0\0\0\x08free")
    for name in ("edited.mp4", "kept.mp4"):
        os.utime(tree / name, (1e9, 1e9))
    (out / "thinned.mp4" / "mask.mkv").unlink()

    result = cli(*batch)
    assert result.exit_code == 1
    assert "edited.mp4: input changed" in result.stderr
    assert list(statuses(out).values()) == ["changed", "complete", "complete"]
    assert read_summary(out / "edited.mp4") == edited
    assert len(read_masks(out / "thinned.mp4")) == FRAMES

    assert cli(*batch, "--overwrite").exit_code == 0
    assert read_summary(out / "edited.mp4")["input"]["fingerprint"].endswith(f":{10**18}")

    refused = cli(*batch, "--min-size", 9)
    assert (refused.exit_code, refused.stderr.count("--min-size changed")) == (1, 3)
    assert "Nothing was done" in refused.stderr

    (tree / "kept.mp4").unlink()
    assert cli("batch", tree / "kept.mp4", "--out", out, "--overwrite").exit_code == 1
    assert read_summary(out / "kept.mp4") == kept


@posix_only
@pytest.mark.parametrize(("send", "number"), [("killpg", signal.SIGINT), ("kill", signal.SIGTERM)])
def test_a_stop_closes_the_outputs_and_starts_nothing_more(tree, out, send, number):
    write_clip(tree / "long.mp4", frames=4000)
    write_clip(tree / "next.mp4")
    process = tools.start("batch", tree, "--out", out, "--jobs", 1, start_new_session=True)
    wait_until((out / "long.mp4" / "metrics.csv").exists)

    getattr(os, send)(process.pid, number)

    assert tools.finish(process).returncode == 128 + number
    assert statuses(out) == {"long.mp4": "interrupted", "next.mp4": "pending"}
    assert len(read_masks(out / "long.mp4")) == read_summary(out / "long.mp4")["frames"]


def test_workers_do_not_outlive_a_killed_batch(tree, out):
    write_clip(tree / "long.mp4", frames=4000)
    process = tools.start("batch", tree, "--out", out)
    wait_until((out / "long.mp4" / "metrics.csv").exists)

    process.kill()

    tools.finish(process)  # returns once the worker, which shares its standard error, has gone
    assert read_summary(out / "long.mp4")["status"] in ("interrupted", "failed")


def test_files_of_the_user_are_not_replaced(tree, out, cli):
    write_clip(tree / "cam.mp4")
    theirs = write_clip(out / "cam.mp4" / "background.mp4")
    content = theirs.read_bytes()
    (out / "batch.csv").write_text("mouse,dose\n")

    assert "not a table of ours" in cli("batch", tree, "--out", out).stderr
    assert (out / "batch.csv").read_text() == "mouse,dose\n"

    (out / "batch.csv").unlink()
    assert cli("batch", tree, "--out", out, "--overwrite").exit_code == 0
    assert statuses(out) == {"cam.mp4~2": "complete"}
    assert theirs.read_bytes() == content


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        (["-"], 2, "standard input"),
        (["--jobs", "0"], 2, "--jobs"),
        (["--jobs", "2", "--scheduler", ""], 2, "--jobs"),
        (["--model", "none.npz"], 1, "none.npz"),
        (["--ignore", "none.png"], 1, "none.png"),
    ],
)
def test_a_mistake_in_the_options_stops_it_before_any_work(tree, out, cli, options, code, words):
    write_clip(tree / "cam.mp4")

    result = cli("batch", tree, "--out", out, *options)

    assert result.exit_code == code
    assert words in result.stderr
    assert not out.exists()


def test_no_more_workers_start_than_there_are_videos(tree, out, cli, monkeypatch):
    started, worker = [], workers._Worker
    monkeypatch.setattr(workers, "_Worker", lambda: started.append(1) or worker())

    assert cli("batch", write_clip(tree / "cam.mp4"), "--out", out, "--jobs", 16).exit_code == 0
    assert len(started) == 1


def test_only_the_workers_load_numba(tree, out):
    code = (
        "import atexit, sys; from reprocs_video.cli import main; "
        "atexit.register(lambda: print('numba' in sys.modules)); main()"
    )
    command = [sys.executable, "-c", code, "batch", write_clip(tree / "cam.mp4"), "--out", out]

    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "False\n"


@pytest.mark.parametrize(("is_compiling", "times"), [(True, 1), (False, 0)])
def test_compiling_is_announced_once(tree, out, cli, monkeypatch, is_compiling, times):
    def begin(_, jobs, stop):
        yield from (workers.Advance(job.out, 0.0, is_compiling) for job in jobs)

    monkeypatch.setattr(workers.LocalWorkers, "run", begin)
    clips = [write_clip(tree / name) for name in ("a.mp4", "b.mp4")]

    assert cli("batch", *clips, "--out", out).stderr.count("Compiling") == times
