"""Decode every readable picture, and notice those that are not."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

import av
from av.video.codeccontext import VideoCodecContext

from reprocs_video.threads import count_cores
from reprocs_video.video.coded.demuxer import Packet
from reprocs_video.video.info import MAX_PIXELS

_MAX_THREADS = 4
_THREAD_PIXELS = 64 << 20  # for all threads together; each holds pictures of its own
_COPIED = ("width", "height", "extradata", "pix_fmt", "codec_tag", "bits_per_coded_sample")
_COPIED_COLOUR = ("color_range", "colorspace", "color_trc")
_MAX_FIELD_FRAMES = 0.75  # a packet that lasts less of a frame holds one field
_MAX_REPLAY_BYTES, _MIN_REPLAY_PACKETS = 64 << 20, 8
_MAX_PENDING = 64  # more than any decoder holds back; older packets gave no picture
_H264_HEADER_UNITS, _MAX_HEADER_BYTES = (6, 7, 8, 9), 128  # SEI, SPS, PPS and delimiter
# Not HEVC: a higher temporal layer may be predicted from its "non-reference" pictures.
_CODECS_THAT_SKIP_SAFELY = ("h264", "mpeg1video", "mpeg2video")

Decoded = tuple[av.VideoFrame, Packet]
OnFault = Callable[[Packet, str], None]
"""Is given the packet at which damage was found, and the cause."""


def configure(context: VideoCodecContext, *, threaded: bool) -> VideoCodecContext:
    """A threaded decoder raises at any error. One with a single thread conceals what it can."""
    affordable = _THREAD_PIXELS // max(1, context.width * context.height)
    context.thread_count = max(1, min(count_cores(), _MAX_THREADS, affordable)) if threaded else 1
    context.thread_type = "AUTO"
    context.options = {"max_pixels": str(MAX_PIXELS), "err_detect": "explode" if threaded else "0"}
    return context


class Codec:
    """How a track is coded. It opens further decoding contexts, for use in any thread."""

    def __init__(self, model: VideoCodecContext, first: av.Packet) -> None:
        self._codec = model.codec
        self._parameters = {}
        for name in _COPIED + _COPIED_COLOUR:
            with suppress(UnicodeDecodeError):  # a tag that is not text
                self._parameters[name] = getattr(model, name)
        # A palette travels with the first packet alone.
        self._palette_packet = first if first.has_sidedata("palette") else None
        frames = (first.duration or 0) * first.time_base * (model.framerate or 0)
        is_interlaced_h264 = model.name == "h264" and model.field_order > 1
        self.has_fields = is_interlaced_h264 and 0 < frames < _MAX_FIELD_FRAMES
        """Whether each picture comes as two packets."""
        self.has_b_frames = bool(model.has_b_frames)
        self.can_skip = model.name in _CODECS_THAT_SKIP_SAFELY and not self.has_fields
        """Whether non-reference pictures can be skipped without harm to the others."""

    def open(self, *, threaded: bool) -> VideoCodecContext:
        context = av.CodecContext.create(self._codec, "r")
        assert isinstance(context, VideoCodecContext)
        for name, value in self._parameters.items():
            if value is not None:
                setattr(context, name, value)
        configure(context, threaded=threaded).open()
        if self._palette_packet is not None:
            with suppress(av.FFmpegError):
                context.decode(self._palette_packet)
                context.decode(None)
            context.flush_buffers()
        return context


class Decoder:
    """Decodes with threads until the first error, then again from a keyframe with one thread.

    Threads report errors late, conceal them differently from run to run, and lose the pictures
    that they hold when the last packet is bad. Give the `codec` only with a threaded `context`:
    without it, nothing is decoded twice.
    """

    def __init__(
        self,
        context: VideoCodecContext,
        codec: Codec | None = None,
        on_fault: OnFault = lambda packet, cause: None,
    ) -> None:
        self._context, self._fallback, self._on_fault = context, codec, on_fault
        self._can_skip = codec is not None and codec.can_skip
        self._pending: dict[int, Packet] = {}  # those whose pictures have not come out, by number
        self._replay: deque[Packet] = deque()  # those since the last keyframe that came out
        self._replay_bytes = 0

    def pictures(self, packets: Iterable[Packet]) -> Iterator[Decoded]:
        """Decode from a keyframe on. Each call starts afresh."""
        self._context.flush_buffers()
        self._pending, self._replay, self._replay_bytes = {}, deque(), 0
        packet = None
        for packet in packets:
            if not (packet.is_unwanted and self._context.codec.intra_only):
                self._remember(packet)
                yield from self._decode(packet, packet)
        if packet is not None:
            yield from self._decode(None, packet)
            # PyAV hides an error that follows good pictures, and drops the pictures after it.
            last_few = (self._pending.get(packet.number - back) for back in range(_MAX_THREADS))
            if any(lost and not lost.is_unwanted for lost in last_few) and self._can_replay():
                yield from self._decode_again(packet, drain=True)

    def _send(self, packet: Packet | None) -> list[av.VideoFrame]:
        """None drains the decoder."""
        if packet and self._can_skip:
            self._context.skip_frame = "NONREF" if packet.is_unwanted else "DEFAULT"
        return self._context.decode(packet.raw if packet else None)

    def _decode(self, packet: Packet | None, latest: Packet) -> Iterator[Decoded]:
        try:
            pictures = self._send(packet)
        except av.FFmpegError:
            if self._can_replay():
                yield from self._decode_again(latest, drain=packet is None)
            else:
                self._note_failure(latest)
            return
        for picture in pictures:
            yield self._with_packet(picture, latest)

    def _decode_again(self, latest: Packet, drain: bool) -> Iterator[Decoded]:
        """Change to a single thread for good, and yield the pictures that were still pending."""
        assert self._fallback is not None
        self._context, self._fallback = self._fallback.open(threaded=False), None
        replay, self._replay = self._replay, deque()
        for packet in [*replay, *[None] * drain]:
            try:
                pictures = self._send(packet)
            except av.FFmpegError:
                if packet is None or packet.number in self._pending:
                    self._note_failure(packet or latest)
                continue
            yield from (self._with_packet(p, latest) for p in pictures if p.pts in self._pending)

    def _with_packet(self, picture: av.VideoFrame, latest: Packet) -> Decoded:
        packet = latest if picture.pts is None else self._pending.pop(picture.pts, latest)
        if picture.is_corrupt:
            self._on_fault(packet, "part of a frame is missing")
        while packet.is_key and self._replay and self._replay[0].number < packet.number:
            self._forget_oldest()
        return picture, packet

    def _note_failure(self, packet: Packet) -> None:
        if self._context.name != "h264" or not _holds_only_headers(packet.raw):
            self._on_fault(packet, "a frame cannot be decoded")

    def _remember(self, packet: Packet) -> None:
        self._pending[packet.number] = packet
        self._pending.pop(packet.number - _MAX_PENDING, None)
        if self._fallback is None:
            return
        self._replay.append(packet)
        self._replay_bytes += packet.raw.size
        while self._replay_bytes > _MAX_REPLAY_BYTES and len(self._replay) > _MIN_REPLAY_PACKETS:
            self._forget_oldest()

    def _forget_oldest(self) -> None:
        self._replay_bytes -= self._replay.popleft().raw.size

    def _can_replay(self) -> bool:
        return bool(self._replay) and (self._replay[0].is_key or self._replay[0].number == 0)


def _holds_only_headers(raw: av.Packet) -> bool:
    """Some recorders give H.264's headers a packet of their own, which the decoder refuses."""
    # The unit's type is the low five bits of the byte after the start code or length.
    return 4 < raw.size < _MAX_HEADER_BYTES and bytes(raw)[4] & 0x1F in _H264_HEADER_UNITS
