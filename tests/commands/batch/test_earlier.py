"""What a batch makes of the results that are already there."""

import json
import os
import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from reprocs_video import Settings
from reprocs_video.commands.batch.earlier import changes_since, earlier_outcome
from reprocs_video.commands.batch.run import Batch
from reprocs_video.commands.batch.workers import run_task
from reprocs_video.commands.common.stop import Stop
from reprocs_video.commands.separate import Job, run_job
from reprocs_video.results.outputs import OutputOptions
from reprocs_video.results.summary import Summary
from tests.commands.batch.tools import rows, statuses, write_clip
from tests.staging import contents, read_masks, read_summary, read_table
from tests.tools import hold_open, posix_only


def test_a_job_knows_what_changed_since_a_result(clip, result, tmp_path):
    job, summary = Job(input=clip, out=result), Summary.read(result)
    moved = shutil.copy2(clip, tmp_path)
    assert changes_since(pickle.loads(pickle.dumps(job)), summary) == []
    assert changes_since(replace(job, input=moved, overwrite=True, cores=1), summary) == []
    assert changes_since(replace(job, settings=Settings(rank=2), end=3), summary) == ["rank", "end"]
    os.utime(moved, (0, 0))
    assert changes_since(replace(job, input=moved), summary) == []
    with Path(moved).open("ab") as growing:
        growing.write(b"more")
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

    def __init__(self, between=lambda _: None):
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


def batch(card, out, **options):
    """Return each input's folder, status, and whether it was skipped."""
    job = Job(input="", out=Path(out), output=OutputOptions(outputs=("tracks",)), **options)
    outcomes = Batch([Path(card)], job).run(InThisProcess(), Stop())
    return {
        o.folder.relative_to(job.out.absolute()).as_posix(): (o.status, o.skipped) for o in outcomes
    }


def tracked(out):
    return [row["folder"] for row in read_table(Path(out, "batch-tracks.csv"))]


def as_of_release(version, folder):
    stored = read_summary(folder) | {"version": version}
    del stored["batch_folder"], stored["input"]["digest"]
    (folder / "summary.json").write_text(json.dumps(stored))


@pytest.fixture
def card(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_clip(Path("card/cam.mp4"))
    return Path("card")


KEEN = Settings(sensitivity=2)
DONE, SKIPPED = ("complete", False), ("complete", True)


@pytest.mark.parametrize("release", [None, "0.1.0", "0.2.0"])
def test_a_batch_leaves_another_batch_inside_its_folder_alone(card, release):
    batch(card, "study/keen", settings=KEEN)
    if release:  # whose outer table listed the inner result as its own
        as_of_release(release, Path("study/keen/cam.mp4"))
        Path("study/batch.csv").write_text("input,folder,status,cause\na,keen/cam.mp4,changed,\n")
    keen = contents(Path("study/keen"))

    assert batch(card, "study", overwrite=True) == {"cam.mp4": DONE}

    assert contents(Path("study/keen")) == keen
    assert list(rows(Path("study"))) == tracked("study") == ["cam.mp4"]
    assert batch(card, "study/keen", settings=KEEN) == {"cam.mp4": SKIPPED}


@pytest.mark.parametrize("release", [None, "0.2.0"])
@pytest.mark.parametrize(("theirs", "ours"), [("keen", "cam.mp4"), ("cam.mp4", "cam.mp4~2")])
def test_a_batch_leaves_what_separate_made_alone(card, theirs, ours, release):
    run_job(Job(input=card / "cam.mp4", out=(folder := Path("study", theirs)), settings=KEEN))
    if release:
        as_of_release(release, folder)
        Path("study/batch.csv").write_text("input,folder,status,cause\na,keen,changed,\n")
    before = contents(folder)

    assert batch(card, "study", overwrite=True) == {ours: DONE}
    assert batch(card, "study", overwrite=True) == {ours: SKIPPED}

    assert contents(folder) == before


def test_a_result_that_was_put_aside_is_not_replaced(card):
    batch(card, "study")
    aside = contents(Path("study/cam.mp4").rename("study/first try"))

    assert batch(card, "study", settings=KEEN, overwrite=True) == {"cam.mp4": DONE}
    assert contents(Path("study/first try")) == aside


def test_a_batch_finds_its_result_inside_another(card):
    run_job(Job(input=card / "cam.mp4", out=Path("study/day")))
    Path("card/day").mkdir()
    Path("card/cam.mp4").rename("card/day/cam.mp4")

    assert batch(card, "study") == {"day/cam.mp4": DONE}
    assert batch(card, "study") == {"day/cam.mp4": SKIPPED}


@pytest.mark.parametrize("release", [None, "0.1.0"])
def test_results_that_the_table_has_lost_are_listed_again(card, release):
    batch(card, "study")
    if release:
        as_of_release(release, Path("study/cam.mp4"))
    Path("study/batch.csv").write_text("input,folder,status,cause\n")

    batch(write_clip(Path("later.mp4"), row=4), "study")

    assert list(rows(Path("study"))) == tracked("study") == ["cam.mp4", "later.mp4"]
    assert batch(card, "study") == {"cam.mp4": SKIPPED}


def test_a_run_with_other_settings_changes_nothing(card):
    batch(card, "study")
    write_clip(card / "new.mp4", row=4)
    before = contents(Path("study"))

    refused = batch(card, "study", settings=KEEN)

    assert refused == {"cam.mp4": ("changed", True), "new.mp4": ("pending", False)}
    assert contents(Path("study")) == before


def test_a_result_that_could_not_be_redone_keeps_its_tracks(card):
    batch(card, "study")

    failed = batch(card, "study", regions=("900,900,9,9",), overwrite=True)
    batch(write_clip(Path("later.mp4"), row=4), "study")

    assert failed == {"cam.mp4": ("failed", False)}
    assert tracked("study") == ["cam.mp4", "later.mp4"]


def test_a_batch_of_0_2_0_gets_back_the_tracks_that_a_refused_run_cost(card):
    batch(card, "study")
    as_of_release("0.2.0", Path("study/cam.mp4"))
    table = Path("study/batch.csv")
    table.write_text(table.read_text().replace("complete,", "changed,--hold changed"))

    batch(write_clip(Path("later.mp4"), row=4), "study")

    assert statuses(Path("study")) == dict.fromkeys(["cam.mp4", "later.mp4"], "complete")
    assert tracked("study") == ["cam.mp4", "later.mp4"]


def test_a_copy_is_unchanged_until_any_byte_differs(card):
    batch(card, "study")
    copy = Path(shutil.copyfile(card / "cam.mp4", "cam.mp4"))
    os.utime(copy, (0, 0))
    shutil.rmtree(card)
    assert batch(copy, "study") == {"cam.mp4": SKIPPED}

    copy.write_bytes(copy.read_bytes().replace(b"isom", b"mp42", 1))
    assert batch(copy, "study") == {"cam.mp4": ("changed", True)}
    assert tracked("study") == ["cam.mp4"]
