"""Pick pictures that are spread over a span, and decode little else."""

import math
import threading
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import av
import numpy as np

from reprocs_video.sampling import spread
from reprocs_video.video.coded.container import ByteSource
from reprocs_video.video.coded.decoding import Codec, Decoder
from reprocs_video.video.coded.demuxer import Demuxer, Keyframe, Packet, estimate_times
from reprocs_video.video.info import TIME_DIGITS, Span

Sample = tuple[float, av.VideoFrame]

_ENOUGH_KEYFRAMES = 0.75  # of the samples asked for; with so many, nothing else is decoded
_CHEAP_FRAMES = 16  # for each sample; a span this short is decoded for all its samples
_MAX_REORDERING = 8  # packets by which the stored order can differ from the order shown
_SCAN_BYTES = 64 << 20  # a span this small is read through, which lets us choose best
_SCAN_SECONDS = 600.0  # the same for a transport stream, in which seeking is unsure


class FileSampler:
    """Samples a file through containers of its own, so that iteration is not disturbed."""

    def __init__(
        self, source: ByteSource, codec: Codec, frame_duration: float, duration: float | None
    ) -> None:
        self._source, self._codec = source, codec
        self._frame_duration, self._duration = frame_duration, duration
        self._idle: list[Demuxer] = []  # kept open, since opening reads the whole index
        self._lock = threading.Lock()

    def sample(self, start: Keyframe, span: Span, count: int) -> Iterator[Sample]:
        with self._lock:
            demuxer = self._idle.pop() if self._idle else Demuxer(self._source)
        try:
            targets = self._spread_keyframes(demuxer, start, span, count)
            if len(targets) >= _ENOUGH_KEYFRAMES * count:
                yield from self._decode_keyframes(demuxer, targets)
            else:
                start = demuxer.keyframe_before(span.start, start, self._frame_duration)
                read = partial(demuxer.packets_from, start)
                yield from scan(read, start, span, count, self._codec, self._frame_duration)
        finally:
            self._idle.append(demuxer)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _spread_keyframes(
        self, demuxer: Demuxer, start: Keyframe, span: Span, count: int
    ) -> dict[float, float]:
        """Seek evenly over a large span. Map each keyframe's time to the pts that led to it."""
        if self._duration is None or start.pts is None:
            return {}
        known = span.within(Span(0, self._duration))
        is_small = self._source.size * known.length / self._duration < _SCAN_BYTES
        if is_small or (demuxer.is_bytestream and known.length <= _SCAN_SECONDS):
            return {}
        targets: dict[float, float] = {}
        for time in np.linspace(known.start, known.end - self._frame_duration, count):
            if (found := demuxer.keyframe_near(time, start)) and found.time in span:
                targets.setdefault(round(found.time, TIME_DIGITS), time - start.offset)
        return targets

    def _decode_keyframes(self, demuxer: Demuxer, targets: dict[float, float]) -> Iterator[Sample]:
        decoder = Decoder(self._codec.open(threaded=False))
        for time, pts in sorted(targets.items()):
            alone = islice(demuxer.packets_near(pts), 1 + self._codec.has_fields)
            decoded = next(decoder.pictures(alone), None)
            # With gradual refresh, the first picture takes many packets.
            decoded = decoded or next(decoder.pictures(demuxer.packets_near(pts)), None)
            if decoded and not decoded[0].is_corrupt:
                yield time, decoded[0]


def scan(
    read: Callable[[], Iterator[Packet]],
    start: Keyframe,
    span: Span,
    count: int,
    codec: Codec,
    frame_duration: float,
) -> Iterator[Sample]:
    """Read the packets once to choose the samples, and again to decode them.

    Each call of `read` gives the same packets, from `start` on.
    """
    timed = estimate_times(read(), start, frame_duration)
    chosen = _choose(_candidates(timed, span, codec.has_b_frames), count)
    last_time = -math.inf
    while chosen := [candidate for candidate in chosen if candidate.time > last_time]:
        try:
            for time, picture in _decode_chosen(read(), chosen, codec):
                if time > last_time:
                    last_time = time
                    yield time, picture
            return
        except _FalseKeyframe:
            chosen = [candidate._replace(key_index=0) for candidate in chosen]


class _FalseKeyframe(Exception):
    """A keyframe gave no picture, as with gradual refresh, so nothing before it can be skipped."""


