"""Choose each video's encoding and sound."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from reprocs_video.results.summary import StoredInput
from reprocs_video.video.encoding import codecs
from reprocs_video.video.encoding.sound import Excerpt, Sound
from reprocs_video.video.info import Span

Edits = Mapping[Span, float]
"""Spans of the source in order, each with the time at which a video shows it."""


def encoding_for(name: str, source: StoredInput, quality: str, threads: int) -> codecs.Encoding:
    if name == "mask":
        return codecs.for_masks(source.frame_rate, threads)
    if name == "alpha":
        return codecs.for_editing(source.frame_rate, source.duration)
    return codecs.for_watching(quality, source.frame_rate, threads, source.duration)


def in_matroska(encoding: codecs.Encoding, frame_rate: float) -> codecs.Encoding:
    """The same codec in the masks' container, which can be written to a pipe."""
    masks = codecs.for_masks(frame_rate, encoding.threads)
    return replace(masks, codec=encoding.codec, codec_options=encoding.codec_options)


def sound_of(source: StoredInput, edits: Edits | None, warn: Callable[[str], None]) -> Sound | None:
    if not source.has_audio:
        return None
    if not (source.path or source.joined):
        warn("sound is kept only from files, so the videos are silent")
        return None
    excerpts = []
    for span, place in (edits or {Span(): 0.0}).items():
        shift = place - span.start
        for file in source.files:
            end = file.offset + file.duration if source.joined and file.duration else math.inf
            heard = span.within(Span(file.offset, end))
            if file.path and file.has_audio and heard.length:
                origin = file.origin - file.offset - shift
                excerpts.append(
                    Excerpt(Path(file.path), origin, heard.start + shift, heard.end + shift)
                )
    return Sound(excerpts, warn)
