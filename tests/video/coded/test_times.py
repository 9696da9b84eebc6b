"""Timestamps, true and false, and `start` and `end`."""

import math
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reprocs_video.errors import ReprocsError, SettingsError
from reprocs_video.video import open_video
from reprocs_video.video.coded.timestamps import FrameTimer, true_rate
from tests.video import clips
from tests.video.clips import numbers, read, times, write


def repaired(stamps, step=1.0):
    return [time for time, _ in FrameTimer(step).times((stamp, None) for stamp in stamps)]


@pytest.mark.parametrize(
    ("stamps", "expected"),
    [
        ([7, 8, 9.5, 500, 501], [0, 1, 2.5, 493, 494]),
        ([None] * 3, [0, 1, 2]),
        ([0, 0, 2, 2, 4, 4], range(6)),
        ([5] * 20, range(20)),
        ([0] * 10 + [10] * 10 + [20] * 10, range(30)),
        ([*range(50, 60), *range(20)], range(30)),
        ([0, 1, 9999, 3, 4], range(5)),
        ([0, 1, -9999, 3, 4], range(5)),
    ],
    ids=["gap", "none", "pairs", "stuck", "coarse", "reset", "wild ahead", "wild behind"],
)
def test_timestamps_are_repaired_only_where_they_are_wrong(stamps, expected):
    assert repaired(stamps) == pytest.approx(list(expected))


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.none() | st.floats(-1e9, 1e9) | st.integers(0, 9), min_size=1, max_size=40))
def test_any_timestamps_give_each_frame_a_later_time(stamps):
    timed = list(FrameTimer(0.04).times((stamp, at) for at, stamp in enumerate(stamps)))
    assert [at for _, at in timed] == list(range(len(stamps)))
    assert timed[0][0] == pytest.approx(0, abs=1e-6)
    assert (np.diff([time for time, _ in timed]) > 0).all()


def test_a_header_that_lies_about_the_rate_is_overruled():
    assert true_rate(90_000, [0, 0.1, 0.2, 0.3]) == pytest.approx(10)
    assert true_rate(29.97, [0, 0.033, 0.067, 0.1]) == 29.97


def test_a_variable_rate_keeps_its_times(tmp_path):
    stamps = [0, 1, 2, 5, 8, 9, 10, 300, 301, 303]
    frames, video = read(write(tmp_path / "a.mp4", 10, stamps=stamps))
    assert times(frames) == pytest.approx(np.array(stamps) / 25)
    assert (video.damage, video.warnings) == (None, [])


def test_reordered_frames_in_an_avi_are_evenly_timed(tmp_path):
    frames, video = read(write(tmp_path / "a.avi", 30, options={"x264-params": "b-adapt=0"}))
    assert numbers(frames) == list(range(30))
    assert times(frames) == pytest.approx(np.arange(30) / 25)
    assert video.warnings == []


def test_joined_recordings_run_on(kind, tmp_path):
    path = tmp_path / "joined.ts"
    second = write(tmp_path / "b.ts", [clips.picture(n) for n in range(100, 150)])
    path.write_bytes(kind("late.ts").read_bytes() + second.read_bytes())
    frames, video = read(path)
    assert times(frames) == pytest.approx(np.arange(150) / 25)
    assert video.damage is None and "jump back" in video.warnings[0]
    assert video.info.origin == pytest.approx(3600, abs=2)
    assert numbers(read(path, start=5, end=5.2)[0]) == [125, 126, 127, 128, 129]


def test_a_transport_stream_runs_on_when_its_clock_wraps(tmp_path):
    near_the_wrap = {"output_ts_offset": str(2**33 // 90_000 - 2)}
    path = write(tmp_path / "a.ts", 100, muxer_options=near_the_wrap)
    frames, video = read(path)
    assert times(frames) == pytest.approx(np.arange(100) / 25) and video.damage is None
    assert numbers(read(path, start=3.6, end=3.7)[0]) == [90, 91, 92]


def test_a_whole_file_that_overstates_its_length_is_not_partial(kind, tmp_path):
    data = kind("plain.mkv").read_bytes()
    assert struct.pack(">d", 4000) in data
    data = data.replace(struct.pack(">d", 4000), struct.pack(">d", 60_000))
    (tmp_path / "a.mkv").write_bytes(data.replace(b"00:00:04.", b"00:01:00."))
    frames, video = read(tmp_path / "a.mkv")
    assert (video.info.duration, len(frames), video.damage) == (60, 100, None)


@pytest.mark.parametrize("name", clips.KINDS)
@pytest.mark.parametrize(("first", "last"), [(3, 9), (49, 75), (60, 100)])
def test_start_and_end_keep_the_times_of_the_source(kind, name, first, last):
    frames, video = read(kind(name), start=first / 25, end=last / 25)
    assert numbers(frames) == list(range(first, last))
    assert times(frames) == pytest.approx(np.arange(first, last) / 25)
    assert video.damage is None


def test_start_works_with_gradual_refresh(tmp_path):
    path = write(tmp_path / "a.mkv", 60, options={"x264-params": "intra-refresh=1"})
    assert numbers(read(path, start=1.24, end=1.4)[0]) == [31, 32, 33, 34]


def test_a_start_past_the_end_says_how_long_the_video_is(kind):
    with pytest.raises(ReprocsError, match=r"no frames from 9 s on \(it lasts 4.00 s\)"):
        open_video(kind("plain.mp4"), start=9)


def test_fps_times_only_what_has_no_timestamps(kind):
    assert read(kind("bare.h264"), fps=10)[0][-1].time == pytest.approx(9.9)
    frames, video = read(kind("plain.mp4"), fps=10)
    assert frames[-1].time == pytest.approx(3.96) and "--fps was not used" in video.warnings[0]


@pytest.mark.parametrize(
    "options", [{"start": -1}, {"start": math.nan}, {"start": 2, "end": 2}, {"fps": 0}]
)
def test_nonsense_is_refused(kind, options):
    with pytest.raises(SettingsError):
        open_video(kind("plain.mp4"), **options)
