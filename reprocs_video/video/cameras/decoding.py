"""Turn a stream's packets into pictures that are both sound and fresh."""

import time
from collections.abc import Iterator
from threading import Event

import av
from av.video.stream import VideoStream

from reprocs_video.video.cameras.capture import STALE_SECONDS
from reprocs_video.video.cameras.packets import LEAP_SECONDS, Backlog
from reprocs_video.video.info import MAX_PIXELS


class Decoding:
    """One connection's decoder. It outlives the container, which the receiver closes."""

    def __init__(self, stream: VideoStream, stamped: bool) -> None:
        self.aspect_ratio = stream.sample_aspect_ratio
        self._tick = float(stream.time_base or 0) if stamped else 0.0
        self._codec = stream.codec_context
        self._codec.thread_type = "SLICE"  # each frame thread would add a frame of delay
        self._codec.options = {"max_pixels": str(MAX_PIXELS)}
        self._last_stamp: float | None = None
        self._damaged = False

    def pictures(
        self, backlog: Backlog, stop: Event
    ) -> Iterator[tuple[av.VideoFrame, float | None, float, int]]:
        """Yield the fresh ones, each with its stamp, its arrival and the frames lost before it."""
        lost = 0
        for (packet, arrived), skipped in backlog.drain(stop):
            lost += skipped
            if skipped:
                self._codec.flush_buffers()
            for picture in self._decode(packet):
                if picture is None or (backlog and time.monotonic() - arrived > STALE_SECONDS):
                    lost += 1
                else:
                    yield picture, self._stamp(picture), arrived, lost
                    lost = 0
        for picture in filter(None, self._decode(None)):
            yield picture, self._stamp(picture), time.monotonic(), 0

    def _decode(self, packet: av.Packet | None) -> Iterator[av.VideoFrame | None]:
        """None stands for a damaged picture or one built on it, whose smears look like motion."""
        try:
            pictures = self._codec.decode(packet)
        except av.FFmpegError:
            self._damaged = True
            yield None
            return
        for picture in pictures:
            self._damaged = picture.is_corrupt or (self._damaged and not picture.key_frame)
            yield None if self._damaged else picture

    def _stamp(self, picture: av.VideoFrame) -> float | None:
        """None also where the sender's clock has just jumped."""
        if not self._tick or picture.pts is None:
            return None
        before, self._last_stamp = self._last_stamp, picture.pts * self._tick
        is_steady = before is None or 0 < self._last_stamp - before < LEAP_SECONDS
        return self._last_stamp if is_steady else None
