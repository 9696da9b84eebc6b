"""Several spans of one open video, as for cutting clips."""

import cv2
import numpy as np
import pytest

from reprocs_video.errors import ReprocsError
from reprocs_video.video import open_video
from reprocs_video.video.coded.demuxer import Demuxer
from tests.video import clips
from tests.video.clips import RATE, numbers, times, write

REORDERED = {
    "reordered.h264": {"options": {"x264-params": "b-adapt=0"}},
    "open_groups.h264": {"options": clips.OPEN_GROUPS},
    "reordered.avi": {"options": {"x264-params": "b-adapt=0"}},
    "gradual.ts": {"options": {"x264-params": "intra-refresh=1"}},
}
SPANS = [(3, 25), (18, 33), (49, 75), (90, 100), (95, 100), (0, 2), (61, 64), (12, 13)]


def assert_gives(video, spans):
    for first, last in spans:
        video.seek(first / RATE, last / RATE)
        frames = list(video)
        assert numbers(frames) == list(range(first, last))
        assert times(frames) == pytest.approx(np.arange(first, last) / RATE)
    assert video.damage is None


@pytest.mark.parametrize("name", [*clips.KINDS, *REORDERED])
def test_spans_may_overlap_and_go_back(kind, tmp_path, name):
    path = write(tmp_path / name, 100, **REORDERED[name]) if name in REORDERED else kind(name)
    with open_video(path) as video:
        assert_gives(video, SPANS)


def test_spans_are_found_in_joined_recordings(kind, tmp_path):
    second = write(tmp_path / "b.ts", [clips.picture(n) for n in range(100, 150)])
    (path := tmp_path / "joined.ts").write_bytes(kind("late.ts").read_bytes() + second.read_bytes())
    with open_video(path) as video:
        assert_gives(video, [(80, 90), (95, 108), (104, 115), (135, 140), (98, 102)])


@pytest.mark.parametrize("name", ["a.ts", "a.h264"])
def test_a_file_with_no_index_is_not_read_from_its_start_for_each_span(tmp_path, monkeypatch, name):
    path, read, numbered = write(tmp_path / name, 2000), [], Demuxer._numbered
    monkeypatch.setattr(Demuxer, "_numbered", lambda *args: read.append(1) or numbered(*args))
    with open_video(path) as video:
        assert_gives(video, [(first, first + 5) for first in range(20, 2000, 50)])
    assert len(read) < 3 * 2000  # from the start each time, it would be 20 times


def test_a_folder_of_stills_is_listed_once(tmp_path, monkeypatch):
    for number in range(100):
        cv2.imwrite(str(tmp_path / f"{number}.png"), clips.picture(number))
    with open_video(tmp_path) as video:
        monkeypatch.setattr(type(tmp_path), "iterdir", None)
        assert_gives(video, SPANS[:3])


@clips.needs_fifos
def test_a_pipe_is_refused(kind, tmp_path):
    with (
        clips.piped(tmp_path, kind("late.ts").read_bytes()) as pipe,
        open_video(pipe) as video,
        pytest.raises(ReprocsError, match="read only once"),
    ):
        video.seek(1)
