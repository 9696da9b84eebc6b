"""Files that are cut or corrupted, and files that try to lead elsewhere."""

import re
import socket

import numpy as np
import pytest

from reprocs_video import ReprocsError
from reprocs_video.video import open_container, open_video
from tests.video import clips
from tests.video.clips import numbers, packet_places, read, times


def saved(folder, name, data):
    (folder / name).write_bytes(data)
    return folder / name


@pytest.mark.parametrize(
    "name",
    ["faststart.mp4", "plain.mkv", "late.ts", "webcam.avi", "plain.y4m", "plain.flv", "plain.wmv"],
)
def test_a_cut_file_gives_what_is_left_and_says_where_it_ends(kind, tmp_path, name):
    position, size = packet_places(kind(name))[60]
    frames, video = read(saved(tmp_path, name, kind(name).read_bytes()[: position + size // 2]))
    whole = 45 if name == "plain.wmv" else 60  # its packets hold many frames each
    assert len(frames) >= whole and numbers(frames)[:whole] == list(range(whole))
    assert float(re.search(r"\d+\.\d+", video.damage)[0]) == pytest.approx(frames[-1].time, abs=0.2)


def test_frames_held_for_reordering_survive_a_bad_last_packet(kind, tmp_path):
    data = kind("faststart.mp4").read_bytes()
    for count, (position, size) in list(enumerate(packet_places(kind("faststart.mp4"))))[50:60]:
        frames, video = read(saved(tmp_path, "a.mp4", data[: position + size // 2]))
        assert len(frames) == count and video.damage


@pytest.fixture
def holed(kind, tmp_path):
    """The clip with its packets 42 to 44 zeroed."""

    def make(name):
        places, data = packet_places(kind(name)), bytearray(kind(name).read_bytes())
        data[places[42][0] : places[45][0]] = bytes(places[45][0] - places[42][0])
        return saved(tmp_path, name, data)

    return make


@pytest.mark.parametrize("name", ["plain.mp4", "late.ts"])
def test_reading_goes_on_after_a_hole(holed, name):
    frames, video = read(holed(name))
    assert numbers(frames)[:40] == list(range(40)) and numbers(frames)[-50:] == list(range(50, 100))
    assert frames[-1].time == pytest.approx(3.96)
    assert 1.5 <= float(re.search(r"\d+\.\d+", video.damage)[0]) <= 2


def test_a_cluster_that_is_skipped_in_silence_is_damage(tmp_path):
    path = clips.write(tmp_path / "a.mkv", 100, muxer_options={"cluster_time_limit": "400"})
    places, data = packet_places(path), bytearray(path.read_bytes())
    start, end = places[40][0] - 30, places[43][0]
    data[start:end] = bytes(end - start)
    frames, video = read(saved(tmp_path, "b.mkv", data))
    assert numbers(frames)[-1] == 99 and len(frames) < 100
    assert "damaged" in video.damage


def test_damage_outside_start_and_end_does_not_count(holed):
    assert read(holed("plain.mp4"), end=1.5)[1].damage is None
    assert read(holed("plain.mp4"), start=2.5)[1].damage is None


def test_a_recording_begun_between_keyframes_is_whole(kind, tmp_path):
    position, _ = packet_places(kind("late.ts"))[4]
    frames, video = read(saved(tmp_path, "a.ts", kind("late.ts").read_bytes()[position:]))
    assert numbers(frames) == list(range(10, 100)) and frames[0].time == 0
    assert video.damage is None and "first 6 frames" in video.warnings[0]


def test_an_mp4_without_its_index_is_explained(kind, tmp_path):
    with pytest.raises(ReprocsError, match="lost its index"):
        open_video(saved(tmp_path, "a.mp4", kind("plain.mp4").read_bytes()[:4000]))


def spoil(data, rng):
    data = bytearray(data)
    at, length = rng.integers(len(data)), rng.integers(1, 600)
    match rng.integers(4):
        case 0:
            del data[at:]
        case 1:
            data[at : at + length] = bytes(int(length))
        case 2:
            del data[at : at + length]
        case 3:
            for place in rng.integers(len(data), size=12):
                data[place] = rng.integers(256)
    return data


def read_or_refuse(path):
    try:
        with open_video(path) as video:
            samples, frames = list(video.preview(0, 180, 10)), list(video)
    except ReprocsError as error:
        assert str(path) in str(error) and "\n" not in str(error)
        return None
    assert frames and len(samples) <= 10
    assert (np.diff(times(frames)) > 0).all() and (np.diff(times(samples)) > 0).all()
    assert {frame.size for frame in samples + frames} == {(video.info.width, video.info.height)}
    return frames


@pytest.mark.parametrize("name", clips.KINDS)
def test_a_spoiled_clip_is_read_or_refused(kind, tmp_path, name):
    rng, data = np.random.default_rng(1), kind(name).read_bytes()
    outcomes = [read_or_refuse(saved(tmp_path, name, spoil(data, rng))) for _ in range(12)]
    assert any(outcomes)


@pytest.mark.parametrize(
    "text",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://HOST/a.ts\n#EXT-X-ENDLIST\n",
        "#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\nhttp://HOST/a.m3u8\n",
        "ffconcat version 1.0\nfile 'http://HOST/a.ts'\n",
        '<?xml version="1.0"?>\n<MPD profiles="urn:mpeg:dash:profile:isoff-on-demand:2011">'
        '<Period><AdaptationSet mimeType="video/mp4"><Representation id="1">'
        "<BaseURL>http://HOST/a.mp4</BaseURL></Representation></AdaptationSet></Period></MPD>",
    ],
    ids=["hls", "hls variants", "concat", "dash"],
)
@pytest.mark.parametrize("name", ["a.mp4", "a.m3u8"])
@pytest.mark.parametrize("opener", [open_video, open_container])
def test_a_local_playlist_never_reaches_the_network(tmp_path, text, name, opener):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        host = f"127.0.0.1:{listener.getsockname()[1]}"
        with pytest.raises(ReprocsError):
            opener(saved(tmp_path, name, text.replace("HOST", host).encode()))
        with pytest.raises(ReprocsError):
            opener(f"http://{host}/a.mp4")
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_decoder_that_cannot_start_is_one_clear_error(tmp_path):
    path = clips.write(tmp_path / "a.mkv", 3, "ffv1", {"level": "3"})
    with open_container(path) as container:
        setup = container.streams.video[0].codec_context.extradata
    with pytest.raises(ReprocsError, match=r"a\.mkv: .*decoded"):
        open_video(saved(tmp_path, "a.mkv", path.read_bytes().replace(setup, setup[::-1])))


@pytest.mark.parametrize(
    "lost", [range(46, 48), range(47, 49), range(48, 50), range(49, 50)], ids=str
)
def test_packets_lost_just_before_a_keyframe_are_no_seam(kind, tmp_path, lost):
    places, data = packet_places(kind("late.ts")), bytearray(kind("late.ts").read_bytes())
    start, end = places[lost.start][0], places[lost.stop][0]
    data[start:end] = bytes(end - start)
    frames, video = read(saved(tmp_path, "a.ts", data))
    assert len(frames) < 100 and "damaged" in video.damage


def test_recordings_that_are_joined_across_a_pause_are_whole(kind, tmp_path):
    later = clips.write(tmp_path / "b.ts", 20, muxer_options={"output_ts_offset": "3700"})
    frames, video = read(saved(tmp_path, "a.ts", kind("late.ts").read_bytes() + later.read_bytes()))
    assert (len(frames), video.damage) == (120, None)


def test_a_transport_stream_that_ends_before_its_first_frame_is_called_cut(tmp_path):
    data = clips.write(tmp_path / "whole.ts", 5).read_bytes()
    first_slice = data.index(b"\0\0\1\x65")
    for length in range(600, first_slice, 100):
        (tmp_path / "cut.ts").write_bytes(data[:length])
        with pytest.raises(ReprocsError, match="cut short before its first frame"):
            open_video(tmp_path / "cut.ts")
    assert first_slice > 1000
