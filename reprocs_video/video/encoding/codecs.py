"""How each kind of video is encoded, and how our pictures are handed to the encoder."""

import math
from dataclasses import dataclass

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange

from reprocs_video.frame import Bytes, Frame, Matrix

_QUANTISERS = {"low": 31, "medium": 26, "high": 21, "best": 15}  # x264's QP
MAX_STEP_TICKS = (1 << 31) - (1 << 24)
"""The longest that an MP4 can show one picture or play one packet, give or take a frame."""
_FINE_TICKS, _COARSE_TICKS, _MILLISECOND_TICKS = 90_000, 30_000, 1000  # in a second
_HIGH_SPEED_RATE = 250  # frames a second
_COLOUR_SPACES = {"bt709": 1, "bt601": 6}  # FFmpeg's AVColorSpace
_OPAQUE = 1023  # in 10 bits
_KEYFRAME_SECONDS, _MIN_GOP, _MAX_GOP = 10, 50, 600  # the last two are frames
_FLUSH_MICROSECONDS = 1_000_000
# A killed run loses what the muxer holds, so it holds a second at most.
_PROMPT = {"flush_packets": "1", "max_interleave_delta": str(_FLUSH_MICROSECONDS)}
_FRAGMENTED = _PROMPT | {
    "movflags": "hybrid_fragmented+delay_moov",
    "frag_duration": str(_FLUSH_MICROSECONDS),
}
_CLUSTERED = _PROMPT | {"cluster_time_limit": str(_FLUSH_MICROSECONDS // 1000)}


@dataclass(frozen=True)
class Encoding:
    container: str
    container_options: dict[str, str]
    codec: str
    codec_options: dict[str, str]
    threads: int
    ticks_per_second: int


def for_watching(quality: str, frame_rate: float, threads: int, duration: float | None) -> Encoding:
    """H.264 that browsers and ordinary players open.

    A constant quantiser needs no look-ahead. That halves x264's time, keeps busy scenes as sharp
    as calm ones, and leaves no frames inside the encoder for a killed run to lose.
    """
    options = {"preset": "veryfast", "qp": str(_QUANTISERS[quality])}
    options |= _x264_options(frame_rate, "bframes=0:scenecut=0:weightp=0")
    ticks = _ticks(frame_rate, duration)
    return Encoding("mp4", _timed(ticks), "libx264", options, _capped(threads, frame_rate), ticks)


def for_masks(frame_rate: float, threads: int) -> Encoding:
    """Lossless grey H.264: the cheapest that FFmpeg, OpenCV and VLC all read exactly."""
    # CABAC costs a seventh more time, and makes the file several times smaller.
    options = {"preset": "ultrafast", "qp": "0"} | _x264_options(frame_rate, "cabac=1")
    threads = _capped(threads, frame_rate)
    return Encoding("matroska", _CLUSTERED, "libx264", options, threads, _MILLISECOND_TICKS)


def for_editing(frame_rate: float, duration: float | None) -> Encoding:
    """ProRes 4444, the format with transparency that video editors share."""
    ticks = _ticks(frame_rate, duration)
    return Encoding("mov", _timed(ticks), "prores_aw", {"profile": "4", "vendor": "apl0"}, 1, ticks)


def _timed(ticks: int) -> dict[str, str]:
    return _FRAGMENTED | {"video_track_timescale": str(ticks)}  # or the muxer refines the clock


def _ticks(frame_rate: float, duration: float | None) -> int:
    """Ticks a second: the most with which MP4 can still store the longest possible gap."""
    if frame_rate > _HIGH_SPEED_RATE:
        return _FINE_TICKS
    longest = max(duration or math.inf, 1 / frame_rate)
    fitting = (ticks for ticks in (_FINE_TICKS, _COARSE_TICKS) if ticks * longest < MAX_STEP_TICKS)
    return next(fitting, _MILLISECOND_TICKS)


def _x264_options(frame_rate: float, parameters: str) -> dict[str, str]:
    keyframe_interval = min(max(round(frame_rate * _KEYFRAME_SECONDS), _MIN_GOP), _MAX_GOP)
    return {"g": str(keyframe_interval), "x264-params": f"{parameters}:sync-lookahead=0"}


def _capped(threads: int, frame_rate: float) -> int:
    """Limit the threads, which hold back a frame each, so that a killed run loses a second."""
    return max(1, min(threads, int(frame_rate)))


def colour_picture(frame: Frame) -> av.VideoFrame:
    return _tagged(_from_planes("yuv420p", even_planes(frame)), frame.matrix)


def grey_picture(plane: Bytes) -> av.VideoFrame:
    picture = av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(plane), "gray")
    picture.color_range = ColorRange.JPEG
    return picture


def cut_out_picture(colour: Bytes, alpha: Bytes, matrix: Matrix) -> av.VideoFrame:
    """10-bit 4:4:4 with transparency. `colour` is (height, width, 3): Y, U and V."""
    yuv = (plane.astype("<u2") << 2 for plane in cv2.split(colour))
    opacity = cv2.LUT(alpha, np.linspace(0, _OPAQUE, 256).round().astype("<u2"))
    return _tagged(_from_planes("yuva444p10le", (*yuv, opacity)), matrix)


def even_planes(frame: Frame) -> tuple[Bytes, Bytes, Bytes]:
    """The planes, with the last row and column repeated where a side is odd."""
    width, height = frame.size
    if width % 2 == height % 2 == 0:
        return frame.planes
    return np.pad(frame.y, ((0, height % 2), (0, width % 2)), "edge"), frame.u, frame.v


def _from_planes(pixel_format: str, planes: tuple[np.ndarray, ...]) -> av.VideoFrame:
    height, width = planes[0].shape
    picture = av.VideoFrame(width, height, pixel_format)
    for target, plane in zip(picture.planes, planes, strict=True):
        rows = np.frombuffer(memoryview(target), plane.dtype).reshape(len(plane), -1)
        rows[:, : plane.shape[1]] = plane
    return picture


def _tagged(picture: av.VideoFrame, matrix: Matrix) -> av.VideoFrame:
    picture.colorspace = _COLOUR_SPACES[matrix]
    picture.color_range = ColorRange.MPEG
    return picture
