"""Read what FFmpeg can decode, from a file or a pipe."""

import errno
import math
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

import av

from reprocs_video.depth import DEPTH_SAMPLES, depth_warning
from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Frame
from reprocs_video.settings import Settings
from reprocs_video.video.coded.buffering import PacketBuffer
from reprocs_video.video.coded.byte_sources import ByteSource
from reprocs_video.video.coded.container import declared_duration, declared_size, start_clock
from reprocs_video.video.coded.decoders import DecoderFactory, configure
from reprocs_video.video.coded.decoding import Decoded, Decoding
from reprocs_video.video.coded.integrity import checked_packets, ends_early
from reprocs_video.video.coded.packets import Anchor, Coded, Demuxer
from reprocs_video.video.coded.sampling import Sample
from reprocs_video.video.coded.seeking import Cursor, FileSampler
from reprocs_video.video.coded.timestamps import FrameTimer, true_rate
from reprocs_video.video.convert import Converter
from reprocs_video.video.info import (
    ASSUMED_RATE,
    SIZE_CHANGE,
    Diagnostics,
    Span,
    VideoInfo,
    check_size,
    too_large,
)
from reprocs_video.video.thinning import Thinning

_MAX_REORDERED = 4  # frames that may be stored after a frame that is shown later
_HEAD_PACKETS, _HEAD_BYTES = 16, 32 << 20  # read at once, to check the frame rate
_SEEK_ATTEMPTS = 3
_KNOWN_KEYFRAMES = 1000  # how far back a later span can start without a search from the start
_LEAD_IN_PACKETS = 1000  # searched for the first keyframe


class Bookmark(NamedTuple):
    anchor: Anchor
    number: int


