"""The video outputs: what each shows, how it is encoded, and its sound."""

import math
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
from av.video.frame import PictureType

from reprocs_video.analysis.zones import Zones
from reprocs_video.frame import Frame
from reprocs_video.results.outputs import parse_colour
from reprocs_video.results.summary import StoredInput
from reprocs_video.results.writing.matte import matte_of
from reprocs_video.results.writing.overlay import Overlay
from reprocs_video.results.writing.sinks import Entry, Sink
from reprocs_video.separation import Separation
from reprocs_video.video.convert import fitted
from reprocs_video.video.encoding import codecs
from reprocs_video.video.encoding.file import VideoFile
from reprocs_video.video.encoding.sound import Excerpt, Sound
from reprocs_video.video.info import MAX_SIDE, Span

Drawer = Callable[[Entry], av.VideoFrame]
AtPath = Callable[[Callable[[Path], VideoFile]], VideoFile]
"""Calls its argument with the video's path, and again if the folder was renamed meanwhile."""
Edits = Mapping[Span, float]
"""Spans of the source in order, each with the time at which a video shows it."""

_DRAWERS: dict[str, Drawer] = {
    "background": lambda entry: codecs.colour_picture(entry.separation.background_frame),
    "foreground": lambda entry: codecs.colour_picture(entry.separation.foreground_frame),
    "mask": lambda entry: codecs.grey_picture(entry.separation.mask_plane),
    "side-by-side": lambda entry: codecs.colour_picture(_side_by_side(entry.separation)),
    "alpha": lambda entry: codecs.cut_out_picture(*matte_of(entry.separation)),
}


class VideoSink(Sink):
    """Draws one picture of each frame into a video, which is opened at the first."""

    def __init__(
        self, at_path: AtPath, open_file: Callable[[Path], VideoFile], draw: Drawer
    ) -> None:
        self._at_path, self._open_file, self._draw = at_path, open_file, draw
        self._file: VideoFile | None = None
        self._in_event = False

    def write(self, entry: Entry) -> None:
        picture = self._draw(entry)
        if entry.in_event and not self._in_event:
            picture.pict_type = PictureType.I  # so that players and reports can jump to the event
        self._in_event = entry.in_event
        if self._file:
            self._file.write(picture, entry.time)
        else:
            self._file = self._at_path(lambda path: self._begin(path, picture, entry.time))

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _begin(self, path: Path, picture: av.VideoFrame, time: float) -> VideoFile:
        file = self._open_file(path)
        with ExitStack() as on_failure:
            on_failure.callback(file.close)
            file.write(picture, time)
            on_failure.pop_all()
        return file


def drawer_for(name: str, backdrop: str | None, zones: Zones) -> Drawer:
    if name == "foreground" and backdrop:
        rgb = parse_colour(backdrop)
        return lambda entry: codecs.colour_picture(matte_of(entry.separation).over(rgb))
    if name == "overlay":
        overlay = Overlay(zones)
        return lambda entry: codecs.colour_picture(overlay.draw(entry))
    return _DRAWERS[name]


def _side_by_side(separation: Separation) -> Frame:
    """Input, background and foreground, from left to right."""
    panels = (separation.frame, separation.background_frame, separation.foreground_frame)
    y, u, v = (np.hstack(planes) for planes in zip(*map(codecs.even_planes, panels), strict=True))
    if y.shape[1] > MAX_SIDE:  # which is H.264's limit too
        half = width, height = MAX_SIDE // 2, max(1, round(len(u) * MAX_SIDE / y.shape[1]))
        y, u, v = fitted(y, (2 * width, 2 * height)), fitted(u, half), fitted(v, half)
    return Frame(y, u, v, separation.time, separation.frame.matrix)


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
    """The excerpts of the input's files that play under `edits`, or under the whole video."""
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
