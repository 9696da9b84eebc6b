"""Compressed video that arrives as it is made: over the network, or through a pipe."""

import time
from collections.abc import Iterator
from functools import partial
from threading import Event

import av
from av.stream import Discard

from reprocs_video.errors import ReprocsError
from reprocs_video.video.cameras.address import Address
from reprocs_video.video.cameras.capture import Capture, SourceLost
from reprocs_video.video.cameras.connection import QUICK_START, Connection
from reprocs_video.video.cameras.decoding import FreshPictures
from reprocs_video.video.cameras.packets import Pacer, Receiver, Undecodable
from reprocs_video.video.cameras.relay import Relays
from reprocs_video.video.cameras.replays import ReplayFilter
from reprocs_video.video.coded.byte_sources import PipeBytes
from reprocs_video.video.coded.packets import Demuxer
from reprocs_video.video.convert import Converter
from reprocs_video.video.opening import name_of, open_descriptor
from reprocs_video.video.thinning import Thinning

_LAUNCH_SECONDS = 3.0  # an allowance for the time before our first line ran


class _Stream:
    """Decodes one connection after another, into frames of the first one's size."""

    _failure: type[ReprocsError] = ReprocsError

    def __init__(self, name: str, identity: str | None, max_rate: float | None) -> None:
        self.name, self.identity, self._max_rate = name, identity, max_rate
        self.damage: str | None = None
        self.frame_rate: float | None = None
        self._converter: Converter | None = None
        self._replays = ReplayFilter()

    def _play(self, demuxer: Demuxer, pacer: Pacer | None, stop: Event) -> Iterator[Capture]:
        """Raise whatever broke the connection, once all that came before it is decoded."""
        # FFmpeg makes up timestamps for MJPEG, Y4M and bare codecs, whatever their pace.
        stamped = demuxer.has_stamps and not demuxer.format.endswith("pipe")
        declared = demuxer.stream.codec_context.framerate or demuxer.stream.average_rate
        # A thousand or more is a clock's rate.
        rate = float(declared) if stamped and declared and declared < 1000 else None
        thinning = Thinning(rate, self._max_rate)
        self.frame_rate = thinning.rate or self.frame_rate
        keeps_stamps = stamped and demuxer.format != "rtsp"
        select = partial(self._replays.new_packets, keeps_stamps=keeps_stamps)
        receiver = Receiver(demuxer, select, pacer if stamped else None, thinning.interval)
        pictures = FreshPictures(demuxer, stamped, self._converter, thinning)
        receiver.start()
        try:
            for capture in pictures.captures(receiver.backlog, stop):
                receiver.note_picture()
                self._converter = pictures.converter
                yield capture
        finally:
            receiver.stop.set()
        if isinstance(receiver.error, Undecodable):
            raise self._failure(f"{self.name}: no picture can be decoded; choose H.264 or MJPEG")
        if receiver.error and not stop.is_set():
            raise receiver.error


class NetworkCamera(_Stream):
    """An RTSP or HTTP stream, or a video file on a web server."""

    _failure = SourceLost

    def __init__(self, address: Address, trusted: str | None, max_rate: float | None) -> None:
        """`trusted` is the fingerprint of the camera's own certificate."""
        super().__init__(address.name, address.identity, max_rate)
        self._address, self._trusted = address, trusted
        self._live_format: str | None = None  # None until a live stream has come

    def captures(self, stop: Event) -> Iterator[Capture]:
        with Relays(self._address.url, self._trusted) as relays:
            demuxer = self._connect(Connection(self._address, relays))
            # Pace what arrives in bursts. Pacing a live camera would only add delay.
            pacer = Pacer(0) if not self._live_format or demuxer.format == "hls" else None
            cause = None
            try:
                yield from self._play(demuxer, pacer, stop)
            except av.FFmpegError as error:
                stalled = isinstance(error, av.ExitError)
                cause = "it has stalled" if stalled else "the connection broke"
            cause = relays.failure or cause
        if not self._live_format:
            self.damage = cause and f"the download is not whole ({cause})"
        elif not stop.is_set():
            raise SourceLost(f"{self.name}: {cause or 'the stream has stopped'}")

    def _connect(self, connection: Connection) -> Demuxer:
        """Once a source has been live, any answer but a live stream counts as an outage."""
        try:
            demuxer = Demuxer(connection)
        except ReprocsError as error:
            raise SourceLost(str(error)) from None
        is_recording = connection.is_recording(demuxer.container)
        # A "no signal" picture that is sent without a length differs only in its format.
        is_picture = demuxer.format.endswith("_pipe") and demuxer.format != self._live_format
        if self._live_format and (is_recording or is_picture):
            demuxer.close()
            raise SourceLost(f"{self.name}: the stream has stopped")
        if not is_recording:
            self._live_format = demuxer.format
        for stream in demuxer.container.streams:
            if stream.index != demuxer.stream.index:  # or HLS downloads every variant
                stream.discard = Discard.all
        return demuxer


class Pipe(_Stream):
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
