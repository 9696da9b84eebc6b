"""Pick frames that are spread over a span, and decode little else."""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import av
from av.video.codeccontext import VideoCodecContext

from reprocs_video.sampling import spread
from reprocs_video.video.coded.decoders import DecoderFactory
from reprocs_video.video.coded.packets import Coded
from reprocs_video.video.info import Span

Sample = tuple[float, av.VideoFrame]

ENOUGH_KEYFRAMES = 0.75  # of the samples asked for
_SHORT = 16  # frames for each sample, up to which all the samples are worth their decoding
_REORDERING = 8  # packets past the span after which none inside it can follow


class Entry(NamedTuple):
    """A packet, by its place among those surveyed."""

    time: float
    place: int
    key_place: int
    """The keyframe that decoding must start from."""


def survey(timed: Iterable[tuple[float, Coded]], span: Span, reorders: bool) -> list[Entry]:
    """List the packets in `span` that can be decoded, by time."""
    entries: dict[float, Entry] = {}
    keys: deque[tuple[float, int]] = deque(maxlen=2)
    beyond = 0
    for place, (time, coded) in enumerate(timed):
        if coded.is_key or coded.number == 0:
            keys.append((time, place))
        if keys and time in span and not coded.packet.is_discard:
            # In an open group, frames shown before a keyframe lean on the keyframe before it.
            is_untimed = reorders and (coded.stamp is None or coded.is_counted)
            may_lead = is_untimed and 0 < place - keys[-1][1] <= _REORDERING
            key_place = keys[0][1] if may_lead or time < keys[-1][0] else keys[-1][1]
            entries.setdefault(time, Entry(time, place, key_place))
        beyond = beyond + 1 if span.is_over(time) else 0
        if beyond > _REORDERING:
            break
    return sorted(entries.values())


def choose(entries: list[Entry], count: int) -> list[Entry]:
    """Pick `count` entries evenly, or nearly as many keyframes if those are spread as well."""
    if len(entries) <= count:
        return entries
    targets = spread(range(len(entries)), count)
    keys = [at for at, entry in enumerate(entries) if entry.place == entry.key_place]
    reach = len(entries) / count / 2
    snapped = [_nearest(keys, target, reach) for target in targets]
    on_keys = set(snapped).intersection(keys)
    if len(entries) > _SHORT * count and len(on_keys) >= ENOUGH_KEYFRAMES * count:
        return [entries[at] for at in sorted(on_keys)]
    return [entries[at] for at in sorted(set(snapped))]


def _nearest(keys: list[int], target: int, reach: float) -> int:
    after = bisect_left(keys, target)
    near = [key for key in keys[max(0, after - 1) : after + 1] if abs(key - target) < reach - 0.5]
    return min(near, key=lambda key: abs(key - target), default=target)


def decode_chosen(
    packets: Callable[[], Iterable[Coded]], chosen: list[Entry], factory: DecoderFactory
) -> Iterator[Sample]:
    """Decode `chosen` from the packets that were surveyed, skipping all that they don't need."""
    last, fast = -math.inf, True
    while chosen := [entry for entry in chosen if entry.time > last]:
        try:
            for time, frame in _decode_runs(packets(), chosen, _Picker(factory, fast)):
                if time > last:
                    last = time
                    yield time, frame
            return
        except av.FFmpegError:
            if not fast:
                raise
            fast = False  # threads conceal damage differently from run to run
        except _FalseKeyframe:
            chosen = [entry._replace(key_place=0) for entry in chosen]


class _FalseKeyframe(Exception):
    """A keyframe gave no picture, as with gradual refresh, so nothing before it can be skipped."""


def _decode_runs(
    packets: Iterable[Coded], chosen: list[Entry], picker: "_Picker"
) -> Iterator[Sample]:
    runs = _runs(chosen, spare=int(picker.has_fields))
    times = {entry.place: entry.time for entry in chosen}
    for place, coded in enumerate(islice(packets, runs[-1][1] + 1)):
        if place == runs[0][0] > 0:
            picker.expect(coded)
        if place >= runs[0][0]:
            yield from picker.feed(coded, times.get(place))
        if place == runs[0][1]:
            runs.popleft()
            yield from picker.drain()
    yield from picker.drain()


def _runs(chosen: list[Entry], spare: int) -> deque[tuple[int, int]]:
    """Return the first and last place of each stretch that must be decoded."""
    runs: deque[tuple[int, int]] = deque()
    for first, last in sorted((entry.key_place, entry.place + spare) for entry in chosen):
        if runs and first <= runs[-1][1]:
            first, last = runs[-1][0], max(last, runs.pop()[1])
        runs.append((first, last))
    return runs


class _Picker:
    """A decoder that gives only the frames that were asked for."""

    def __init__(self, factory: DecoderFactory, fast: bool) -> None:
        self.has_fields = factory.has_fields
        self._keyframe: int | None = None
        self._decoder, self._fast = factory(fast=fast), fast
        self._wanted: set[int] = set()
        self._times: list[float] = []

    def expect(self, keyframe: Coded) -> None:
        self._keyframe = keyframe.number

    def feed(self, coded: Coded, time: float | None) -> Iterator[Sample]:
        if time is not None:
            self._wanted.add(coded.number)
            self._times.append(time)
        skips = time is None and not self.has_fields
        self._decoder.skip_frame = "NONREF" if skips else "DEFAULT"
        return self._decode(coded.packet)

    def drain(self) -> Iterator[Sample]:
        yield from self._decode(None)
        self._decoder.flush_buffers()
        if self._keyframe is not None:
            raise _FalseKeyframe
        self._wanted.clear()
        self._times.clear()

    def _decode(self, packet: av.Packet | None) -> Iterator[Sample]:
        decoder = self._decoder
        for frame in decoder.decode(packet) if self._fast else decode_quietly(decoder, packet):
            number = frame.pts or 0
            if self._keyframe is not None and number > self._keyframe + _REORDERING:
                raise _FalseKeyframe
            self._keyframe = None
            if number not in self._wanted and self.has_fields:
                number += 1
            if number in self._wanted:
                self._wanted.remove(number)
                # Without true timestamps, packets are not in the order that they are shown.
                time = min(self._times)
                self._times.remove(time)
                if not frame.is_corrupt:
                    yield time, frame


def decode_quietly(decoder: VideoCodecContext, packet: av.Packet | None) -> list[av.VideoFrame]:
    """Samples can do without a damaged frame; iteration will report it."""
    with suppress(av.FFmpegError):
        return decoder.decode(packet)
    return []
