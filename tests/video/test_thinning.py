"""`max_rate`: which frames each kind of input gives, and what it need not decode."""

import threading

import cv2
import numpy as np
import pytest

from reprocs_video.frame import Gap
from reprocs_video.video import open_video
from reprocs_video.video.cameras.opening import open_camera
from reprocs_video.video.coded.decoding import Decoder
from reprocs_video.video.convert import Converter
from reprocs_video.video.info import Span
from reprocs_video.video.joining.source import open_joined
from tests.video import clips
from tests.video.clips import KINDS, RATE, numbers, read, times, write

B_FRAMES = {"options": {"x264-params": "b-adapt=0:bframes=3:scenecut=0"}}


def count_calls(monkeypatch, owner, name):
    calls, method = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(1) or method(*given))
    return calls


@pytest.mark.parametrize("name", KINDS)
def test_the_chosen_frames_are_exactly_those_of_a_full_read(tmp_path, name):
    path = write(tmp_path / name, 59, **KINDS[name])
    every, whole = read(path)
    chosen, video = read(path, max_rate=6)
    assert times(chosen) == times(every[::5])
    np.testing.assert_array_equal([f.y for f in chosen], [f.y for f in every[::5]])
    assert (video.info.frame_rate, video.damage, video.warnings) == (5, None, whole.warnings)


@pytest.mark.parametrize(
    ("name", "kind", "most"), [("b.mp4", B_FRAMES, 80), ("webcam.avi", KINDS["webcam.avi"], 30)]
)
def test_spare_frames_are_not_converted_nor_all_decoded(tmp_path, monkeypatch, name, kind, most):
    path = write(tmp_path / name, 100, **kind)
    decoded = count_calls(monkeypatch, Decoder, "_with_packet")
    converted = count_calls(monkeypatch, Converter, "__call__")
    frames, video = read(path, max_rate=5)
    assert len(frames) == len(converted) == video.info.expected_frames == 20
    assert len(decoded) <= most


@pytest.mark.parametrize(("max_rate", "stride"), [(1000, 1), (RATE, 1), (15, 2), (1 / 60, 1500)])
def test_the_stride_is_the_least_that_keeps_to_the_rate(tmp_path, max_rate, stride):
    frames, _ = read(write(tmp_path / "a.mp4"), max_rate=max_rate)
    assert numbers(frames) == list(range(0, 40, stride))


def test_frames_are_uneven_where_even_steps_would_fall_far_short_of_the_rate(tmp_path):
    frames, video = read(write(tmp_path / "a.mp4", 50, **B_FRAMES), max_rate=20)
    assert (len(frames), video.info.frame_rate) == (40, 20)
    assert set(np.diff(numbers(frames))) == {1, 2}


def test_a_span_starts_at_its_first_frame_and_a_seek_meets_the_same_frames(tmp_path):
    with open_video(write(tmp_path / "a.mp4", 60, **B_FRAMES), start=0.51, max_rate=5) as video:
        assert numbers(video) == list(range(13, 60, 5))
        video.seek(1, 1.6)
        assert numbers(video) == [25, 28, 33, 38]


def test_a_source_that_slows_down_is_thinned_less(tmp_path):
    stamps = [*range(30), *range(31, 100, 7)]
    frames, _ = read(write(tmp_path / "a.mkv", len(stamps), stamps=stamps), max_rate=5)
    assert times(frames) == pytest.approx([n / RATE for n in stamps[:30:5] + stamps[30:]])


def test_times_run_on_where_the_clock_was_set_back(tmp_path):
    path = write(tmp_path / "a.ts", 40, **B_FRAMES)
    path.write_bytes(path.read_bytes() * 2)
    assert times(read(path, max_rate=5)[0]) == times(read(path)[0][::5])


def test_a_cut_file_is_still_reported(tmp_path):
    path = write(tmp_path / "a.mp4", 60, **KINDS["faststart.mp4"])
    path.write_bytes(path.read_bytes()[: clips.packet_places(path)[42][0] + 5])
    frames, video = read(path, max_rate=5)
    assert numbers(frames)[:8] == list(range(0, 40, 5))
    assert "cut short" in video.damage


def test_stills(tmp_path):
    for number in range(10):
        cv2.imwrite(str(tmp_path / f"{number}.png"), clips.picture(number))
    assert numbers(read(tmp_path, fps=1, max_rate=1 / 3)[0]) == [0, 3, 6, 9]


def test_short_joined_files_keep_to_the_rate_and_mark_their_seams(tmp_path):
    pictures = np.split(np.array([clips.picture(number) for number in range(60)]), 6)
    paths = [write(tmp_path / f"{number}.mp4", part) for number, part in enumerate(pictures)]
    with open_joined(paths, Span(), None, 1.25) as video:
        frames = list(video)
    assert times(frames) == pytest.approx([0, 0.8, 1.6])
    assert [frame.gap > Gap.NONE for frame in frames] == [False, True, True]


@clips.needs_fifos
def test_a_pipe(tmp_path):
    with clips.piped(tmp_path, write(tmp_path / "a.ts", **B_FRAMES).read_bytes()) as pipe:
        assert numbers(read(pipe, max_rate=5)[0]) == list(range(0, 40, 5))


@clips.needs_fifos
def test_a_live_stream(tmp_path):
    with clips.piped(tmp_path, write(tmp_path / "a.ts", options={"bf": "0"}).read_bytes()) as pipe:
        camera = open_camera(str(pipe), max_rate=5)
        captures = list(camera.captures(threading.Event()))
    slots = [clips.number_of(capture.frame) // 5 for capture in captures]
    assert camera.frame_rate == 5
    assert len(set(slots)) == len(slots) > 3  # a busy machine may drop some
