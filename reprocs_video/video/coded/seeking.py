"""Reach any time in a file, and sample from there."""

import threading
from collections.abc import Iterator
from functools import partial
from itertools import chain, dropwhile, islice

import numpy as np

from reprocs_video.video.coded.byte_sources import ByteSource
from reprocs_video.video.coded.decoders import DecoderFactory
from reprocs_video.video.coded.packets import Anchor, Coded, Demuxer
from reprocs_video.video.coded.sampling import (
    ENOUGH_KEYFRAMES,
    Sample,
    choose,
    decode_chosen,
    decode_quietly,
    survey,
)
from reprocs_video.video.coded.timestamps import packet_times
from reprocs_video.video.info import Span

_LONGEST_SCAN = 600.0  # seconds of a transport stream that are read rather than sought in
_SCAN_BYTES = 64 << 20  # a span this small is read through, which lets us choose best
_LONGEST_GROUP = 1000  # packets


class FileSampler:
    """Samples through containers of its own, so that iteration is not disturbed."""

    def __init__(
        self, source: ByteSource, factory: DecoderFactory, step: float, duration: float | None
    ) -> None:
        self._source, self._factory, self._step, self._duration = source, factory, step, duration
        self._idle: list[Demuxer] = []  # kept open, since opening reads the whole index
        self._lock = threading.Lock()

    def sample(self, anchor: Anchor, span: Span, count: int) -> Iterator[Sample]:
        with self._lock:
            demuxer = self._idle.pop() if self._idle else None
        cursor = Cursor(demuxer or Demuxer(self._source), self._step)
        try:
            stamps = self._spread_keyframes(cursor.demuxer, anchor, span, count)
            if len(stamps) >= ENOUGH_KEYFRAMES * count:
                yield from self._decode_keyframes(cursor.demuxer, stamps)
            else:
                anchor = cursor.keyframe_before(span.start, anchor)
                timed = packet_times(cursor.packets(anchor), anchor, self._step)
                chosen = choose(survey(timed, span, self._factory.reorders), count)
                yield from decode_chosen(partial(cursor.packets, anchor), chosen, self._factory)
        finally:
            self._idle.append(cursor.demuxer)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _spread_keyframes(
        self, demuxer: Demuxer, anchor: Anchor, span: Span, count: int
    ) -> dict[float, float]:
        """Map the times of keyframes over a large span to the stamps that seek to them."""
        if self._duration is None or anchor.stamp is None:
            return {}
        known = span.within(Span(0, self._duration))
        if self._source.size * known.length / self._duration < _SCAN_BYTES:
            return {}
        if demuxer.is_bytestream and known.length <= _LONGEST_SCAN:
            return {}
        found: dict[float, float] = {}
        offset = anchor.time - anchor.stamp
        for target in np.linspace(known.start, known.end - self._step, count) - offset:
            key = next(_from_keyframe(demuxer, target), None)
            if key and key.stamp is not None and key.stamp + offset in span:
                found.setdefault(round(key.stamp + offset, 9), target)
        return found

    def _decode_keyframes(self, demuxer: Demuxer, stamps: dict[float, float]) -> Iterator[Sample]:
        decoder = self._factory(fast=False)
        for time, stamp in sorted(stamps.items()):
            packets = _from_keyframe(demuxer, stamp)
            alone = [coded.packet for coded in islice(packets, 1 + self._factory.has_fields)]
            frames = [new for packet in [*alone, None] for new in decode_quietly(decoder, packet)]
            decoder.flush_buffers()
            if not frames:  # with gradual refresh, a picture takes many packets
                rest = islice(_from_keyframe(demuxer, stamp), _LONGEST_GROUP)
                frames = next(filter(None, (decode_quietly(decoder, c.packet) for c in rest)), [])
                decoder.flush_buffers()
            if frames and not frames[0].is_corrupt:
                yield time, frames[0]


def _from_keyframe(demuxer: Demuxer, stamp: float) -> Iterator[Coded]:
    if not demuxer.seek_time(stamp):
        return iter(())
    return dropwhile(lambda coded: not coded.is_key, islice(demuxer.packets(), _LONGEST_GROUP))


class Cursor:
    """Moves about a file by its index, by byte or, failing both, by reading it again."""

    def __init__(self, demuxer: Demuxer, step: float) -> None:
        self.demuxer, self.step = demuxer, step

    def keyframe_before(self, time: float, known: Anchor) -> Anchor:
        """Find the last keyframe at or before `time`, given an earlier one."""
        if time <= known.time:
            return known
        if known.stamp is not None and not self.demuxer.is_bytestream:
            offset = known.time - known.stamp
            key = next(_from_keyframe(self.demuxer, time - offset), None)
            if key and key.stamp is not None and known.time <= key.stamp + offset <= time:
                return Anchor.at(key.stamp + offset, key)
        best = known
        for key_time, coded in packet_times(self.packets(known), known, self.step):
            if key_time > time:
                break
            if coded.is_key:
                best = Anchor.at(key_time, coded)
        return best

    def packets(self, anchor: Anchor) -> Iterator[Coded]:
        """Return the packets from `anchor` on."""
        if self._seek(anchor):
            packets = self.demuxer.packets()
            for coded in islice(packets, 2 * _LONGEST_GROUP):
                if _is_at(coded, anchor):
                    return chain([coded], packets)
        self.demuxer.close()
        self.demuxer = Demuxer(self.demuxer.source)
        return dropwhile(lambda coded: not _is_at(coded, anchor), self.demuxer.packets())

    def _seek(self, anchor: Anchor) -> bool:
        if self.demuxer.is_bytestream:
            return anchor.position is not None and self.demuxer.seek_byte(anchor.position)
        return anchor.stamp is not None and self.demuxer.seek_time(anchor.stamp)


def _is_at(coded: Coded, anchor: Anchor) -> bool:
    if anchor.stamp is None:
        return coded.position == anchor.position
    return coded.stamp == anchor.stamp and (coded.position or 0) >= (anchor.position or 0)
