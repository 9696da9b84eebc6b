"""Sampling ahead, as the engine does to train."""

from itertools import islice

import av
import numpy as np
import pytest

from reprocs_video.video import open_video
from reprocs_video.video.coded import sampling
from reprocs_video.video.coded.demuxer import Demuxer
from tests.video import clips
from tests.video.clips import numbers, times, write


def assert_spread(found, first, last, least):
    assert len(found) >= least and first <= found[0] and found[-1] <= last
    gaps = np.diff([first - 1, *found, last + 1])
    assert gaps.min() > 0 and gaps.max() <= 2 * (last - first) / least + 1


@pytest.mark.parametrize("name", clips.KINDS)
def test_samples_are_spread_and_leave_iteration_alone(kind, name):
    with open_video(kind(name)) as video:
        opening = list(video.preview(0, 180, 40))
        seen = list(islice(video, 44))
        later = list(video.preview(seen[-1].time, 2, 20))
        again = list(video.preview(seen[-1].time, 2, 20))
        seen += video
    assert_spread(numbers(opening), 0, 99, 40)
    assert_spread(numbers(later), 43, 93, 20)
    assert numbers(again) == numbers(later)
    assert numbers(seen) == list(range(100))
    for sample, number in zip(later, numbers(later), strict=True):
        assert sample.time == pytest.approx(seen[number].time)
        assert np.array_equal(sample.y, seen[number].y)


@pytest.mark.parametrize("length", [1, 2, 5, 39])
def test_a_short_clip_gives_all_its_frames(tmp_path, length):
    with open_video(write(tmp_path / "a.mp4", length)) as video:
        assert numbers(video.preview(0, 180, 40)) == list(range(length))


def test_samples_stay_between_start_and_end(kind):
    with open_video(kind("plain.mp4"), start=1, end=2) as video:
        assert_spread(numbers(video.preview(next(video).time, 180, 10)), 25, 49, 10)


@pytest.fixture
def decoded(monkeypatch):
    """The numbers of the packets that a scan gives to a decoder."""
    fed, decode_run = [], sampling._decode_run

    def counting(packets, *others):
        return decode_run((fed.append(packet.number) or packet for packet in packets), *others)

    monkeypatch.setattr(sampling, "_decode_run", counting)
    return fed


@pytest.fixture(scope="module")
def long_clip(tmp_path_factory):
    return write(tmp_path_factory.mktemp("long") / "a.mp4", 1000, options={"sc_threshold": "0"})


def test_keyframes_alone_are_decoded_where_there_are_enough(long_clip, decoded):
    with open_video(long_clip) as video:
        found = numbers(video.preview(0, 180, 40))
    assert_spread(found, 0, 999, 39)
    assert len(decoded) == len(found)


def test_keyframes_that_are_a_little_sparser_than_the_samples_do_as_well(tmp_path, decoded):
    clip = write(tmp_path / "a.mp4", 1000, options={"sc_threshold": "0", "g": "32"})
    with open_video(clip) as video:
        found = numbers(video.preview(0, 180, 40))
    assert_spread(found, 0, 999, 30)
    assert len(decoded) == len(found)


def test_samples_are_evenly_spread_however_few_the_keyframes(tmp_path):
    clip = write(tmp_path / "a.mp4", 1000, options={"sc_threshold": "0", "g": "200"})
    with open_video(clip) as video:
        assert_spread(numbers(video.preview(0, 180, 40)), 0, 999, 40)


def test_a_large_span_is_sampled_by_seeking(long_clip, decoded, monkeypatch):
    monkeypatch.setattr(sampling, "_SCAN_BYTES", 0)
    with open_video(long_clip, start=10) as video:
        found = list(video.preview(10, 20, 20))
    assert_spread(numbers(found), 250, 750, 19)
    assert times(found) == pytest.approx(np.array(numbers(found)) / 25)
    assert not decoded


def test_a_file_that_cannot_seek_is_read_again(kind, monkeypatch):
    monkeypatch.setattr(Demuxer, "_seek_time", lambda *_: False)
    with open_video(kind("plain.mkv"), start=2) as video:
        assert_spread(numbers(video.preview(2, 180, 10)), 50, 99, 10)
        assert numbers(video) == list(range(50, 100))


def test_the_second_of_two_joined_recordings_is_sampled_in_its_turn(kind, tmp_path):
    first = write(tmp_path / "a.ts", 100)
    second = write(tmp_path / "b.ts", [clips.picture(n) for n in range(100, 200)])
    first.write_bytes(first.read_bytes() + second.read_bytes())
    with open_video(first) as video:
        assert_spread(numbers(video.preview(0, 180, 20)), 0, 199, 20)
        now = next(islice(video, 135, None)).time
        assert_spread(numbers(video.preview(now, 180, 20)), 135, 199, 20)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [("a.mkv", "intra-refresh=1"), ("a.h264", "open-gop=1:b-adapt=0"), ("a.avi", "b-adapt=0")],
)
def test_streams_that_hide_their_order_give_all_the_samples(tmp_path, name, parameters):
    with open_video(write(tmp_path / name, 100, options={"x264-params": parameters})) as video:
        found = numbers(video.preview(0, 180, 20))
    assert len(set(found)) == 20 and found == sorted(found) and found[-1] > 94


def test_hevc_with_temporal_layers_gives_all_the_samples(tmp_path):
    parameters = "log-level=0:pools=none:b-adapt=0:scenecut=0:temporal-layers=3"
    path = write(tmp_path / "a.hevc", 100, "libx265", {"x265-params": parameters})
    # Only the top layer refers to the middle one, so the standard lets that be "non-reference".
    reference, non_reference = b"\0\0\1\6\2", b"\0\0\1\4\2"  # TSA_R and TSA_N, in layer 1
    assert reference in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(reference, non_reference))
    with open_video(path) as video:
        samples, frames = list(video.preview(0, 180, 20)), list(video)
    assert len(set(numbers(samples))) == 20
    assert all(np.array_equal(each.y, frames[clips.number_of(each)].y) for each in samples)


def test_samples_keep_a_palette_that_only_the_first_packet_carries(tmp_path):
    palette = np.column_stack([np.full(256, 255), *[255 - np.arange(256)] * 3]).astype(np.uint8)
    with av.open(f"file:{tmp_path / 'a.avi'}", "w") as container:
        stream = container.add_stream("rawvideo", 25, width=96, height=64, pix_fmt="pal8")
        for number in range(30):
            indices = 255 - clips.picture(number)[..., 0]
            container.mux(stream.encode(av.VideoFrame.from_ndarray((indices, palette), "pal8")))
    with open_video(tmp_path / "a.avi", start=0.8) as video:
        assert numbers(video.preview(0.8, 9, 40)) == list(range(20, 30))
