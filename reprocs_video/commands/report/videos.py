"""Find the videos that show a moment of a result, to read a frame from them or link to them."""

import os
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import numpy as np

from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Bytes, Frame
from reprocs_video.results.excerpts import clip_span, reel_edits
from reprocs_video.results.folder import REPORT_NAME, clip_path, is_report
from reprocs_video.results.outputs import FILE_NAMES, VIDEOS
from reprocs_video.results.reading.result import CheckedFolder
from reprocs_video.video import open_video
from reprocs_video.video.info import Span

_ROUNDING = 0.002  # seconds; Matroska keeps milliseconds
_BROWSER_FORMATS = (".mp4", ".m4v", ".mov", ".webm", ".mkv")


class Moment(NamedTuple):
    output: str
    """The video's name in `--outputs`, or "input"."""
    path: Path
    time: float
    """In that video."""


class Link(NamedTuple):
    address: str
    output: str
    """As in `Moment`."""


class Videos:
    """A result's videos, and its input if that is still in place. Times are the source's."""

    def __init__(self, result: CheckedFolder) -> None:
        self._result, self._margin = result, result.summary.options.clip_margin
        self._events = {n: Span(e.start, e.end) for n, e in (result.events or {}).items()}
        self._edits = list(reel_edits(self._events.values(), self._margin).items())
        files = {file.path: file for file in result.summary.input.files if file.path}
        self._is_in_place = cache(lambda path: files[path].was_read_from(Path(path)))

    def moments(self, time: float, event: int | None = None) -> Iterator[Moment]:
        """Yield the videos that show `time`, the best first. Give `event` to include its clip."""
        for moment in self._candidates(time, event):
            if moment.path.exists() and moment.path.name not in self._result.problems:
                yield moment

    def frame(self, time: float, event: int | None = None) -> Frame | None:
        """The input's picture at `time`, from the first video that can give it."""
        for moment in self.moments(time, event):
            if (pixels := self._read(moment)) is not None:
                is_cut_out = moment.output == "foreground"
                return Frame.from_array(self._on_scene(pixels, time) if is_cut_out else pixels)
        return None

    def picture_in(self, output: str, time: float) -> Bytes | None:
        """Return the RGB at `time` of an output that is as long as the input, such as the mask."""
        return self._read(self._in_output(output, time))

    def _candidates(self, time: float, event: int | None) -> Iterator[Moment]:
        summary, folder = self._result.summary, self._result.folder
        # The last clip of a run that was killed may be half written.
        if event and (summary.finished or clip_path(folder, event + 1).exists()):
            start = clip_span(self._events[event], self._margin).start
            yield Moment("clips", clip_path(folder, event), time - start)
        index = bisect_right(self._edits, time, key=lambda edit: edit[0].start) - 1
        if summary.finished and index >= 0 and time in self._edits[index][0]:
            span, place = self._edits[index]
            yield Moment("reel", folder / FILE_NAMES["reel"], place + time - span.start)
        yield self._in_output("overlay", time)
        yield self._in_output("side-by-side", time)
        file = summary.input.file_at(time)
        if file.path and not summary.settings.get("fps") and self._is_in_place(file.path):
            yield Moment("input", Path(file.path), time - file.offset)
        yield self._in_output("foreground", time)

    def _in_output(self, output: str, time: float) -> Moment:
        path = self._result.folder / FILE_NAMES[output]
        return Moment(output, path, time - self._result.summary.start)

    def _read(self, moment: Moment) -> Bytes | None:
        """Return RGB without an MP4's padding, and without the other panels of side-by-side."""
        source = self._result.summary.input
        with (
            suppress(ReprocsError),
            open_video(moment.path, start=max(0.0, moment.time - _ROUNDING)) as video,
        ):
            pixels = next(video).rgb()[: source.height, : source.width]
            return pixels if pixels.shape[:2] == (source.height, source.width) else None
        return None

    def _on_scene(self, objects: Bytes, time: float) -> Bytes:
        """Put the foreground back on the background, to approach the input's picture."""
        mask, scene = self.picture_in("mask", time), self.picture_in("background", time)
        return objects if mask is None or scene is None else np.where(mask > 127, objects, scene)


class Links:
    """Relative links, for a page in or beside `top`. From elsewhere they would reveal folders."""

    def __init__(self, page: Path, top: Path) -> None:
        self._base, self._top = page.parent.resolve(), top
        self.are_possible = self._base in (top.resolve(), top.resolve().parent)

    def to_event(self, videos: Videos, event: int, start: float) -> Link | None:
        """Link to an event in the best video that a browser can play."""
        for output, path, time in videos.moments(start, event):
            link = self._to_input(path) if output == "input" else self._to(path)
            if link:
                return Link(link if output == "clips" else f"{link}#t={max(0, time):.2f}", output)
        return None

    def to_videos(self, folder: Path) -> dict[str, str]:
        """Link to each video in a result's or a batch's folder, by its name."""
        links = {FILE_NAMES[o]: self._to(folder / FILE_NAMES[o]) for o in ("reel", *VIDEOS)}
        return {name: link for name, link in links.items() if link}

    def to_report(self, folder: Path) -> str | None:
        return self._to(folder / REPORT_NAME) if is_report(folder / REPORT_NAME) else None

    def _to(self, file: Path) -> str | None:
        return self._relative(self._top.resolve() / file.relative_to(self._top))

    def _to_input(self, file: Path) -> str | None:
        """None if the link would spell out an absolute path or a user's name."""
        file = file.resolve()
        shared = next(filter(self._base.is_relative_to, file.parents), None)
        homes = Path(os.path.expanduser("~")).parent  # noqa: PTH111 (it never raises)
        if shared in (None, Path(file.anchor), homes):
            return None
        return self._relative(file) if file.suffix.lower() in _BROWSER_FORMATS else None

    def _relative(self, file: Path) -> str | None:
        if not (self.are_possible and file.is_file()):
            return None
        return quote(os.fsencode(Path(os.path.relpath(file, self._base)).as_posix()))
