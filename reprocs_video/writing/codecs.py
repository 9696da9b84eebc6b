"""How each kind of video is encoded, and how our pictures are handed to the encoder."""

from dataclasses import dataclass

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from reprocs_video.frame import Bytes, Frame
from reprocs_video.writing.pictures import even_planes

_RATE_FACTORS = {"low": 28, "medium": 23, "high": 18, "best": 12}  # x264's CRF
_KEYFRAME_SECONDS = 10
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
    ticks_per_second: int = 90_000


def for_watching(quality: str, frame_rate: float, threads: int) -> Encoding:
    """H.264 that browsers and ordinary players open."""
    held = int(frame_rate)  # frames that the encoder may keep to itself: a second's worth
    options = {
        "preset": "veryfast",
        "crf": str(_RATE_FACTORS[quality]),
        "g": _keyframe_interval(frame_rate),
        "bf": "0",
        "x264-params": f"rc-lookahead={min(held, 10)}:sync-lookahead=0",
    }
    return Encoding("mp4", _FRAGMENTED, "libx264", options, max(1, min(threads, held)))


def for_masks(frame_rate: float, threads: int) -> Encoding:
    """Lossless grey H.264: the cheapest that FFmpeg, OpenCV and VLC all read exactly."""
    options = {"preset": "ultrafast", "qp": "0", "g": _keyframe_interval(frame_rate)}
    threads = max(1, min(threads, int(frame_rate)))
    return Encoding("matroska", _CLUSTERED, "libx264", options, threads, ticks_per_second=1000)


def for_editing() -> Encoding:
    """ProRes 4444, the format with transparency that video editors share."""
    return Encoding("mov", _FRAGMENTED, "prores_aw", {"profile": "4", "vendor": "apl0"}, 1)


def _keyframe_interval(frame_rate: float) -> str:
    return str(min(max(round(frame_rate * _KEYFRAME_SECONDS), 50), 600))


def colour_picture(frame: Frame) -> av.VideoFrame:
    return _tagged(_from_planes("yuv420p", even_planes(frame)), frame)


def grey_picture(plane: Bytes) -> av.VideoFrame:
    picture = av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(plane), "gray")
    picture.color_range = ColorRange.JPEG
    return picture


def cut_out_picture(frame: Frame, mask: Bytes) -> av.VideoFrame:
    """`frame` in 10-bit 4:4:4, opaque on `mask`."""
    width, height = frame.size
    u, v = (cv2.resize(p, None, fx=2, fy=2)[:height, :width] for p in (frame.u, frame.v))
    planes = [plane.astype("<u2") << 2 for plane in (frame.y, u, v)]
    planes.append((mask > 0).astype("<u2") * 1023)
    return _tagged(_from_planes("yuva444p10le", tuple(planes)), frame)


def _from_planes(pixel_format: str, planes: tuple[np.ndarray, ...]) -> av.VideoFrame:
    height, width = planes[0].shape
    picture = av.VideoFrame(width, height, pixel_format)
    for target, plane in zip(picture.planes, planes, strict=True):
        rows = np.frombuffer(memoryview(target), plane.dtype).reshape(len(plane), -1)
        rows[:, : plane.shape[1]] = plane
    return picture


def _tagged(picture: av.VideoFrame, frame: Frame) -> av.VideoFrame:
    # These are FFmpeg's AVColorSpace numbers.
    picture.colorspace = Colorspace.ITU709 if frame.matrix == "bt709" else 6
    picture.color_range = ColorRange.MPEG
    return picture
