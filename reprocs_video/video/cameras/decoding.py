"""Decode a camera's packets, and drop the pictures that are damaged or late."""

import time
from collections.abc import Iterator
from threading import Event

from reprocs_video.video.cameras.capture import STALE_SECONDS, Capture
from reprocs_video.video.cameras.packets import LEAP_SECONDS, Backlog
from reprocs_video.video.coded.decoders import configure
from reprocs_video.video.coded.decoding import Decoding
from reprocs_video.video.coded.packets import Coded, Demuxer
from reprocs_video.video.convert import Converter
from reprocs_video.video.thinning import Thinning


class FreshPictures:
    """One connection's decoder. It outlives the container, which the receiver closes."""

    def __init__(
        self, demuxer: Demuxer, stamped: bool, converter: Converter | None, thinning: Thinning
    ) -> None:
        self.converter, self._stamped, self._thinning = converter, stamped, thinning
        self._aspect_ratio = demuxer.stream.sample_aspect_ratio
        self._decoder = configure(demuxer.stream.codec_context, fast=False)
        # Each frame thread would add a frame of delay.
        self._decoder.thread_type, self._decoder.thread_count = "SLICE", 0
        self._last_stamp: float | None = None
        self._damaged, self._lost, self._arrived = False, 0, 0.0

    def captures(self, backlog: Backlog, stop: Event) -> Iterator[Capture]:
        decoding = Decoding(self._decoder, None, self._note_fault)
        for picture, coded in decoding.frames(self._packets(backlog, stop)):
            if picture.is_corrupt:
                continue
            # Up to the next keyframe, damage leaves smears that look like motion.
            self._damaged &= not picture.key_frame
            if self._damaged or (backlog and time.monotonic() - self._arrived > STALE_SECONDS):
                self._lost += not coded.is_spare
                continue
            if not self._thinning.takes(self._time_of(coded)):
                continue
            self.converter = self.converter or Converter(picture, self._aspect_ratio)
            lost, self._lost = self._lost, 0
            yield Capture(self.converter(picture, 0.0), self._stamp(coded), self._arrived, lost)

    def _packets(self, backlog: Backlog, stop: Event) -> Iterator[Coded]:
        for (coded, self._arrived), skipped in backlog.drain(stop):
            self._lost += skipped
            if skipped:
                self._decoder.flush_buffers()
            coded.is_spare = self._thinning.is_spare(self._time_of(coded))
            yield coded
        self._arrived = time.monotonic()

    def _time_of(self, coded: Coded) -> float:
        return coded.stamp if self._stamped and coded.stamp is not None else self._arrived

    def _note_fault(self, coded: Coded, cause: str) -> None:
        self._damaged = True
        self._lost += 1

    def _stamp(self, coded: Coded) -> float | None:
        """None also where the sender's clock has just jumped."""
        if not self._stamped or coded.stamp is None:
            return None
        before, self._last_stamp = self._last_stamp, coded.stamp
        return coded.stamp if before is None or 0 < coded.stamp - before < LEAP_SECONDS else None
