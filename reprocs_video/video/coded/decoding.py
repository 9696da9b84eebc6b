"""Decode every readable frame, and notice those that are not."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator

import av
from av.video.codeccontext import VideoCodecContext

from reprocs_video.video.coded.decoders import DecoderFactory
from reprocs_video.video.coded.packets import Coded

_REPLAY_BYTES = 64 << 20
_MAX_PENDING = 64  # more than any decoder holds back; older packets gave no picture
_H264_HEADERS = (6, 7, 8, 9)  # the types of unit that hold no picture
# Not HEVC: with temporal layers, FFmpeg would skip pictures that others are predicted from.
_SAFE_SKIPPERS = ("h264", "mpeg1video", "mpeg2video")

Decoded = tuple[av.VideoFrame, Coded]


class Decoding:
    """Decodes with threads until the first error, then again from a keyframe with one thread.

    Threads report errors late, conceal them differently from run to run, and lose the frames
    that they hold when the last packet is bad. Without a factory, it never goes back.
    """

    def __init__(
        self,
        decoder: VideoCodecContext,
        factory: DecoderFactory | None,
        on_fault: Callable[[Coded, str], None],
    ) -> None:
        self._decoder, self._factory, self._on_fault = decoder, factory, on_fault
        self._fast = factory is not None
        self._skips_frames = (
            bool(factory and not factory.has_fields) and decoder.name in _SAFE_SKIPPERS
        )
        self._pending: dict[int, Coded] = {}
        self._replay: deque[Coded] = deque()
        self._replay_bytes = 0

    def frames(self, packets: Iterable[Coded]) -> Iterator[Decoded]:
        coded = None
        for coded in packets:
            if coded.is_spare and self._decoder.codec.intra_only:
                continue
            if self._skips_frames:
                self._decoder.skip_frame = "NONREF" if coded.is_spare else "DEFAULT"
            self._remember(coded)
            yield from self._decode(coded, coded.packet)
        if coded is not None:
            yield from self._decode(coded, None)
            # PyAV hides an error that follows good frames, and drops the frames after it.
            if self._fast and any(map(self._is_owed, range(coded.number - 3, coded.number + 1))):
                yield from self._start_again(coded, at_end=True)

    def _is_owed(self, number: int | None) -> bool:
        """Whether this packet's frame is wanted, and has not been given yet."""
        return number in self._pending and not self._pending[number].is_spare

    def _decode(self, coded: Coded, packet: av.Packet | None) -> Iterator[Decoded]:
        try:
            frames = self._decoder.decode(packet)
        except av.FFmpegError:
            if self._fast and self._can_start_again():
                yield from self._start_again(coded, at_end=packet is None)
            else:
                self._note_failure(coded)
            return
        for frame in frames:
            yield self._with_packet(frame, coded)

    def _with_packet(self, frame: av.VideoFrame, latest: Coded) -> Decoded:
        coded = latest if frame.pts is None else self._pending.pop(frame.pts, latest)
        if frame.is_corrupt:
            self._on_fault(coded, "part of a frame is missing")
        if coded.is_key:
            self._forget_before(coded.number)
        return frame, coded

    def _note_failure(self, coded: Coded) -> None:
        if self._decoder.name != "h264" or not _holds_only_headers(coded):
            self._on_fault(coded, "a frame cannot be decoded")

    def _remember(self, coded: Coded) -> None:
        self._pending[coded.number] = coded
        self._pending.pop(coded.number - _MAX_PENDING, None)
        if self._fast:
            self._replay.append(coded)
            self._replay_bytes += coded.size
            while self._replay_bytes > _REPLAY_BYTES and len(self._replay) > 8:
                self._replay_bytes -= self._replay.popleft().size

    def _forget_before(self, number: int) -> None:
        while self._replay and self._replay[0].number < number:
            self._replay_bytes -= self._replay.popleft().size

    def _can_start_again(self) -> bool:
        return bool(self._replay) and (self._replay[0].is_key or self._replay[0].number == 0)

    def _start_again(self, latest: Coded, at_end: bool) -> Iterator[Decoded]:
        if not (self._factory and self._can_start_again()):
            return
        replay, self._replay = self._replay, deque()
        self._decoder, self._fast = self._factory(fast=False), False
        for coded in [*replay, *[None] * at_end]:
            try:
                frames = self._decoder.decode(coded.packet if coded else None)
            except av.FFmpegError:
                if coded is None or coded.number in self._pending:
                    self._note_failure(coded or latest)
                continue
            yield from (self._with_packet(new, latest) for new in frames if self._is_owed(new.pts))


def _holds_only_headers(coded: Coded) -> bool:
    """Some recorders give H.264's headers a packet of their own, which the decoder refuses."""
    return 4 < coded.size < 128 and bytes(coded.packet)[4] & 0x1F in _H264_HEADERS