class CodedSource:
    """A `Source` for one video track. Opening it decodes the first frame."""

    def __init__(self, source: ByteSource, fps: float | None) -> None:
        self.diagnostics, self.seekable = Diagnostics(), source.seekable
        self._source = source
        self._cursor: Cursor | None = None
        self._sampler: FileSampler | None = None
        self._buffer: PacketBuffer | None = None
        self._timed: Iterator[tuple[float, Decoded]] = iter(())
        self._span, self._time = Span(), 0.0
        self._thinning = Thinning(None, None)
        self._offset: float | None = None
        self._avi_delay: float | None = None
        self._entry: Coded | None = None
        self._span_anchor: Anchor | None = None
        self._passed: deque[Anchor] = deque(maxlen=_KNOWN_KEYFRAMES)
        try:
            # In this thread, Ctrl-C would be lost inside FFmpeg's calls back into Python.
            with self._explaining(), ThreadPoolExecutor(1, "opener") as pool:
                try:
                    pool.submit(self._open, fps).result()
                except BaseException:
                    self.interrupt()
                    raise
        except BaseException:
            self.close()
            raise

    def frames(self, span: Span, thinning: Thinning) -> Iterator[tuple[Frame, Bookmark]]:
        self._span, self._thinning = span, thinning
        with self._explaining():
            yield from self._frames(span)
        if self._timer.repaired:
            self.diagnostics.warn("timestamps repeat or jump back; those frames were timed evenly")

    def _frames(self, span: Span) -> Iterator[tuple[Frame, Bookmark]]:
        anchor = self._span_anchor = self._skip_towards(span.start)
        for time, (picture, coded) in self._timed:
            if span.is_over(time):
                break
            self._time = time
            if coded.is_key:
                anchor = Anchor.at(time, coded)
                self._passed.append(anchor)
            bookmark = Bookmark(anchor, coded.number)
            if span.is_ahead(time):
                self.release(bookmark)
            elif self._thinning.takes(time):
                yield self._convert(picture, time), bookmark
        else:
            self._check_end()

    def sample(self, bookmark: Bookmark, span: Span, count: int) -> Iterator[Frame]:
        converter = self._converter.copy()
        with self._explaining():
            for time, picture in self._sample(bookmark.anchor, span, count):
                yield converter(picture, time)

    def release(self, bookmark: Bookmark) -> None:
        if self._buffer is not None:
            self._buffer.release(bookmark.anchor.number, bookmark.number)

    def interrupt(self) -> None:
        self._source.interrupted = True

    def close(self) -> None:
        self._timed = iter(())  # these refer back to us, and hold the decoders' threads
        self._buffer = self._entry = None
        if self._sampler is not None:
            self._sampler.close()
        if self._cursor is not None:
            self._cursor.demuxer.close()
        self._cursor = self._sampler = None
        self._source.close()

    @property
    def _demuxer(self) -> Demuxer:
        assert self._cursor is not None
        return self._cursor.demuxer

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:
            raise ReprocsError(
                f"{self._source.name}: cannot be decoded ({error.strerror}); "
                "check that it plays elsewhere"
            ) from error

    def _open(self, fps: float | None) -> None:
        self._cursor = Cursor(Demuxer(self._source), 0.0)
        packets = self._demuxer.packets()
        head = self._read_head(packets)
        model = self._demuxer.stream.codec_context
        self._factory = DecoderFactory(model, head[0].packet)
        rate = float(model.framerate) if self._factory.has_fields else self._frame_rate(head, fps)
        self._step = self._cursor.step = 1 / rate
        packets = chain(iter(head), packets)
        if not self.seekable:
            self._buffer = PacketBuffer(packets, head[0].number)
            packets = self._buffer.starting_at(head[0].number)
        self._start_decoding(packets, FrameTimer(self._step))
        if (first := self._peek()) is None:
            raise self._no_frames()
        picture, coded = first[1]
        origin = coded.stamp or 0.0
        self._offset = -origin
        lead = (head[0].stamp or 0.0) - origin
        self._first = Anchor.at(0.0, coded) if coded.is_key else Anchor.at(lead, head[0])
        self._describe(picture, rate, origin)

    def _read_head(self, packets: Iterator[Coded]) -> list[Coded]:
        """Read the first packets, without any before the first keyframe."""
        head: list[Coded] = []
        size, key = 0, None
        for coded in packets:
            if key is None and coded.is_key:
                key = len(head)
            head.append(coded)
            size += coded.size
            enough = _LEAD_IN_PACKETS if key is None else key + _HEAD_PACKETS
            if len(head) >= enough or size > _HEAD_BYTES:
                break
        if not head:
            raise self._no_frames()
        if key:
            self.diagnostics.warn(
                f"the first {key} frames precede any keyframe and cannot be shown"
            )
        return head[key:]

    def _frame_rate(self, head: list[Coded], fps: float | None) -> float:
        stream = self._demuxer.stream
        declared = float(stream.guessed_rate or stream.average_rate or 0) or None
        stamps = sorted(coded.stamp for coded in head if coded.stamp is not None)
        if not stamps:
            rate = fps or declared or Settings.frame_rate
            if fps is None:
                self.diagnostics.warn(ASSUMED_RATE.format(rate))
            return rate
        if fps is not None:
            self.diagnostics.warn("--fps was not used, since this video has timestamps of its own")
        # Frames that are shown between the last few may not have been read yet.
        settled = stamps[:-_MAX_REORDERED] if len(head) >= _HEAD_PACKETS else stamps
        return true_rate(declared, settled) or Settings.frame_rate

    def _start_decoding(self, packets: Iterator[Coded], timer: FrameTimer[Decoded]) -> None:
        decoder = self._demuxer.stream.codec_context
        if decoder.is_open:
            decoder.flush_buffers()
        else:
            configure(decoder, fast=True)
        self._entry = next(packets, None)
        packets = chain([self._entry] if self._entry else [], packets)
        packets = checked_packets(packets, self._demuxer, self._step, self._note_fault)
        decoded = Decoding(decoder, self._factory, self._note_fault).frames(self._marked(packets))
        self._timer = timer
        self._timed = timer.times(self._stamped(decoded))

    def _marked(self, packets: Iterator[Coded]) -> Iterator[Coded]:
        """Mark the spare packets, for as long as their timestamps tell their frames' times."""
        order = -math.inf
        for coded in packets:
            is_timed = not (self._timer.repaired or (coded.is_counted and self._factory.reorders))
            if coded.order is not None:
                order = coded.order if coded.order > order else math.inf  # the clock went back
            if (
                is_timed
                and order < math.inf
                and coded.stamp is not None
                and self._offset is not None
            ):
                time = coded.stamp + self._offset
                coded.is_spare = time in self._span and self._thinning.is_spare(time)
            yield coded

    def _stamped(self, decoded: Iterator[Decoded]) -> Iterator[tuple[float | None, Decoded]]:
        # An AVI counts packets, so the nth frame shown takes the time of the nth packet read.
        tick = self._demuxer.tick
        for picture, coded in decoded:
            stamp = coded.stamp
            if coded.is_counted and picture.dts is None:
                stamp = None
            elif coded.is_counted and picture.dts is not None and stamp is not None:
                if self._avi_delay is None:
                    self._avi_delay = picture.dts * tick - stamp
                stamp = picture.dts * tick - self._avi_delay
            yield stamp, (picture, coded)

    def _peek(self) -> tuple[float, Decoded] | None:
        first = next(self._timed, None)
        if first is not None:
            self._timed = chain(iter([first]), self._timed)
        return first

    def _no_frames(self) -> ReprocsError:
        name = self._source.name
        if self._is_too_large():
            return too_large(name)
        if ends_early(self._demuxer, step=0.0):
            return ReprocsError(f"{name}: cut short before its first frame; copy it again in full")
        return ReprocsError(f"{name}: no frame can be decoded; check that it plays elsewhere")

    def _is_too_large(self) -> bool:
        """FFmpeg gives such a picture no size, and calls its packet an invalid argument."""
        if self._entry is None or self._demuxer.stream.codec_context.width:
            return False
        try:
            self._factory(fast=False).decode(self._entry.packet)
        except av.FFmpegError as error:
            return error.errno == errno.EINVAL
        return False

    def _describe(self, picture: av.VideoFrame, rate: float, origin: float) -> None:
        container, stream = self._demuxer.container, self._demuxer.stream
        self._converter = Converter(picture, stream.sample_aspect_ratio)
        check_size(self._source.name, *self._converter.size)
        is_unfinished_avi = self._demuxer.format == "avi" and not declared_size(self._source.head)
        has_length = self._demuxer.has_stamps and not is_unfinished_avi
        duration = declared_duration(container, stream) if has_length else None
        if self.seekable:
            self._sampler = FileSampler(self._source, self._factory, self._step, duration)
        if self._converter.bit_depth > 8:
            self._fit_depth(picture)
        if self._converter.is_hdr:
            self.diagnostics.warn(
                "HDR is not tone-mapped, so the outputs look paler than the input"
            )
        exact = self._demuxer.format == "mov" and stream.frames
        self.info = VideoInfo(
            name=self._source.name,
            path=self._source.path,
            width=self._converter.size[0],
            height=self._converter.size[1],
            frame_rate=rate,
            duration=duration,
            expected_frames=exact or (max(1, round(duration * rate)) if duration else None),
            bit_depth=self._converter.bit_depth,
            matrix=self._converter.matrix,
            has_audio=bool(container.streams.audio),
            origin=origin,
            start_clock=start_clock(container, stream),
        )

    def _fit_depth(self, first: av.VideoFrame) -> None:
        span = Span() if self.seekable else Span(0, Settings.lookahead)
        samples = (picture for _, picture in self._sample(self._first, span, DEPTH_SAMPLES))
        stretch = self._converter.fit_depth(first, samples)
        self.diagnostics.warn(depth_warning(self._converter.bit_depth, stretch))

    def _sample(self, anchor: Anchor, span: Span, count: int) -> Iterator[Sample]:
        if self._sampler is not None:
            return self._sampler.sample(anchor, span, count)
        assert self._buffer is not None
        return self._buffer.sample(anchor, span, count, self._factory, self._step)

    def _skip_towards(self, start: float) -> Anchor:
        """Jump to the last keyframe before `start`, unless frames must be counted to time them."""
        must_count = self._first.stamp is None and self._factory.reorders
        is_untouched = self._span_anchor is None
        if (
            self._cursor is None
            or not self.seekable
            or (is_untouched and (must_count or not start))
        ):
            return self._first
        target = start
        for _ in range(_SEEK_ATTEMPTS):
            anchor = self._known_before(target)
            if not must_count:
                anchor = self._cursor.keyframe_before(target, anchor)
            self._resume_at(anchor, self._cursor.packets(anchor))
            # With gradual refresh, pictures begin only some way after a keyframe.
            first = self._peek()
            if first and (first[1][1].is_key or (anchor.stamp is not None and first[0] <= start)):
                return anchor
            target = anchor.time - self._step
        self._resume_at(self._first, self._cursor.packets(self._first))
        return self._first

    def _known_before(self, time: float) -> Anchor:
        """The latest keyframe, of those met in earlier spans, from which to look for `time`."""
        met = (anchor for anchor in (self._span_anchor, *self._passed) if anchor)
        return max((a for a in met if a.time <= time), key=lambda a: a.time, default=self._first)

    def _resume_at(self, anchor: Anchor, packets: Iterator[Coded]) -> None:
        self._time, self._offset = anchor.time, anchor.time - (anchor.stamp or 0.0)
        # Frames that are shown before the keyframe may follow it in the file.
        lead = 0 if anchor.stamp is None else _HEAD_PACKETS * self._step
        self._start_decoding(packets, FrameTimer(self._step, self._offset, anchor.time - lead))

    def _convert(self, picture: av.VideoFrame, time: float) -> Frame:
        if (picture.width, picture.height) != self._converter.stored_size:
            self.diagnostics.warn(SIZE_CHANGE)
        return self._converter(picture, time)

    def _note_fault(self, coded: Coded, cause: str) -> None:
        time = self._time
        if coded.stamp is not None and self._offset is not None and not self._timer.repaired:
            time = max(0.0, coded.stamp + self._offset)
        if not self._span.is_over(time) and not self._needs_unread_frames(coded):
            self.diagnostics.fault(time, cause)

    def _needs_unread_frames(self, coded: Coded) -> bool:
        """Whether it is shown before the keyframe that we sought, and so is no sign of damage."""
        entry = self._entry
        if entry is None or entry.stamp is None or coded.stamp is None:
            return False
        return coded.stamp < entry.stamp and coded.number < entry.number + _HEAD_PACKETS

    def _check_end(self) -> None:
        if not self._source.interrupted and ends_early(self._demuxer, self._step):
            whole = self.info.duration
            of_whole = f" of {whole:.2f} s" if whole and whole > self._time + 3 * self._step else ""
            self.diagnostics.cut(f"after {self._time:.2f} s{of_whole}")
