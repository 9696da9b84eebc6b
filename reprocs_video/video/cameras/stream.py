"""Decode compressed video as it arrives, and drop the pictures that are damaged or late."""

import errno
import math
import time
from collections.abc import Iterator
from threading import Event

import av

from reprocs_video.errors import ReprocsError
from reprocs_video.video.cameras.capture import LEAP_SECONDS, STALE_SECONDS, Capture
from reprocs_video.video.cameras.receiver import Backlog, Pacer, Receiver, ReplayFilter
from reprocs_video.video.coded.container import PipeBytes
from reprocs_video.video.coded.decoding import Decoder, configure
from reprocs_video.video.coded.demuxer import Demuxer, Packet
from reprocs_video.video.convert import Converter
from reprocs_video.video.opening import name_of, open_descriptor
from reprocs_video.video.thinning import Thinning

QUICK_START = {"fpsprobesize": "0", "analyzeduration": "500000"}
_LAUNCH_SECONDS = 3.0  # an allowance for the time before our first line ran
_MIN_CLOCK_RATE = 1000  # a declared rate this high counts a clock's ticks, and not frames


class LiveStream:
    """Decodes one connection after another, into frames of the first one's size."""

    _failure: type[ReprocsError] = ReprocsError

    def __init__(self, name: str, identity: str | None, max_rate: float | None) -> None:
        self.name, self.identity, self._max_rate = name, identity, max_rate
        self.damage: str | None = None
        self.frame_rate: float | None = None
        self._converter: Converter | None = None
        self._replays = ReplayFilter()

    def _play(self, demuxer: Demuxer, pacer: Pacer | None, stop: Event) -> Iterator[Capture]:
        """Yield one connection's frames, and then raise whatever broke the connection."""
        # FFmpeg makes up timestamps for MJPEG, Y4M and bare codecs, whatever their pace.
        is_timed = demuxer.has_timestamps and not demuxer.format.endswith("pipe")
        declared = float(demuxer.stream.codec_context.framerate or demuxer.stream.average_rate or 0)
        rate = declared if is_timed and 0 < declared < _MIN_CLOCK_RATE else None
        thinning = Thinning(rate, self._max_rate)
        self.frame_rate = thinning.rate or self.frame_rate
        aspect_ratio = demuxer.stream.sample_aspect_ratio
        keeps_stamps = is_timed and demuxer.format != "rtsp"
        packets = self._replays.new_packets(_packets_until_stall(demuxer), keeps_stamps)
        receiver = Receiver(demuxer, packets, pacer if is_timed else None, thinning.interval)
        decoder = _LiveDecoder(demuxer, is_timed, thinning)
        receiver.start()
        try:
            for picture, stamp, lost in decoder.pictures(receiver.backlog, stop):
                receiver.note_picture()
                self._converter = self._converter or Converter(picture, aspect_ratio)
                yield Capture(self._converter(picture, 0.0), stamp, decoder.arrived, lost)
        finally:
            receiver.stop.set()
        if receiver.gave_up:
            raise self._failure(f"{self.name}: no picture can be decoded; choose H.264 or MJPEG")
        if receiver.error and not stop.is_set():
            raise receiver.error


class Pipe(LiveStream):
    """A pipe that carries a live camera, or a recording as fast as it can be read."""

    def __init__(self, path: str, max_rate: float | None) -> None:
        super().__init__(name_of(path), None, max_rate)
        self._path = path
        self._launched = time.monotonic() - _LAUNCH_SECONDS

    def captures(self, stop: Event) -> Iterator[Capture]:
        demuxer = Demuxer(PipeBytes(self.name, open_descriptor(self._path), **QUICK_START))
        pacer = Pacer(head_start=time.monotonic() - self._launched)
        try:
            yield from self._play(demuxer, pacer, stop)
        except av.FFmpegError as error:
            self.damage = f"reading failed ({error.strerror})"
        if self._converter is None and not stop.is_set():
            raise ReprocsError(
                f"{self.name}: no video came; send a format that streams, as ffmpeg's -f mpegts"
            )


def _packets_until_stall(demuxer: Demuxer) -> Iterator[Packet]:
    """Raise when a read times out. FFmpeg can hide that, by giving a packet that it held."""
    timeout, asked = demuxer.container.read_timeout or math.inf, time.monotonic()
    for packet in demuxer.packets():
        if time.monotonic() - asked >= timeout:
            raise av.ExitError(errno.ETIMEDOUT, "timed out")
        yield packet
        asked = time.monotonic()


class _LiveDecoder:
    """One connection's decoder. It outlives the container, which the receiver closes."""

    def __init__(self, demuxer: Demuxer, is_timed: bool, thinning: Thinning) -> None:
        self.arrived = 0.0
        """When the latest packet reached us, by `time.monotonic`."""
        self._is_timed, self._thinning = is_timed, thinning
        self._context = configure(demuxer.stream.codec_context, threaded=False)
        # Each frame thread would add a frame of delay.
        self._context.thread_type, self._context.thread_count = "SLICE", 0
        self._last_pts: float | None = None
        self._is_damaged, self._lost = False, 0

    def pictures(
        self, backlog: Backlog, stop: Event
    ) -> Iterator[tuple[av.VideoFrame, float | None, int]]:
        """Yield each good picture, its timestamp if sure, and how many were lost before it."""
        decoder = Decoder(self._context, on_fault=self._on_fault)
        for picture, packet in decoder.pictures(self._packets(backlog, stop)):
            if picture.is_corrupt:
                continue
            # Up to the next keyframe, damage leaves smears that look like motion.
            self._is_damaged &= not picture.key_frame
            if self._is_damaged or (backlog and time.monotonic() - self.arrived > STALE_SECONDS):
                self._lost += not packet.is_unwanted
            elif self._thinning.takes(self._time_of(packet)):
                lost, self._lost = self._lost, 0
                yield picture, self._sure_pts(packet), lost

    def _packets(self, backlog: Backlog, stop: Event) -> Iterator[Packet]:
        for (packet, self.arrived), skipped in backlog.drain(stop):
            self._lost += skipped
            if skipped:
                self._context.flush_buffers()
            packet.is_unwanted = self._thinning.will_refuse(self._time_of(packet))
            yield packet
        self.arrived = time.monotonic()

    def _time_of(self, packet: Packet) -> float:
        return packet.pts if self._is_timed and packet.pts is not None else self.arrived

    def _on_fault(self, packet: Packet, cause: str) -> None:
        self._is_damaged = True
        self._lost += 1

    def _sure_pts(self, packet: Packet) -> float | None:
        """None where it is made up, or the sender's clock has just jumped."""
        if not self._is_timed or packet.pts is None:
            return None
        before, self._last_pts = self._last_pts, packet.pts
        return packet.pts if before is None or 0 < packet.pts - before < LEAP_SECONDS else None
