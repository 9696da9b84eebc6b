import json
import shutil
import time
from types import SimpleNamespace

import pytest

from reprocs_video.commands.live.options import parse_size
from reprocs_video.errors import SettingsError
from reprocs_video.results.segments import RECEIPT, Retention
from reprocs_video.results.segments import make_segment as make_folder
from reprocs_video.video.cameras.address import Address

SIZE = 10_000


def make_segment(out, name, camera="camera 0"):
    folder = make_folder(out, SimpleNamespace(strftime=lambda _: name), "?", camera, ["mask.mkv"])
    (folder / "mask.mkv").write_bytes(bytes(SIZE))
    time.sleep(0.02)  # Windows' clock is coarse
    return folder


def contents(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


def test_the_oldest_go_first_whatever_their_names(tmp_path):
    for name in "cab":
        make_segment(tmp_path, name)
    retention = Retention(tmp_path, "camera 0", limit=int(3.5 * SIZE))

    retention.make_room(0)
    assert len(list(tmp_path.iterdir())) == 3
    retention.make_room(SIZE)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b"]


def test_nothing_but_our_own_segments_is_deleted(tmp_path):
    out = tmp_path / "out"
    make_segment(out, "another camera", camera="camera 1")
    make_segment(out, "renamed").rename(out / "the fox")
    (out / "linked").symlink_to(make_segment(tmp_path / "archive", "linked"))
    (make_segment(out, "2025-01-01T00-00-00+0000") / RECEIPT).unlink()
    (make_segment(out, "garbled") / RECEIPT).write_text("[1]")
    (out / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    shutil.copytree(make_segment(out, "ours"), out / "ours (copy)")

    Retention(out, "camera 0", limit=0).make_room(1)

    copy = ["out/ours (copy)", f"out/ours (copy)/{RECEIPT}", "out/ours (copy)/mask.mkv"]
    assert contents(tmp_path) == sorted(before + copy)


def test_a_receipt_that_names_its_camera_by_a_secret_path_is_still_that_cameras(tmp_path):
    front, back = "rtsps://cam/5nPr7RCmueGTKMP7", "rtsps://cam/Xq3Lw9ZkT2bVn8Ha"
    make_segment(tmp_path, "front", camera=front)
    make_segment(tmp_path, "back", camera=back)
    Retention(tmp_path, Address.parse(front).identity, limit=0).make_room(1)
    assert [path.name for path in tmp_path.iterdir()] == ["back"]


def test_what_the_user_put_into_a_segment_stays(tmp_path):
    folder = make_segment(tmp_path, "a")
    (folder / "notes.txt").write_text("mine")
    Retention(tmp_path, "camera 0", limit=0).make_room(1)
    assert contents(tmp_path) == ["a", "a/notes.txt"]


def test_a_receipt_reaches_nothing_outside_its_folder(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    receipt = make_segment(tmp_path, "a") / RECEIPT
    files = ["mask.mkv", "../notes.txt", str(tmp_path / "notes.txt")]
    receipt.write_text(json.dumps(json.loads(receipt.read_text()) | {"files": files}))
    Retention(tmp_path, "camera 0", limit=0).make_room(1)
    assert contents(tmp_path) == ["notes.txt"]


def test_a_segment_renamed_during_the_run_is_kept_and_no_longer_counted(tmp_path):
    _, second = (make_segment(tmp_path, name) for name in "ab")
    retention = Retention(tmp_path, "camera 0", limit=int(2.5 * SIZE))
    second.rename(tmp_path / "the fox")
    retention.make_room(SIZE)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "the fox"]


@pytest.mark.parametrize(
    ("text", "size"),
    [("20GB", 20e9), ("500 mb", 500e6), ("500M", 500e6), ("1.5T", 1.5e12), ("2GiB", 2**31)],
)
def test_sizes(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize("text", ["20", "7d", "30m", "1,5GB", "-1GB", "0GB", "10kB", "", "nanGB"])
def test_an_unclear_or_useless_size_is_refused(text):
    with pytest.raises(SettingsError, match="--keep"):
        parse_size(text)
