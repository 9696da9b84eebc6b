"""Decode a track from a keyframe on, time its pictures, and note when damage occurs."""

import math
from collections.abc import Iterator
from itertools import chain

from reprocs_video.video.coded.decoding import Codec, Decoded, Decoder, configure
from reprocs_video.video.coded.demuxer import Demuxer, Keyframe, Packet
from reprocs_video.video.coded.integrity import report_lost_packets
from reprocs_video.video.coded.timestamps import FrameTimer
from reprocs_video.video.info import Diagnostics, Span
from reprocs_video.video.thinning import Thinning

_MAX_LEADING = 16  # pictures that are stored after a keyframe, but shown before it


class Playhead:
    """The place in a track that decoding has reached. Iterate over it after `start`."""

    def __init__(
        self, demuxer: Demuxer, codec: Codec, frame_duration: float, diagnostics: Diagnostics
    ) -> None:
        self.span, self.thinning = Span(), Thinning(None, None)
        """The pictures that are wanted. Others may be left out, and later damage is not noted."""
        self.time = 0.0
        """Of the latest picture that was not past `span`."""
        self.first_packet: Packet | None = None
        self.timer: FrameTimer[Decoded] = FrameTimer(frame_duration)
        self._demuxer, self._codec, self._frame_duration = demuxer, codec, frame_duration
        self._diagnostics = diagnostics
        self._pictures: Iterator[tuple[float, Decoded]] = iter(())
        self._avi_delay: float | None = None

    def start(self, packets: Iterator[Packet]) -> tuple[float, Decoded] | None:
        """Begin to decode `packets`. Return the first picture, which iteration gives as well."""
        context = self._demuxer.stream.codec_context
        if not context.is_open:
            configure(context, threaded=True)
        self.first_packet = next(packets, None)
        packets = chain([self.first_packet] if self.first_packet else [], packets)
        packets = report_lost_packets(packets, self._demuxer, self._frame_duration, self._on_fault)
        decoded = Decoder(context, self._codec, self._on_fault).pictures(self._marked(packets))
        timed = self.timer.times(self._with_timestamps(decoded))
        first = next(timed, None)
        self._pictures = chain(iter([first] if first else []), timed)
        return first

    def jump_to(self, keyframe: Keyframe) -> tuple[float, Decoded] | None:
        """Seek, and `start` from there."""
        lead = 0 if keyframe.pts is None else _MAX_LEADING * self._frame_duration
        self.time = keyframe.time
        self.timer = FrameTimer(self._frame_duration, keyframe.offset, keyframe.time - lead)
        return self.start(self._demuxer.packets_from(keyframe))

    def __iter__(self) -> Iterator[tuple[float, Decoded]]:
        for time, decoded in self._pictures:
            if not self.span.is_over(time):
                self.time = time
            yield time, decoded

    def close(self) -> None:
        """Free the decoder's threads now: the generators that hold them refer back to us."""
        self._pictures, self.first_packet = iter(()), None
        self.timer = FrameTimer(self._frame_duration)

    def _marked(self, packets: Iterator[Packet]) -> Iterator[Packet]:
        """Mark the packets that thinning will refuse, for as long as their times are sure."""
        last_dts, clock_went_back = -math.inf, False
        for packet in packets:
            if packet.dts is not None:
                clock_went_back |= packet.dts <= last_dts
                last_dts = packet.dts
            is_unsure = clock_went_back or (packet.is_counted and self._codec.has_b_frames)
            if not is_unsure and (time := self.timer.predict(packet.pts)) is not None:
                packet.is_unwanted = time in self.span and self.thinning.will_refuse(time)
            yield packet

    def _with_timestamps(
        self, decoded: Iterator[Decoded]
    ) -> Iterator[tuple[float | None, Decoded]]:
        """An AVI only counts packets, so its nth picture shown takes the nth packet's timestamp."""
        for picture, packet in decoded:
            pts = packet.pts
            if packet.is_counted and picture.dts is None:
                pts = None
            elif packet.is_counted and picture.dts is not None and pts is not None:
                dts = picture.dts * self._demuxer.time_base
                if self._avi_delay is None:
                    self._avi_delay = dts - pts
                pts = dts - self._avi_delay
            yield pts, (picture, packet)

    def _on_fault(self, packet: Packet, cause: str) -> None:
        predicted = self.timer.predict(packet.pts)
        time = self.time if predicted is None else max(0.0, predicted)
        if not self.span.is_over(time) and not self._is_leading(packet):
            self._diagnostics.fault(time, cause)

    def _is_leading(self, packet: Packet) -> bool:
        """Whether it is shown before our first keyframe, and so needs packets that we skipped."""
        first = self.first_packet
        if first is None or first.pts is None or packet.pts is None:
            return False
        return packet.pts < first.pts and packet.number < first.number + _MAX_LEADING
