"""Read the files of a recording as one video."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Frame
from reprocs_video.video.info import TIME_TOLERANCE, Span, VideoInfo
from reprocs_video.video.joining.parts import Part, Recording
from reprocs_video.video.opening import open_video
from reprocs_video.video.reader import Video


class JoinedVideo:
    """Like a `Video`, with times that run on. One file is open at a time."""

    seekable = True

    def __init__(self, recording: Recording, span: Span, fps: float | None) -> None:
        self.recording, self.parts, self._fps = recording, recording.parts, fps
        self.info = _joined_info(self.parts, span)
        self._open: tuple[Part, Video] | None = None
        self._warnings = dict.fromkeys(recording.notes.warnings)
        self._damage = dict.fromkeys(recording.notes.damage)
        self._interrupted = False
        self.seek(span.start, span.end)

    @property
    def damage(self) -> str | None:
        self._take_notes()
        return "; ".join(self._damage) or None

    @property
    def warnings(self) -> list[str]:
        self._take_notes()
        return list(self._warnings)

    def __iter__(self) -> Iterator[Frame]:
        return self._frames

    def seek(self, start: float, end: float = math.inf) -> None:
        """Iterate from `start` up to `end` next."""
        self._span = Span(start, end)
        self._frames = self._read(self._span)

    def preview(self, start: float, seconds: float, count: int) -> Iterator[Frame]:
        """As for a `Video`. Each file gives its share of the frames."""
        window = Span(start, start + seconds).within(
            Span(0, min(self._span.end, self.parts[-1].end))
        )
        given = 0
        for part, span in _within(self.parts, window):
            reached = (part.start + span.end - start) / window.length
            if (share := math.ceil(count * reached - TIME_TOLERANCE) - given) > 0:
                given += share
                yield from (_shifted(frame, part) for frame in self._sample(part, span, share))

    def interrupt(self) -> None:
        self._interrupted = True
        if self._open:
            self._open[1].interrupt()

    def close(self) -> None:
        self._take_notes()
        if self._open:
            self._open[1].close()
        self._open = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read(self, whole: Span) -> Iterator[Frame]:
        for part, span in _within(self.parts, whole):
            if self._interrupted:
                return
            # To its very end, where the reader checks that it was neither cut nor has grown.
            is_to_end = part.end <= whole.end + TIME_TOLERANCE
            video = self._go_to(part, span.start, math.inf if is_to_end else span.end)
            for frame in video:
                if part is self.parts[-1] or not span.is_over(frame.time):
                    yield _shifted(frame, part)

    def _go_to(self, part: Part, start: float, end: float) -> Video:
        if self._open and self._open[0] is part:
            self._open[1].seek(start, end)
        else:
            self.close()
            self._open = part, open_video(part.path, start=start, end=end, fps=self._fps)
        return self._open[1]

    def _sample(self, part: Part, span: Span, count: int) -> Iterator[Frame]:
        if self._open and self._open[0] is part:
            yield from self._open[1].preview(span.start, span.length, count)
            return
        with open_video(part.path, fps=self._fps) as video:
            yield from video.preview(span.start, span.length, count)

    def _take_notes(self) -> None:
        if self._open:
            part, video = self._open
            self._warnings |= dict.fromkeys(f"{part.info.name}: {w}" for w in video.warnings)
            if video.damage:
                self._damage[f"{part.info.name} is {video.damage}"] = None


def _within(parts: Sequence[Part], span: Span) -> Iterator[tuple[Part, Span]]:
    """The files that have frames in `span`, each with that span in its own times."""
    first = bisect_right(parts, span.start + TIME_TOLERANCE, key=lambda part: part.start) - 1
    for part in parts[first:]:
        if span.is_over(part.start):
            return
        start, end = max(span.start, part.start), min(span.end, part.end)
        if start < end and start <= part.last_time + TIME_TOLERANCE:
            yield part, Span(start - part.start, end - part.start)


def _shifted(frame: Frame, part: Part) -> Frame:
    return replace(frame, time=round(frame.time + part.start, 9))


def _joined_info(parts: Sequence[Part], span: Span) -> VideoInfo:
    first, spans = parts[0].info, list(_within(parts, span))
    name = first.name if len(parts) == 1 else f"{first.name} to {parts[-1].info.name}"
    if not spans:
        raise ReprocsError(
            f"{name}: no frames from {span.start:g} s on (it lasts {parts[-1].end:.2f} s); "
            "choose other times"
        )
    return replace(
        first,
        name=name,
        path=None,
        duration=sum(span.length for _, span in spans),
        expected_frames=round(sum(span.length * part.info.frame_rate for part, span in spans)),
        has_audio=any(part.info.has_audio for part in parts),
        origin=0.0,
    )
