"""Which files a batch takes, and which folder each gets. No video is decoded here."""

import os
import shutil
from pathlib import Path

import pytest

from reprocs_video import ReprocsError
from reprocs_video.commands.batch.outcome import Outcome
from reprocs_video.commands.batch.run import Batch
from reprocs_video.commands.separate import Job
from reprocs_video.results.batch_table import write_table
from reprocs_video.results.summary import StoredInput, Summary
from reprocs_video.video.identity import content_id
from tests.commands.batch.tools import rows
from tests.tools import posix_files


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def touch(*names):
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"the content of {path}")


def store_result(folder, source):
    touch(f"{folder}/mask.mkv", f"{folder}/clips/event-0001.mp4")
    given = StoredInput(
        name=source,
        path=str(Path(source).absolute()),
        width=2,
        height=2,
        frame_rate=1,
        content_id=content_id(Path(source)),
    )
    place = folder.partition("out/")[2]
    Summary(input=given, files=["mask.mkv", "clips"], batch_folder=place).write(Path(folder))


def plan(*named, out="out"):
    batch = Batch(list(map(Path, named)), Job(input="", out=Path(out)))
    return {
        outcome.input.relative_to(Path.cwd()).as_posix(): folder.relative_to(batch.out).as_posix()
        for folder, outcome in batch.outcomes.items()
    }


@posix_files
def test_a_tree_is_mirrored_and_only_its_videos_are_taken():
    videos = ["a/cam.mp4", "a/cam.mkv", "b/cam.mp4", "b/deep/CLIP.MOV", "é 1:30.Avi"]
    others = ["notes.txt", "a/still.jpg", "a/._cam.mp4", ".Trash/old.mp4"]
    touch(*(f"in/{name}" for name in videos + others))
    os.mkfifo("in/pipe.mp4")

    assert plan("in") == {f"in/{name}": name for name in videos}


def test_named_files_keep_what_tells_them_apart():
    touch("in/a/cam.mp4", "in/b/cam.mp4", "in/b/cam.raw")

    folders = plan("in/a/cam.mp4", "in/a/../b/cam.mp4", "in/b/cam.raw")

    assert list(folders.values()) == ["a/cam.mp4", "b/cam.mp4", "b/cam.raw"]


@posix_files
def test_links_are_followed_and_each_video_is_taken_once():
    touch("in/cam.mp4", "disk/far.mp4")
    for link, target in {"loop": ".", "more": "../disk", "twin.mp4": "cam.mp4"}.items():
        Path("in", link).symlink_to(target)

    assert plan("in", "in/cam.mp4") == {"in/cam.mp4": "cam.mp4", "in/more/far.mp4": "more/far.mp4"}


@pytest.mark.parametrize(
    "named",
    [
        ["in"],
        ["in/cam.mp4", "in/out"],
        ["in/cam.mp4", "in/out/cam.mp4/mask.mkv", "in/out/cam.mp4/clips/event-0001.mp4"],
        ["in/cam.mp4", "in/out/cam.mp4"],
    ],
)
def test_results_are_never_inputs(named):
    touch("in/cam.mp4", "in/out/stray.mp4")
    store_result("in/out/cam.mp4", "in/cam.mp4")
    store_result("in/older", "in/cam.mp4")

    assert plan(*named, out="in/out") == {"in/cam.mp4": "cam.mp4"}


def test_an_input_keeps_its_folder_when_more_is_named():
    touch("monday/cam.mp4", "tuesday/cam.mp4")
    store_result("out/cam.mp4", "monday/cam.mp4")

    assert list(plan("monday", "tuesday").values()) == ["cam.mp4", "tuesday/cam.mp4"]


@posix_files
def test_no_input_gets_the_folder_of_another():
    touch("monday/cam.mp4", "tuesday/cam.mp4", "tuesday/CAM.mp4")
    store_result("out/cam.mp4", "monday/cam.mp4")

    assert list(plan("tuesday").values()) == ["CAM.mp4~2", "cam.mp4~3"]


def test_a_moved_tree_finds_its_results():
    touch("before/cam.mp4", "before/door.mp4", "before/yard.mp4")
    for name in ("cam.mp4", "door.mp4", "yard.mp4"):
        store_result(f"out/{name}", f"before/{name}")
    Path("before").rename("moved")
    Path("moved/door.mp4").rename("moved/gate.mp4")
    with Path("moved/yard.mp4").open("a") as growing:
        growing.write("and more")

    assert list(plan("moved").values()) == ["cam.mp4", "door.mp4", "yard.mp4"]


def test_a_copy_gets_a_result_of_its_own():
    touch("monday/cam.mp4")
    store_result("out/cam.mp4", "monday/cam.mp4")
    shutil.copytree("monday", "backup")

    assert plan("backup") == {"backup/cam.mp4": "cam.mp4~2"}


@pytest.mark.parametrize(("named", "out"), [("empty", "out"), ("in", "in")])
def test_finding_nothing_is_an_error(named, out):
    touch("empty/notes.txt", "in/cam.mp4")

    with pytest.raises(ReprocsError, match="no videos found"):
        plan(named, out=out)


@posix_files
def test_names_stay_text_in_the_table(tmp_path):
    names = ["=1+1.mp4", 'a,"b"\n.mp4', os.fsdecode(b"caf\xe9.mp4")]

    outcomes = [Outcome(tmp_path / n, tmp_path / n, "failed", n) for n in names]

    write_table([outcome.row(tmp_path) for outcome in outcomes], tmp_path)

    assert list(rows(tmp_path)) == ["./=1+1.mp4", 'a,"b"\n.mp4', "caf\\udce9.mp4"]
    assert rows(tmp_path)["./=1+1.mp4"]["cause"] == "'=1+1.mp4"


def test_a_folder_that_cannot_be_listed_is_a_failure(monkeypatch):
    touch("in/cam.mp4", "in/private/cam.mp4")
    list_folder = Path.iterdir

    def refuse_private(path):  # file modes would not stop root
        if path.name == "private":
            raise PermissionError(13, "Permission denied")
        return list_folder(path)

    monkeypatch.setattr(Path, "iterdir", refuse_private)

    video, private = Batch([Path("in")], Job(input="", out=Path("out"))).outcomes.values()

    assert (video.status, private.status) == ("pending", "failed")
    assert "Permission denied" in private.cause
