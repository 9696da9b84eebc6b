"""Small clips whose frames carry their own numbers, written with PyAV alone."""

import os
import threading
from contextlib import contextmanager, suppress
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from reprocs_video.video import open_video

WIDTH, HEIGHT, RATE, BITS = 96, 64, 25, 12
X264 = {"crf": "18", "preset": "veryfast", "g": "10", "mbtree": "0"}
SCENE = cv2.resize(
    np.random.default_rng(0).integers(70, 180, (8, 12, 3), np.uint8), (WIDTH, HEIGHT)
)
needs_fifos = pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")


def picture(number):
    """The scene, with `number` in binary along its top."""
    pixels = SCENE.copy()
    pixels[:16] = np.repeat([235 if number >> bit & 1 else 20 for bit in range(BITS)], 8)[:, None]
    return pixels


def number_of(frame):
    cells = cv2.resize(frame.y, (BITS, 4), interpolation=cv2.INTER_AREA)[0]
    return sum(1 << bit for bit in range(BITS) if cells[bit] > 128)


def numbers(frames):
    return [number_of(frame) for frame in frames]


def times(frames):
    return [frame.time for frame in frames]


def write(
    path,
    pictures=40,
    codec="libx264",
    options=None,
    layout="yuv420p",
    *,
    source_layout="rgb24",
    stamps=None,
    muxer=None,
    muxer_options=None,
    prepare=None,
):
    """`pictures` is a count or arrays; `stamps` are in frames; `prepare(container, stream)`."""
    pictures = [picture(n) for n in range(pictures)] if isinstance(pictures, int) else pictures
    options = (X264 if codec == "libx264" else {}) | (options or {})
    with av.open(f"file:{path}", "w", muxer, container_options=muxer_options or {}) as container:
        stream = container.add_stream(codec, RATE, options)
        stream.height, stream.width = pictures[0].shape[:2]
        stream.pix_fmt, stream.codec_context.thread_count = layout, 1
        if prepare:
            prepare(container, stream)
        for number, pixels in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), source_layout)
            frame.pts, frame.time_base = stamps[number] if stamps else number, Fraction(1, RATE)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def add_sound(seconds, codec="aac"):
    def prepare(container, _):
        audio = container.add_stream(codec, 16_000, layout="mono")
        silence = np.zeros((1, 16_000 * seconds), np.int16)
        samples = av.AudioFrame.from_ndarray(silence, "s16", "mono")
        samples.sample_rate, samples.pts = 16_000, 0
        container.mux([*audio.encode(samples), *audio.encode()])

    return prepare


def read(path, **options):
    """Return the frames and the closed video."""
    with open_video(path, **options) as video:
        return list(video), video


def packet_places(path):
    with av.open(f"file:{path}") as container:
        return [(packet.pos, packet.size) for packet in container.demux(video=0) if packet.size]


@contextmanager
def piped(folder, data, stall=False):
    """Yield a named pipe that gives `data`, and then ends or stalls."""
    path, done = folder / "pipe", threading.Event()
    os.mkfifo(path)

    def feed():
        with suppress(BrokenPipeError), path.open("wb") as pipe:
            pipe.write(data)
            pipe.flush()
            if stall:
                done.wait()

    feeder = threading.Thread(target=feed, name="feeder", daemon=True)
    feeder.start()
    try:
        yield path
    finally:
        done.set()
        feeder.join(30)
        path.unlink()


# Name: the arguments of `write`.
OPEN_GROUPS = {"x264-params": "open-gop=1:b-adapt=0:scenecut=0"}
KINDS = {
    "plain.mp4": {},
    "one_keyframe.mp4": {"options": {"g": "1000", "sc_threshold": "0"}},
    "fragmented.mp4": {"muxer_options": {"movflags": "frag_keyframe+empty_moov"}},
    "faststart.mp4": {"muxer_options": {"movflags": "faststart"}},
    "open_groups.mp4": {"options": OPEN_GROUPS},
    "plain.mkv": {},
    "no_index.mkv": {"muxer_options": {"live": "1"}},
    "late.ts": {"muxer_options": {"output_ts_offset": "3600"}},
    "open_groups.ts": {"options": OPEN_GROUPS},
    "camcorder.m2ts": {"muxer": "mpegts", "muxer_options": {"mpegts_m2ts_mode": "1"}},
    "program.mpg": {"codec": "mpeg2video", "options": {"bf": "2"}},
    "plain.flv": {},
    "plain.nut": {},
    "plain.wmv": {"codec": "wmv2"},
    "webcam.avi": {"codec": "mjpeg", "layout": "yuvj422p"},
    "bottom_up.avi": {"codec": "rawvideo", "layout": "bgr24"},
    "browser.webm": {"codec": "libvpx", "options": {"g": "10", "deadline": "realtime"}},
    "bare.h264": {"options": {"bf": "0"}},
    "plain.y4m": {"codec": "rawvideo"},
}
