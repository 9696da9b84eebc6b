"""Set up decoders for a track."""

import os
from contextlib import suppress

import av
from av.video.codeccontext import VideoCodecContext

from reprocs_video.video.info import MAX_PIXELS

_MAX_THREADS = 4
_THREAD_PIXELS = 64 << 20  # each thread holds pictures of its own
_COPIED = ("width", "height", "extradata", "pix_fmt", "codec_tag", "bits_per_coded_sample")
_COPIED_COLOUR = ("color_range", "colorspace", "color_trc")


def configure(decoder: VideoCodecContext, *, fast: bool) -> VideoCodecContext:
    """A fast decoder uses threads and raises at any error. A slow one conceals what it can."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    room = _THREAD_PIXELS // max(1, decoder.width * decoder.height)
    decoder.thread_count = max(1, min(cores or 1, _MAX_THREADS, room)) if fast else 1
    decoder.thread_type = "AUTO"
    decoder.options = {"max_pixels": str(MAX_PIXELS), "err_detect": "explode" if fast else "0"}
    return decoder


class DecoderFactory:
    """Makes further decoders like a track's own, which can be used in any thread."""

    def __init__(self, model: VideoCodecContext, first_packet: av.Packet) -> None:
        self._codec = model.codec
        self._fields = {}
        for name in _COPIED + _COPIED_COLOUR:
            with suppress(UnicodeDecodeError):  # a tag that is not text
                self._fields[name] = getattr(model, name)
        # A palette travels with the first packet alone.
        self._palette_packet = first_packet if first_packet.has_sidedata("palette") else None
        frames = (first_packet.duration or 0) * first_packet.time_base * (model.framerate or 0)
        self.has_fields = model.name == "h264" and model.field_order > 1 and 0 < frames < 0.75
        """Whether a frame comes as two packets."""
        self.reorders = bool(model.has_b_frames)

    def __call__(self, *, fast: bool) -> VideoCodecContext:
        decoder = av.CodecContext.create(self._codec, "r")
        assert isinstance(decoder, VideoCodecContext)
        for name, value in self._fields.items():
            if value is not None:
                setattr(decoder, name, value)
        # Opened now, since some decoders keep for good the `skip_frame` that they open with.
        configure(decoder, fast=fast).open()
        if self._palette_packet is not None:
            with suppress(av.FFmpegError):
                decoder.decode(self._palette_packet)
                decoder.decode(None)
            decoder.flush_buffers()
        return decoder
