"""Look ahead in a pipe by keeping its packets, still compressed."""

import itertools
import threading
from collections.abc import Iterator
from functools import partial

from reprocs_video.video.coded.decoding import Codec
from reprocs_video.video.coded.demuxer import Keyframe, Packet
from reprocs_video.video.coded.sampling import Sample, scan
from reprocs_video.video.info import Span

AHEAD_BYTES = 192 << 20
BEHIND_BYTES = 64 << 20
_PACKET_OVERHEAD_BYTES = 1024


class PacketBuffer:
    """Shares one stream of packets between the decoder and any samplers, by number.

    What a sampler sees depends only on the frame that the caller has reached, never on how far
    the decoder's thread has run.
    """

    def __init__(
        self, packets: Iterator[Packet], first: int, codec: Codec, frame_duration: float
    ) -> None:
        self._packets, self._codec, self._frame_duration = packets, codec, frame_duration
        self._kept: dict[int, Packet] = {}
        self._reading = threading.Lock()
        self._oldest = self._current = self._next_to_read = first
        self._bytes_behind = 0  # from the oldest packet to the current one

    def starting_at(self, first: int) -> Iterator[Packet]:
        for number in itertools.count(first):
            if number >= self._next_to_read:
                self._read_up_to(number)
            if (packet := self._kept.get(number)) is None:
                return
            yield packet

    def release(self, keyframe: int, current: int) -> None:
        """Drop what comes before `keyframe`, and more if it lies too far before `current`."""
        while self._current < current:
            self._bytes_behind += _memory_of(self._kept[self._current])
            self._current += 1
        while self._oldest < self._current and (
            self._oldest < keyframe or self._bytes_behind > BEHIND_BYTES
        ):
            self._bytes_behind -= _memory_of(self._kept.pop(self._oldest))
            self._oldest += 1

    def sample(self, start: Keyframe, span: Span, count: int) -> Iterator[Sample]:
        if start.number < self._oldest:  # it was dropped, so samples begin at the next keyframe
            time = span.start if start.pts is None else start.time
            start = start._replace(time=time, number=self._oldest)
        read = partial(self._within_budget, start.number)
        return scan(read, start, span, count, self._codec, self._frame_duration)

    def close(self) -> None:
        self._kept, self._packets = {}, iter(())

    def _within_budget(self, first: int) -> Iterator[Packet]:
        budget = AHEAD_BYTES
        for packet in self.starting_at(first):
            yield packet
            budget -= _memory_of(packet)
            if budget < 0:
                return

    def _read_up_to(self, number: int) -> None:
        with self._reading:
            while self._next_to_read <= number and (packet := next(self._packets, None)):
                self._kept[packet.number] = packet
                self._next_to_read = packet.number + 1


def _memory_of(packet: Packet) -> int:
    return packet.raw.size + _PACKET_OVERHEAD_BYTES
