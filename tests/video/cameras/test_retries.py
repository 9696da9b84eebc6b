"""What began as live stays live, and no picture is taken twice."""

import threading
from functools import partial

import av
import cv2
import pytest

from reprocs_video.video.cameras.capture import SourceLost
from reprocs_video.video.cameras.opening import open_camera
from tests.video.cameras.scripted_rtsp import ScriptedRtsp
from tests.video.cameras.stand_ins import RATE, MjpegCamera, playlist

SECONDS = 5


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    """Nothing is paced or dropped, so that no count depends on the machine."""
    monkeypatch.setattr("reprocs_video.video.cameras.receiver.Pacer.wait_for", lambda *_: 0.0)
    for module in ("receiver", "stream"):
        monkeypatch.setattr(f"reprocs_video.video.cameras.{module}.STALE_SECONDS", 1e6)


@pytest.fixture
def segments(recording, tmp_path):
    """The recording as five HLS segments, by their paths."""
    options = {"hls_time": "1", "hls_list_size": "0"}
    with av.open(recording) as source, av.open(tmp_path / "s.m3u8", "w", options=options) as hls:
        stream = hls.add_stream_from_template(source.streams.video[0])
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                hls.mux(packet)
    return {f"/s{n}.ts": (tmp_path / f"s{n}.ts").read_bytes() for n in range(SECONDS)}


def until_lost(source, at_first_picture=lambda: None):
    """The pictures of one connection, which must end as an outage."""
    pictures = []
    with pytest.raises(SourceLost):
        for capture in source.captures(threading.Event()):
            if not pictures:
                at_first_picture()
            pictures.append(capture.frame.y.tobytes())
    return pictures


def test_a_retry_takes_only_the_new_part_of_a_playlist(segments, monkeypatch):
    monkeypatch.setattr("reprocs_video.video.cameras.network.STALL_SECONDS", 0.5)
    names = list(segments)
    with MjpegCamera() as camera:
        camera.pages = segments | {"/a.m3u8": playlist(*names[:3], is_finished=False)}
        source = open_camera(f"{camera.login_origin}/a.m3u8")
        first, while_dead = until_lost(source), until_lost(source)
        camera.pages["/a.m3u8"] = playlist(*names[:4], is_finished=False)
        revived = until_lost(source)
        # An encoder that starts anew uses the same names again.
        camera.pages[names[0]] = segments[names[4]]
        camera.pages["/a.m3u8"] = playlist(names[0], is_finished=False)
        restarted = until_lost(source)

    taken = first + revived + restarted
    assert while_dead == []
    assert len(set(taken)) == len(taken)
    # A stall can cost the last pictures, which FFmpeg's parser holds back.
    counts = [len(first), len(revived), len(restarted)]
    assert counts == pytest.approx([3 * RATE, RATE, RATE], abs=2)


def test_a_segment_that_was_missed_does_not_bring_back_those_after_it(segments):
    with MjpegCamera() as camera:
        names, taken = list(segments)[:3], []
        source = open_camera(f"{camera.login_origin}/a.m3u8")
        for missing in ({names[1]: b""}, {}):
            camera.pages = segments | missing | {"/a.m3u8": playlist(*names, is_finished=False)}
            finish = partial(camera.pages.update, {"/a.m3u8": playlist(*names)})
            taken += until_lost(source, finish)
    assert len(set(taken)) == len(taken) > 2 * RATE


def test_a_live_playlist_that_is_finished_is_an_outage(segments):
    with MjpegCamera() as camera:
        camera.pages = segments | {"/a.m3u8": playlist(*segments, is_finished=False)}
        source = open_camera(f"{camera.login_origin}/a.m3u8")
        finished = {"/a.m3u8": playlist(*segments)}
        assert len(until_lost(source, lambda: camera.pages.update(finished))) == 3 * RATE
        assert until_lost(source) == []


def test_only_one_variant_of_a_master_playlist_is_downloaded(segments):
    with MjpegCamera() as camera:
        camera.pages["/a.m3u8"] = b"#EXTM3U\n"
        for size in ("large", "small"):
            camera.pages["/a.m3u8"] += f"#EXT-X-STREAM-INF:BANDWIDTH=1\n{size}.m3u8\n".encode()
            files = {f"/{size}{name}": data for name, data in segments.items()}
            camera.pages |= files | {f"/{size}.m3u8": playlist(*files)}
        captures = list(open_camera(f"{camera.login_origin}/a.m3u8").captures(threading.Event()))

    assert len(captures) == SECONDS * RATE
    assert "/large/s4.ts" in "".join(camera.heard)
    assert "/small/s3.ts" not in "".join(camera.heard)  # FFmpeg looks at the start of each


@pytest.mark.parametrize("gives_lengths", [True, False])
def test_a_single_picture_in_place_of_a_stream_is_an_outage(gives_lengths):
    with MjpegCamera() as camera:
        camera.gives_lengths = gives_lengths
        source = open_camera(camera.url)
        assert until_lost(source, lambda: setattr(camera, "mode", "down"))
        camera.mode = "sending"
        camera.pages["/video"] = cv2.imencode(".jpg", camera.scene.picture())[1].tobytes()
        assert until_lost(source) == []
        camera.pages.clear()
        assert until_lost(source, lambda: setattr(camera, "mode", "down"))


def test_a_stream_of_bare_pictures_comes_back():
    with MjpegCamera() as camera:
        camera.gives_lengths, source = False, open_camera(camera.url)
        for _ in range(2):
            jpegs = [cv2.imencode(".jpg", camera.scene.picture())[1].tobytes() for _ in range(5)]
            camera.pages["/video"] = b"".join(jpegs)
            assert len(until_lost(source)) == 5


@pytest.mark.parametrize("span", ["clock=0-", "npt=now-", "npt=0-0.000", "clock=20260101T000000Z-"])
def test_an_rtsp_stream_without_an_end_is_live(recording, span):
    with ScriptedRtsp(recording) as camera:
        camera.range = span
        assert len(until_lost(open_camera(camera.url))) == 2 * RATE


@pytest.mark.parametrize("span", ["npt=0-2", "clock=20260101T000000Z-20260101T000002Z"])
def test_a_recording_over_rtsp_plays_once(recording, span):
    with ScriptedRtsp(recording) as camera:
        camera.range = span
        assert len(list(open_camera(camera.url).captures(threading.Event()))) == 2 * RATE


def test_what_a_server_sends_again_from_its_last_keyframe_is_skipped(recording):
    with ScriptedRtsp(recording) as camera:
        source = open_camera(camera.url)
        taken = until_lost(source)
        camera.frames = slice(RATE, 2 * RATE)
        assert until_lost(source) == until_lost(source) == []
        camera.frames = slice(RATE, 3 * RATE)
        taken += until_lost(source)
    assert len(set(taken)) == len(taken) == 3 * RATE
