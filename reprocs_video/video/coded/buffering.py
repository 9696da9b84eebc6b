"""Look ahead in a pipe by keeping its packets, still compressed."""

import threading
from collections.abc import Iterator
from itertools import count as count_from

from reprocs_video.video.coded.decoders import DecoderFactory
from reprocs_video.video.coded.packets import Anchor, Coded
from reprocs_video.video.coded.sampling import Sample, choose, decode_chosen, survey
from reprocs_video.video.coded.timestamps import packet_times
from reprocs_video.video.info import Span

AHEAD_BYTES = 192 << 20
BEHIND_BYTES = 64 << 20
_PACKET_OVERHEAD = 1024


class PacketBuffer:
    """Shares one stream of packets between the decoder and any samplers, by number.

    What a sampler sees depends only on the frame that the caller has reached, never on how far
    the decoder's thread has run.
    """

    def __init__(self, packets: Iterator[Coded], first: int) -> None:
        self._packets = packets
        self._kept: dict[int, Coded] = {}
        self._reading = threading.Lock()
        self._first = self._end = self._counted = first
        self._behind = 0

    def starting_at(self, number: int) -> Iterator[Coded]:
        for wanted in count_from(number):
            if wanted >= self._end:
                self._read_up_to(wanted)
            coded = self._kept.get(wanted)
            if coded is None:
                return
            yield coded

    def release(self, keyframe: int, current: int) -> None:
        """Drop what comes before `keyframe`, and more if it lies too far before `current`."""
        while self._counted < current:
            self._behind += _memory_of(self._kept[self._counted])
            self._counted += 1
        while self._first < self._counted and (
            self._first < keyframe or self._behind > BEHIND_BYTES
        ):
            self._behind -= _memory_of(self._kept.pop(self._first))
            self._first += 1

    def sample(
        self, anchor: Anchor, span: Span, count: int, factory: DecoderFactory, step: float
    ) -> Iterator[Sample]:
        if anchor.number < self._first:  # too far back, so start from the next keyframe
            anchor = anchor._replace(number=self._first)
            if anchor.stamp is None:
                anchor = anchor._replace(time=span.start)
        timed = packet_times(self._within_budget(anchor.number), anchor, step)
        chosen = choose(survey(timed, span, factory.reorders), count)
        return decode_chosen(lambda: self.starting_at(anchor.number), chosen, factory)

    def _within_budget(self, number: int) -> Iterator[Coded]:
        budget = AHEAD_BYTES
        for coded in self.starting_at(number):
            yield coded
            budget -= _memory_of(coded)
            if budget < 0:
                return

    def _read_up_to(self, number: int) -> None:
        with self._reading:
            while self._end <= number and (coded := next(self._packets, None)):
                self._kept[coded.number] = coded
                self._end = coded.number + 1


def _memory_of(coded: Coded) -> int:
    return coded.size + _PACKET_OVERHEAD
