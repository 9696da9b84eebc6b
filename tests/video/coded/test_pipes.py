"""Pipes and standard input, and what is left behind when reading stops early."""

import os
import subprocess
import sys
import threading
from itertools import islice
from pathlib import Path

import pytest

from reprocs_video import ReprocsError
from reprocs_video.video import convert, open_video
from reprocs_video.video.coded import buffering
from reprocs_video.video.read_ahead import ReadAhead
from tests.video.clips import KINDS, needs_fifos, numbers, piped, read, write

pytestmark = needs_fifos
STREAMS = ["plain.mkv", "late.ts", "plain.nut", "plain.y4m", "fragmented.mp4", "faststart.mp4"]


@pytest.mark.parametrize("name", [*STREAMS, "bare.h264"])
def test_a_pipe_gives_the_frames_and_samples_that_the_file_does(kind, tmp_path, name):
    def walk(path):
        with open_video(path) as video:
            seen = [*video.preview(0, 2, 10), *islice(video, 37)]
            seen += [*video.preview(seen[-1].time, 1, 8), *video]
            assert len(seen) == 118 and video.damage is None
            return [(frame.time, frame.y.tobytes()) for frame in seen]

    with piped(tmp_path, kind(name).read_bytes()) as pipe:
        assert walk(pipe) == walk(kind(name))


def test_a_pipe_keeps_start_and_end(kind, tmp_path):
    with piped(tmp_path, kind("plain.mkv").read_bytes(), stall=True) as pipe:
        assert numbers(read(pipe, start=1, end=1.2)[0]) == [25, 26, 27, 28, 29]


def test_looking_ahead_stops_at_the_memory_bound(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(buffering, "AHEAD_BYTES", 200_000)  # 19 frames and a half
    with piped(tmp_path, kind("plain.y4m").read_bytes()) as pipe, open_video(pipe) as video:
        assert numbers(video.preview(0, 60, 99)) == list(range(20))
        kept = [len(video._source._sampler._kept) for _ in video]
    assert len(kept) == 100 and max(kept) < 40


def test_a_keyframe_too_far_back_leaves_the_current_frame_to_sample(tmp_path, monkeypatch):
    monkeypatch.setattr(buffering, "BEHIND_BYTES", 10_000)
    data = write(tmp_path / "a.mkv", 100, **KINDS["one_keyframe.mp4"]).read_bytes()
    with piped(tmp_path, data) as pipe, open_video(pipe) as video:
        now = next(islice(video, 50, None)).time
        assert numbers(video.preview(now, 1, 10)) == [50]
        assert numbers(video) == list(range(51, 100))


def test_a_piped_mp4_with_its_index_last_says_what_to_do(kind, tmp_path):
    with (
        piped(tmp_path, kind("plain.mp4").read_bytes()) as pipe,
        pytest.raises(ReprocsError, match=r"index at the end.*name the file"),
    ):
        open_video(pipe)


def test_a_pipe_that_is_cut_is_damaged(kind, tmp_path):
    data = kind("plain.mkv").read_bytes()
    with piped(tmp_path, data[: len(data) * 2 // 3]) as pipe:
        assert "cut short" in read(pipe)[1].damage


@pytest.mark.parametrize(("name", "seekable"), [("plain.mp4", True), ("late.ts", False)])
def test_standard_input_may_be_a_file_or_a_pipe(kind, name, seekable):
    script = (
        "from reprocs_video import open_video\n"
        "with open_video('-') as v: print(v.seekable, len([*v.preview(0, 9, 30)]), len([*v]))"
    )
    with kind(name).open("rb") as file:
        feed = {"stdin": file} if seekable else {"input": file.read()}
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, **feed)
    assert (done.stdout.decode().split(), done.stderr) == ([str(seekable), "30", "100"], b"")


def held():
    """This process's threads, FFmpeg's among them, and its open files."""
    return [len(os.listdir(f"/proc/self/{what}")) for what in ("task", "fd")]  # noqa: PTH208


def readers():
    return [thread for thread in threading.enumerate() if thread.name == "reader"]


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="needs Linux's /proc")
@pytest.mark.parametrize("closes", [True, False], ids=["closed", "dropped"])
def test_stopping_early_leaves_no_thread_or_file(kind, closes):
    def stop_early():
        video = open_video(kind("plain.mp4"))
        next(video.preview(next(video).time, 9, 40))
        if closes:
            video.close()

    stop_early()
    before = held()
    for _ in range(20):
        stop_early()
    threads, files = held()
    assert threads <= before[0] + 2 and files <= before[1]  # a joined thread is listed a moment


def test_closing_ends_a_read_from_a_stalled_pipe(kind, tmp_path):
    data = kind("plain.y4m").read_bytes()
    with piped(tmp_path, data[: len(data) // 5], stall=True) as pipe:
        with open_video(pipe) as video:
            assert numbers(islice(video, 15)) == list(range(15))
            assert readers()
        assert not readers() and video.damage is None


def test_interrupt_frees_a_caller_that_waits_on_a_stalled_pipe(kind, tmp_path):
    data = kind("plain.y4m").read_bytes()
    with piped(tmp_path, data[: len(data) // 5], stall=True) as pipe, open_video(pipe) as video:
        threading.Timer(0.3, video.interrupt).start()
        assert len(list(video.preview(0, 60, 40))) <= 20
        assert len(list(video)) <= 1


def test_an_error_in_the_thread_reaches_the_caller(kind, monkeypatch):
    with open_video(kind("plain.mp4")) as video:
        monkeypatch.setattr(convert.Converter, "__call__", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            list(video)


def test_reading_ahead_is_bounded():
    made = []
    ahead = ReadAhead((made.append(n) or n for n in range(1000)), depth=3)
    for number in islice(ahead, 200):
        assert len(made) <= number + 1 + 4
    ahead.stop()
    assert ahead.join(30) and len(made) <= 205
