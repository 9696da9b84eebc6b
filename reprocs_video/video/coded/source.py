"""Read what FFmpeg can decode, from a file or a pipe."""

import errno
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from itertools import chain
from typing import NamedTuple

import av

from reprocs_video.depth import DEPTH_SAMPLES, depth_warning
from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Frame
from reprocs_video.settings import Settings
from reprocs_video.video.coded.buffering import PacketBuffer
from reprocs_video.video.coded.container import ByteSource
from reprocs_video.video.coded.decoding import Codec
from reprocs_video.video.coded.demuxer import Demuxer, Keyframe, Packet
from reprocs_video.video.coded.integrity import declared_size, ends_early
from reprocs_video.video.coded.playhead import Playhead
from reprocs_video.video.coded.sampling import FileSampler
from reprocs_video.video.coded.timestamps import true_rate
from reprocs_video.video.convert import Converter
from reprocs_video.video.info import Diagnostics, Span, VideoInfo, check_size, too_large
from reprocs_video.video.thinning import Thinning

_HEAD_PACKETS, _HEAD_BYTES = 16, 32 << 20  # read at once, to check the frame rate
_UNSETTLED_PACKETS = 4  # the head's last; frames that are shown between them may be still unread
_LEAD_IN_PACKETS = 1000  # searched for the first keyframe
_SEEK_ATTEMPTS = 3
_KNOWN_KEYFRAMES = 1000  # how far back a later span can start without a search from the start
_NOTABLE_LOSS = 3  # frames; a cut that loses more is reported with the whole length


class Bookmark(NamedTuple):
    """A frame's packet, and the keyframe before it."""

    number: int
    keyframe: Keyframe


def open_coded(source: ByteSource, fps: float | None) -> "CodedSource":
    """Open it in another thread: in this one, Ctrl-C would be lost in FFmpeg's calls to Python."""
    resources = ExitStack()
    resources.callback(source.close)
    with _explaining_errors(source.name), ThreadPoolExecutor(1, "opener") as pool:
        try:
            return pool.submit(CodedSource, source, fps, resources).result()
        except BaseException:
            source.interrupted = True
            pool.shutdown()
            resources.close()
            raise


