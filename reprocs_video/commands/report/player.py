"""Fetch small pictures from any time in one of our videos, at a cost that is known beforehand."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import Interpolation, VideoReformatter

from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Bytes
from reprocs_video.results.summary import Summary
from reprocs_video.video import open_container
from reprocs_video.video.coded.container import video_stream

_FRAME_OVERHEAD = 100_000  # pixels that take as long to decode as a frame takes to hand over
_ROUNDING = 0.001  # Matroska keeps milliseconds
_FAR_AHEAD = 1e9


class Player:
    """Times are the source's. Costs are in decoded pixels, so that a report is repeatable."""

    def __init__(self, path: Path, summary: Summary) -> None:
        self._container = open_container(path)
        try:
            self._stream = video_stream(self._container, str(path))
        except ReprocsError:
            self.close()
            raise
        self._stream.codec_context.thread_type = "SLICE"
        self._scaler = VideoReformatter()
        self._tick = float(self._stream.time_base or 1)
        self._offset = summary.start - (self._stream.start_time or 0) * self._tick
        source = summary.input
        self.frame_cost = source.width * source.height + _FRAME_OVERHEAD
        self.frame_seconds = 1 / source.frame_rate
        self._seek(_FAR_AHEAD)  # which makes FFmpeg load the index, or build one
        if summary.finished and self._last_time() < summary.end - 1 - 2 * self.frame_seconds:
            self.close()
            raise ReprocsError(f"{path}: cut short since the run; restore it, or run again")
        stamps = [entry.timestamp for entry in self._stream.index_entries if entry.is_keyframe]
        self.keyframes = [stamp * self._tick + self._offset for stamp in stamps] or [summary.start]

    def keyframe_before(self, time: float) -> float:
        return self.keyframes[max(0, bisect_right(self.keyframes, time + _ROUNDING) - 1)]

    def cost(self, start: float, end: float) -> float:
        return ((end - self.keyframe_before(start)) / self.frame_seconds + 1) * self.frame_cost

    def pictures(
        self, start: float, end: float, size: tuple[int, int], grey: bool = False
    ) -> Iterator[Bytes]:
        """Yield the frames from `start` to `end`, as far as the file can be read."""
        self._seek(start + _ROUNDING)
        with suppress(av.FFmpegError):
            for frame in self._container.decode(self._stream):
                time = (frame.pts or 0) * self._tick + self._offset
                if time > end + _ROUNDING:
                    return
                if time >= start - _ROUNDING:
                    yield self._reduced(frame, size, "gray" if grey else "rgb24")

    def picture(self, time: float, size: tuple[int, int], grey: bool = False) -> Bytes | None:
        return next(self.pictures(time, time + self.frame_seconds, size, grey), None)

    def close(self) -> None:
        self._container.close()

    def _last_time(self) -> float:
        stamp = 0
        with suppress(av.FFmpegError):
            for packet in self._container.demux(self._stream):
                stamp = max(stamp, packet.pts or 0)
        return stamp * self._tick + self._offset

    def _seek(self, time: float) -> None:
        with suppress(av.FFmpegError):
            stamp = round((time - self._offset) / self._tick)
            self._container.seek(stamp, stream=self._stream)

    def _reduced(self, frame: av.VideoFrame, size: tuple[int, int], layout: str) -> Bytes:
        small = self._scaler.reformat(
            frame, *size, layout, interpolation=Interpolation.AREA, threads=1
        )
        return np.asarray(small.to_ndarray(), np.uint8)
