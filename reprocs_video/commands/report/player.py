"""Read small pictures from any time in one of our videos, and predict what that will cost."""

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
from reprocs_video.video.coded.byte_sources import FileBytes
from reprocs_video.video.coded.packets import Demuxer

_FRAME_OVERHEAD = 100_000  # pixels that take as long to decode as a frame takes to hand over
_ROUNDING = 0.001  # Matroska keeps milliseconds
_FAR_AHEAD = 1e9


class Player:
    """Times are the source's. Costs are in decoded pixels, so that a report is repeatable."""

    def __init__(self, path: Path, summary: Summary) -> None:
        try:
            self._demuxer = Demuxer(FileBytes(str(path), path))
        except OSError as error:
            raise ReprocsError(f"{path}: {error.strerror}; check its permissions") from error
        stream, tick = self._demuxer.stream, self._demuxer.tick
        stream.codec_context.thread_type = "SLICE"
        self._scaler = VideoReformatter()
        self._offset = summary.start - (stream.start_time or 0) * tick
        source = summary.input
        self.frame_cost = source.width * source.height + _FRAME_OVERHEAD
        self.frame_seconds = 1 / source.frame_rate
        self._demuxer.seek_time(_FAR_AHEAD)  # which makes FFmpeg load the index, or build one
        last = max((coded.stamp or 0 for coded in self._demuxer.packets()), default=0)
        if summary.finished and last + self._offset < summary.end - 1 - 2 * self.frame_seconds:
            self.close()
            raise ReprocsError(f"{path}: cut short since the run; restore it, or run again")
        stamps = [entry.timestamp for entry in stream.index_entries if entry.is_keyframe]
        self.keyframes = [stamp * tick + self._offset for stamp in stamps] or [summary.start]

    def keyframe_before(self, time: float) -> float:
        return self.keyframes[max(0, bisect_right(self.keyframes, time + _ROUNDING) - 1)]

    def cost(self, start: float, end: float) -> float:
        return ((end - self.keyframe_before(start)) / self.frame_seconds + 1) * self.frame_cost

    def pictures(
        self, start: float, end: float, size: tuple[int, int], grey: bool = False
    ) -> Iterator[Bytes]:
        """Yield the frames from `start` to `end`, as far as the file can be read."""
        self._demuxer.seek_time(start + _ROUNDING - self._offset)
        layout = "gray" if grey else "rgb24"
        with suppress(av.FFmpegError):
            for coded in self._demuxer.packets():
                time = (coded.stamp or 0) + self._offset
                if time > end + _ROUNDING:
                    return
                # Our videos have no B-frames, so each packet gives its own picture at once.
                for frame in self._demuxer.stream.decode(coded.packet):
                    if time >= start - _ROUNDING:
                        yield self._reduced(frame, size, layout)

    def picture(self, time: float, size: tuple[int, int], grey: bool = False) -> Bytes | None:
        return next(self.pictures(time, time + self.frame_seconds, size, grey), None)

    def close(self) -> None:
        self._demuxer.close()

    def _reduced(self, frame: av.VideoFrame, size: tuple[int, int], layout: str) -> Bytes:
        small = self._scaler.reformat(
            frame, *size, layout, interpolation=Interpolation.AREA, threads=1
        )
        return np.asarray(small.to_ndarray(), np.uint8)