class _Candidate(NamedTuple):
    """A packet that could be a sample. The indices count from the first packet that was read."""

    time: float
    own_index: int
    key_index: int
    """Of the keyframe that decoding must start from."""


def _candidates(
    timed: Iterable[tuple[float, Packet]], span: Span, has_b_frames: bool
) -> list[_Candidate]:
    """List the packets in `span` that can be decoded, by time."""
    candidates: dict[float, _Candidate] = {}
    keys: deque[_Candidate] = deque(maxlen=2)
    packets_past_end = 0
    for index, (time, packet) in enumerate(timed):
        if packet.is_key or packet.number == 0:
            keys.append(_Candidate(time, index, index))
        if keys and time in span and not packet.raw.is_discard:
            # In an open GOP, a picture that is shown before its keyframe needs the one before too.
            hides_order = has_b_frames and (packet.pts is None or packet.is_counted)
            may_lead = hides_order and 0 < index - keys[-1].own_index <= _MAX_REORDERING
            key = keys[0] if may_lead or time < keys[-1].time else keys[-1]
            candidates.setdefault(time, _Candidate(time, index, key.own_index))
        packets_past_end = packets_past_end + 1 if span.is_over(time) else 0
        if packets_past_end > _MAX_REORDERING:
            break
    return sorted(candidates.values())


def _choose(candidates: list[_Candidate], count: int) -> list[_Candidate]:
    """Pick `count` candidates evenly, or nearly as many keyframes if those are spread as well."""
    if len(candidates) <= count:
        return candidates
    keys = [at for at, each in enumerate(candidates) if each.own_index == each.key_index]
    targets, spacing = spread(range(len(candidates)), count), len(candidates) / count
    picks = {_nearest(keys, target, spacing) for target in targets}.intersection(keys)
    if spacing <= _CHEAP_FRAMES or len(picks) < _ENOUGH_KEYFRAMES * count:
        picks = {_nearest(keys, target, (spacing - 1) / 2) for target in targets}
    return [candidates[at] for at in sorted(picks)]


def _nearest(keys: list[int], target: int, reach: float) -> int:
    """The nearest of the sorted `keys`, or `target` itself if none is within `reach`."""
    after = bisect_left(keys, target)
    near = [key for key in keys[max(0, after - 1) : after + 1] if abs(key - target) < reach]
    return min(near, key=lambda key: abs(key - target), default=target)


def _decode_chosen(
    packets: Iterator[Packet], chosen: list[_Candidate], codec: Codec
) -> Iterator[Sample]:
    decoder, reached = Decoder(codec.open(threaded=True), codec), 0
    for run in _runs(chosen, codec.has_fields):
        times = {each.own_index - run.start: each.time for each in chosen if each.own_index in run}
        own_packets = islice(packets, run.start - reached, run.stop - reached)
        yield from _decode_run(own_packets, times, decoder, codec.has_fields, run.start > 0)
        reached = run.stop


def _runs(chosen: list[_Candidate], has_fields: bool) -> list[range]:
    """The indices that must be decoded: from a keyframe to the last sample that depends on it."""
    runs: list[range] = []
    for start, stop in sorted((each.key_index, each.own_index + 1 + has_fields) for each in chosen):
        if runs and start < runs[-1].stop:
            runs[-1] = range(runs[-1].start, max(stop, runs[-1].stop))
        else:
            runs.append(range(start, stop))
    return runs


def _decode_run(
    packets: Iterator[Packet],
    times: dict[int, float],
    decoder: Decoder,
    has_fields: bool,
    follows_skip: bool,
) -> Iterator[Sample]:
    """`times` are those of the wanted packets, by their distance from the run's keyframe."""
    if (key := next(packets, None)) is None:
        return
    wanted = {key.number + distance for distance in times}
    # Without true timestamps a packet's time may be another's, so hand them out in the order shown.
    rising_times = iter(sorted(times.values()))
    marked = (replace(p, is_unwanted=p.number not in wanted) for p in chain([key], packets))
    pictures = decoder.pictures(marked)
    first = next(pictures, None)
    if follows_skip and (first is None or first[1].number > key.number + _MAX_REORDERING):
        raise _FalseKeyframe
    for picture, packet in chain([first] if first else [], pictures):
        number = packet.number + 1 if has_fields and packet.number not in wanted else packet.number
        if number in wanted:
            wanted.remove(number)
            time = next(rising_times)
            if not picture.is_corrupt:
                yield time, picture
