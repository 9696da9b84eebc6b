"""What others do to the input or the results during a run."""

import os
import shutil
import threading

import pytest

from reprocs_video import ReprocsError, files
from reprocs_video.commands.separate import Job, run_job
from reprocs_video.results.outputs import OutputOptions
from reprocs_video.results.writing import writer
from tests import staging
from tests.staging import read_summary
from tests.tools import hold_open, posix_only


def run_with(action, source, out, outputs=("mask", "metrics", "clips"), at=20, **options):
    job = Job(input=source, out=out, output=OutputOptions(outputs=outputs), **options)
    return run_job(job, progress=lambda progress: progress.frames == at and action())


@pytest.fixture
def source(recording, tmp_path):
    return shutil.copyfile(recording, tmp_path / "in.ts")


@pytest.mark.parametrize(
    "how", [pytest.param("renamed over", marks=posix_only), "rewritten", "cut"]
)
def test_an_input_that_is_replaced_fails_and_gives_no_clips(source, tmp_path, how):
    other = staging.write_clip(tmp_path / "other.ts", staging.visits(), 5)
    action = {
        "renamed over": lambda: other.replace(source),
        "rewritten": lambda: shutil.copyfile(other, source),
        "cut": lambda: os.truncate(source, 188 * 50),
    }[how]

    with pytest.raises(ReprocsError, match="replaced or cut"):
        run_with(action, source, tmp_path / "out", at=70)

    assert read_summary(tmp_path / "out")["status"] == "failed"
    assert not list(tmp_path.glob("out/clips/*"))


@pytest.mark.parametrize(("end", "status"), [(None, "partial"), (4, "complete")])
def test_a_growing_input_is_complete_only_up_to_an_end(source, recording, tmp_path, end, status):
    def grow():
        with source.open("ab") as file:
            file.write(recording.read_bytes())

    summary = run_with(grow, source, tmp_path / "out", end=end)

    assert summary.status == status
    assert end or "grew while it was read" in summary.error
    assert list(tmp_path.glob("out/clips/*"))


@posix_only
@pytest.mark.parametrize("name", ["mask.mkv", "metrics.csv", "masks/000001.png"])
def test_an_output_that_is_deleted_fails_the_run(source, tmp_path, name):
    out = tmp_path / "out"
    with pytest.raises(ReprocsError, match=f"{name.split('/')[0]}: deleted during the run"):
        run_with((out / name).unlink, source, out, outputs=("mask", "metrics", "pngs"))
    assert read_summary(out)["status"] == "failed"


@posix_only
def test_a_folder_that_is_deleted_fails_the_run(source, tmp_path):
    out = tmp_path / "out"
    with pytest.raises(ReprocsError, match="deleted during the run"):
        run_with(lambda: shutil.rmtree(out), source, out, outputs=("mask", "plate"))


@posix_only
def test_a_folder_that_is_moved_is_finished_where_it_is_now(source, tmp_path):
    with pytest.raises(ReprocsError, match=r"the result is in .*trash"):
        run_with(lambda: (tmp_path / "out").rename(tmp_path / "trash"), source, tmp_path / "out")
    assert read_summary(tmp_path / "trash")["status"] == "complete"


def test_a_summary_that_is_open_elsewhere_does_not_end_the_run(source, tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "_CHECKPOINT_SECONDS", 0)
    out, readers = tmp_path / "out", []

    def look(progress):
        if progress.frames == 10:
            readers.append(hold_open(out / "summary.json", monkeypatch))
        if progress.frames == 75:
            threading.Timer(0.5, readers[0].close).start()

    run_job(Job(input=source, out=out), progress=look)

    assert (read_summary(out)["status"], read_summary(out)["frames"]) == ("complete", 75)


def test_a_file_that_stays_open_elsewhere_is_named_and_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "PATIENCE_SECONDS", 0.1)
    (path := tmp_path / "batch.csv").write_text("old")
    with (
        hold_open(path, monkeypatch),
        pytest.raises(ReprocsError, match=r"batch\.csv.*close it"),
        files.replacing(path) as file,
    ):
        file.write(b"new")
    assert staging.contents(tmp_path) == {path: b"old"}


@posix_only
def test_a_run_whose_folder_was_deleted_leaves_the_next_run_alone(source, tmp_path):
    out = tmp_path / "out"

    def start_afresh():
        shutil.rmtree(out)
        run_job(Job(input=source, out=out, end=1))

    with pytest.raises(ReprocsError, match="deleted during the run"):
        run_with(start_afresh, source, out)
    assert (read_summary(out)["status"], read_summary(out)["frames"]) == ("complete", 15)