class CodedSource:
    """A `Source` for one video track. It decodes the first frame at once."""

    def __init__(self, source: ByteSource, fps: float | None, resources: ExitStack) -> None:
        """All that it opens is added to `resources`, which `close` closes."""
        self.diagnostics, self.seekable = Diagnostics(), source.seekable
        self._source, self._resources = source, resources
        self._demuxer = demuxer = resources.enter_context(closing(Demuxer(source)))
        packets = demuxer.packets()
        head = self._read_head(packets)
        packets = chain(iter(head), packets)
        self._codec = codec = Codec(demuxer.stream.codec_context, head[0].raw)
        rate = self._frame_rate(head, fps)
        self._frame_duration = 1 / rate

        self._sampler: FileSampler | PacketBuffer
        if self.seekable:
            self._sampler = FileSampler(source, codec, self._frame_duration, self._duration())
        else:
            self._sampler = PacketBuffer(packets, head[0].number, codec, self._frame_duration)
            packets = self._sampler.starting_at(head[0].number)
        resources.callback(self._sampler.close)
        self._playhead = Playhead(demuxer, codec, self._frame_duration, self.diagnostics)
        resources.callback(self._playhead.close)

        if (first := self._playhead.start(packets)) is None:
            raise too_large(source.name) if self._is_too_large() else self._no_frames()
        _, (picture, packet) = first
        origin = packet.pts or 0.0
        key = packet if packet.is_key else head[0]
        self._first_keyframe = Keyframe.at((key.pts or 0.0) - origin, key)
        self._span_keyframe: Keyframe | None = None  # where the last span's decoding began
        self._passed_keyframes: deque[Keyframe] = deque(maxlen=_KNOWN_KEYFRAMES)
        self._converter = self._converter_for(picture)
        self.info = self._describe(rate, origin)

    def frames(self, span: Span, thinning: Thinning) -> Iterator[tuple[Frame, Bookmark]]:
        self._playhead.span, self._playhead.thinning = span, thinning
        with _explaining_errors(self._source.name):
            keyframe = self._span_keyframe = self._skip_towards(span.start)
            for time, (picture, packet) in self._playhead:
                if span.is_over(time):
                    break
                if packet.is_key:
                    keyframe = Keyframe.at(time, packet)
                    self._passed_keyframes.append(keyframe)
                bookmark = Bookmark(packet.number, keyframe)
                if span.is_ahead(time):
                    self.release(bookmark)
                elif thinning.takes(time):
                    if (picture.width, picture.height) != self._converter.stored_size:
                        self.diagnostics.note_size_change()
                    yield self._converter(picture, time), bookmark
            else:
                self._check_end()
        if self._playhead.timer.repaired:
            self.diagnostics.warn("timestamps repeat or jump back; those frames were timed evenly")

    def sample(self, bookmark: Bookmark, span: Span, count: int) -> Iterator[Frame]:
        converter = self._converter.copy()
        with _explaining_errors(self._source.name):
            for time, picture in self._sampler.sample(bookmark.keyframe, span, count):
                yield converter(picture, time)

    def release(self, bookmark: Bookmark) -> None:
        if isinstance(self._sampler, PacketBuffer):
            self._sampler.release(bookmark.keyframe.number, bookmark.number)

    def interrupt(self) -> None:
        self._source.interrupted = True

    def close(self) -> None:
        self._resources.close()

    def _read_head(self, packets: Iterator[Packet]) -> list[Packet]:
        """Read the first packets, and drop any before the first keyframe."""
        head: list[Packet] = []
        size, key = 0, None
        for packet in packets:
            if key is None and packet.is_key:
                key = len(head)
            head.append(packet)
            size += packet.raw.size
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

    def _frame_rate(self, head: list[Packet], fps: float | None) -> float:
        stream = self._demuxer.stream
        if self._codec.has_fields:
            return float(stream.codec_context.framerate)
        declared = float(stream.guessed_rate or stream.average_rate or 0) or None
        timestamps = sorted(packet.pts for packet in head if packet.pts is not None)
        if not timestamps:
            rate = fps or declared or Settings.frame_rate
            if fps is None:
                self.diagnostics.note_assumed_rate(rate)
            return rate
        if fps is not None:
            self.diagnostics.warn("--fps was not used, since this video has timestamps of its own")
        settled = timestamps[:-_UNSETTLED_PACKETS] if len(head) >= _HEAD_PACKETS else timestamps
        return true_rate(declared, settled) or Settings.frame_rate

    def _duration(self) -> float | None:
        demuxer = self._demuxer
        is_unfinished_avi = demuxer.format == "avi" and not declared_size(self._source.head)
        has_length = demuxer.has_timestamps and not is_unfinished_avi
        return demuxer.declared_duration() if has_length else None

    def _no_frames(self) -> ReprocsError:
        name = self._source.name
        if ends_early(self._demuxer, frame_duration=0.0):
            return ReprocsError(f"{name}: cut short before its first frame; copy it again in full")
        return ReprocsError(f"{name}: no frame can be decoded; check that it plays elsewhere")

    def _is_too_large(self) -> bool:
        """FFmpeg gives a picture past our limit no size, and calls its packet invalid."""
        packet = self._playhead.first_packet
        if packet is None or self._demuxer.stream.codec_context.width:
            return False
        try:
            self._codec.open(threaded=False).decode(packet.raw)
        except av.FFmpegError as error:
            return error.errno == errno.EINVAL
        return False

    def _converter_for(self, first: av.VideoFrame) -> Converter:
        converter = Converter(first, self._demuxer.stream.sample_aspect_ratio)
        check_size(self._source.name, *converter.size)
        if converter.bit_depth > 8:
            span = Span() if self.seekable else Span(0, Settings.lookahead)
            samples = self._sampler.sample(self._first_keyframe, span, DEPTH_SAMPLES)
            stretch = converter.fit_depth(first, (picture for _, picture in samples))
            self.diagnostics.warn(depth_warning(converter.bit_depth, stretch))
        if converter.is_hdr:
            self.diagnostics.warn(
                "HDR is not tone-mapped, so the outputs look paler than the input"
            )
        return converter

    def _describe(self, rate: float, origin: float) -> VideoInfo:
        demuxer, duration = self._demuxer, self._duration()
        listed_frames = demuxer.format == "mov" and demuxer.stream.frames
        return VideoInfo(
            name=self._source.name,
            path=self._source.path,
            width=self._converter.size[0],
            height=self._converter.size[1],
            frame_rate=rate,
            duration=duration,
            expected_frames=listed_frames or (max(1, round(duration * rate)) if duration else None),
            bit_depth=self._converter.bit_depth,
            matrix=self._converter.matrix,
            has_audio=bool(demuxer.container.streams.audio),
            origin=origin,
            start_clock=demuxer.start_clock(),
        )

    def _skip_towards(self, start: float) -> Keyframe:
        """Move the playhead to a keyframe before `start`, and return that keyframe."""
        # Reordered frames with no timestamps can be timed only by decoding and counting them.
        must_count = self._first_keyframe.pts is None and self._codec.has_b_frames
        is_first_span = self._span_keyframe is None
        if not self.seekable or (is_first_span and (must_count or not start)):
            return self._first_keyframe
        target = start
        for _ in range(_SEEK_ATTEMPTS):
            keyframe = self._known_keyframe_before(target)
            if not must_count:
                keyframe = self._demuxer.keyframe_before(target, keyframe, self._frame_duration)
            if first := self._playhead.jump_to(keyframe):
                # With gradual refresh, pictures begin only some way after a keyframe.
                time, (_, packet) = first
                if packet.is_key or (keyframe.pts is not None and time <= start):
                    return keyframe
            target = keyframe.time - self._frame_duration
        self._playhead.jump_to(self._first_keyframe)
        return self._first_keyframe

    def _known_keyframe_before(self, time: float) -> Keyframe:
        known = (self._span_keyframe, *self._passed_keyframes)
        earlier = (keyframe for keyframe in known if keyframe and keyframe.time <= time)
        return max(earlier, key=lambda keyframe: keyframe.time, default=self._first_keyframe)

    def _check_end(self) -> None:
        if not self._source.interrupted and ends_early(self._demuxer, self._frame_duration):
            reached, whole = self._playhead.time, self.info.duration or 0.0
            is_notable = whole > reached + _NOTABLE_LOSS * self._frame_duration
            of_whole = f" of {whole:.2f} s" if is_notable else ""
            self.diagnostics.cut(f"after {reached:.2f} s{of_whole}")


@contextmanager
def _explaining_errors(name: str) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise ReprocsError(
            f"{name}: cannot be decoded ({error.strerror}); check that it plays elsewhere"
        ) from error
