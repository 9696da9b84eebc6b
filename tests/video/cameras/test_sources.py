import os
import shutil
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from reprocs_video.video.cameras.capture import SourceLost
from reprocs_video.video.cameras.opening import open_camera
from tests.tools import free_port
from tests.video import clips
from tests.video.cameras.stand_ins import (
    CLIP_FRAMES,
    HEIGHT,
    LOGIN,
    RATE,
    WIDTH,
    MjpegCamera,
    RtspCamera,
)


@pytest.fixture
def webcam(monkeypatch):
    """Stands in for OpenCV's driver. Each opening gives two red pictures, a little larger."""

    class Device:
        plugged_in, opened, released = True, [], []

        def __init__(self, *choice):
            self.opened.append(choice)
            self._pictures = [np.full((20 * len(self.opened), 64, 3), (0, 0, 255), np.uint8)] * 2

        def isOpened(self):
            return self.plugged_in

        def get(self, _):
            return 30.0

        def read(self):
            return (True, self._pictures.pop()) if self._pictures else (False, None)

        def release(self):
            self.released.append(self)

    monkeypatch.setattr(cv2, "VideoCapture", Device)
    return Device


@pytest.mark.parametrize(
    ("platform", "backend"),
    [("linux", cv2.CAP_V4L2), ("darwin", cv2.CAP_AVFOUNDATION), ("win32", cv2.CAP_DSHOW)],
)
def test_a_number_opens_that_camera_with_the_systems_own_driver(
    webcam, monkeypatch, platform, backend
):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        open_camera("2")
    assert webcam.opened == [(2, backend)]


def test_a_webcam_is_opened_by_its_lasting_name(webcam):
    name = "/dev/v4l/by-id/usb-Camera_1234-video-index0"
    assert name in open_camera(name).identity
    assert webcam.opened[0][0] == name


def test_an_unplugged_webcam_is_released_and_returns_at_the_same_size(webcam):
    source, frames = open_camera("0"), []
    for _ in range(2):
        with pytest.raises(SourceLost, match="unplugged"):
            frames.extend(capture.frame for capture in source.captures(threading.Event()))
    assert [frame.size for frame in frames] == [(64, 40)] * 4
    assert frames[0].rgb()[0, 0].tolist() == [255, 0, 0]
    assert len(webcam.released) == len(webcam.opened)


def test_with_no_argument_and_no_camera_there_is_one_clear_line(webcam, cli):
    webcam.plugged_in = False
    result = cli("live")
    assert result.exit_code == 1
    assert result.stderr.startswith("Error: camera 0: no camera found; check")
    assert result.stderr.count("\n") == 1


def test_mjpeg_is_not_given_the_timestamps_that_ffmpeg_makes_up():
    with MjpegCamera() as camera:
        captures = list(islice(open_camera(camera.url).captures(threading.Event()), 3))
    assert [(each.stamp, each.frame.size) for each in captures] == [(None, (WIDTH, HEIGHT))] * 3


# Under Wine, FFmpeg is not told of the refusal, and waits for its timeout.
REFUSED = (
    "that the camera is on" if sys.platform == "win32" else "cannot connect (Connection refused)"
)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("http://admin:wrong-s3cr@{place}", "the login was refused"),
        ("http://{login}@{host}/settings?pwd=s3cr", "sends no video"),
        ("rtsp://{login}@127.0.0.1:{closed}/1", REFUSED),
        ("rtsp:/{login}@{place}", "write a URL as"),
        ("{login}@{place}", "write a URL as"),
        ("{host}/s3cr3t", "write a URL as"),
    ],
)
def test_a_wrong_url_gets_one_line_without_its_password(cli, url, cause):
    with MjpegCamera() as camera:
        host = camera.place.partition("/")[0]
        url = url.format(place=camera.place, host=host, login=LOGIN, closed=free_port())
        result = cli("live", url, "--no-browser")
    assert result.exit_code == 1
    assert cause in result.stderr.splitlines()[-1]
    assert "s3cr" not in result.output


@pytest.mark.parametrize("command", ["separate", "batch", "zones", "report", "score"])
def test_a_url_is_not_repeated_by_a_command_for_files(cli, tmp_path, command):
    result = cli(command, f"rtsps://{LOGIN}@127.0.0.1/s3cr3t", "--out", tmp_path)
    assert (result.exit_code, "s3cr" in result.output) == (1, False)
    assert not any(tmp_path.iterdir())
    assert "use the live command" in result.stderr


def test_a_secret_path_is_neither_printed_nor_stored(cli, tmp_path):
    with MjpegCamera() as camera:
        url = f"{camera.url}/5nPr7RCmueGTKMP7"
        result = cli("live", url, "--no-browser", "--duration", 0.2, "--out", tmp_path)
    stored = "".join(path.read_text() for path in tmp_path.rglob("*.json"))
    for text in (stored, result.output):
        assert f"{camera.place}/***" in text and "5nPr" not in text


def test_an_rtsp_stall_is_noticed_at_the_first_timeout(tmp_path, monkeypatch):
    monkeypatch.setattr("reprocs_video.video.cameras.network.STALL_SECONDS", 1.0)
    with RtspCamera(tmp_path) as camera:
        captures = open_camera(camera.url).captures(threading.Event())
        next(captures)
        camera.stalled = True
        threading.Timer(1.8, setattr, (camera, "stalled", False)).start()
        with pytest.raises(SourceLost, match="stalled"):
            list(islice(captures, 4 * RATE))


def test_a_stream_that_gives_no_picture_is_not_waited_on_for_ever(monkeypatch):
    monkeypatch.setattr("reprocs_video.video.cameras.receiver._MAX_UNDECODED_SECONDS", 0)
    monkeypatch.setattr("reprocs_video.video.cameras.receiver._MAX_UNDECODED_PACKETS", 5)
    monkeypatch.setattr("reprocs_video.video.coded.decoding.MAX_PIXELS", 100)
    with MjpegCamera() as camera, pytest.raises(SourceLost, match="no picture can be decoded"):
        next(open_camera(camera.url).captures(threading.Event()))


def assert_whole_clip(source):
    captures = list(source.captures(threading.Event()))
    assert sum(1 + capture.skipped for capture in captures) == CLIP_FRAMES
    assert (source.frame_rate, source.damage) == (RATE, None)
    return captures


def test_a_file_on_a_web_server_plays_once(recording):
    handler = partial(SimpleHTTPRequestHandler, directory=recording.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            assert_whole_clip(
                open_camera(f"http://127.0.0.1:{server.server_port}/{recording.name}")
            )
        finally:
            server.shutdown()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_a_named_pipe(recording, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")

    def pour():
        with recording.open("rb") as file, pipe.open("wb") as writer:
            shutil.copyfileobj(file, writer)

    threading.Thread(target=pour, daemon=True).start()
    assert_whole_clip(open_camera(str(pipe)))


def test_a_looped_file_repeats_its_frames_and_time_runs_on(tmp_path):
    camera = open_camera(str(clips.write(tmp_path / "a.ts", 10)), loop=True)
    unpaced = SimpleNamespace(wait=lambda seconds: False)
    captures = list(islice(camera.captures(unpaced), 25))
    assert clips.numbers(each.frame for each in captures) == [n % 10 for n in range(25)]
    assert [each.stamp for each in captures] == pytest.approx(np.arange(25) / clips.RATE)
