"""What a batch makes of the results that are already there."""

import os
import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from reprocs_video import Settings
from reprocs_video.commands.batch import Batch
from reprocs_video.commands.batch.earlier import changes_since, earlier_outcome
from reprocs_video.commands.batch.task import run_task
from reprocs_video.commands.common.stop import Stop
from reprocs_video.commands.separate import Job, run_job
from reprocs_video.results.outputs import OutputOptions
from reprocs_video.results.summary import Summary
from tests.commands.batch.tools import rows, statuses, write_clip
from tests.staging import contents, read_masks
from tests.tools import hold_open, posix_only


def test_a_job_knows_what_changed_since_a_result(clip, result, tmp_path):
    job, summary = Job(input=clip, out=result), Summary.read(result)
    moved = shutil.copy2(clip, tmp_path)
    assert changes_since(pickle.loads(pickle.dumps(job)), summary) == []
    assert changes_since(replace(job, input=moved, overwrite=True, cores=1), summary) == []
    assert changes_since(replace(job, settings=Settings(rank=2), end=3), summary) == ["rank", "end"]
    os.utime(moved, (0, 0))
    assert changes_since(replace(job, input=moved), summary) == ["input"]


@pytest.mark.parametrize("tuesday", ["tuesday", "card"], ids=["another path", "the same path"])
def test_another_video_never_replaces_a_result(cli, tmp_path, monkeypatch, tuesday):
    monkeypatch.chdir(tmp_path)
    write_clip(Path("card/cam.mp4"), row=4)
    cli("batch", "card", "--out", "out")
    monday = contents(Path("out/cam.mp4"))
    Path("card").rename("archive")
    write_clip(Path(tuesday, "cam.mp4"), row=40)

    assert cli("batch", tuesday, "--out", "out", "--overwrite").exit_code == 0

    assert contents(Path("out/cam.mp4")) == monday
    assert read_masks(Path("out/cam.mp4~2"))[:, 48].any()
    assert cli("batch", "archive", tuesday, "--out", "out").exit_code == 0
    assert {name: row["skipped"] for name, row in rows(Path("out")).items()} == {
        "cam.mp4": "yes",
        "cam.mp4~2": "yes",
    }


@pytest.mark.parametrize("pattern", ["clips/*", "masks/000007.png", "events.csv"])
def test_a_result_that_has_lost_a_file_is_redone(clip, tmp_path, pattern):
    job = Job(
        input=clip, out=tmp_path, end=4, output=OutputOptions(outputs=("clips", "pngs", "events"))
    )
    run_job(job)
    assert earlier_outcome(job).skipped

    (path,) = tmp_path.glob(pattern)
    path.unlink()

    assert earlier_outcome(job) is None


class InThisProcess:
    """Workers that call `between` after each job."""

    def __init__(self, between):
        self.between = between

    def run(self, jobs, stop):
        for job in jobs:
            yield run_task(job, lambda _: None, stop)
            self.between(job)


def run_batch(folder, between):
    for name in "ab":
        write_clip(folder / "in" / f"{name}.mp4", frames=5)
    batch = Batch([folder / "in"], Job(input="", out=folder / "out"))
    list(batch.run(InThisProcess(between), Stop()))
    return statuses(folder / "out")


@posix_only
def test_a_result_that_is_deleted_while_the_batch_goes_on_is_not_complete(tmp_path):
    found = run_batch(tmp_path, lambda job: job.out.stem == "a" and shutil.rmtree(job.out.parent))
    assert found == {"a.mp4": "failed", "b.mp4": "complete"}


def test_a_table_that_is_open_elsewhere_does_not_end_the_batch(tmp_path, monkeypatch):
    table = tmp_path / "out" / "batch.csv"
    table.parent.mkdir()
    table.write_text("input,folder,status,cause\n")
    spreadsheet = hold_open(table, monkeypatch)

    found = run_batch(tmp_path, lambda job: job.out.stem == "b" and spreadsheet.close())

    assert found == {"a.mp4": "complete", "b.mp4": "complete"}
