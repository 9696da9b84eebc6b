"""Read the files of a recording as one video."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from reprocs_video.frame import Frame, Gap
from reprocs_video.video import Video, open_video
from reprocs_video.video.info import TIME_DIGITS, TIME_TOLERANCE, Diagnostics, Span, VideoInfo
from reprocs_video.video.joining.parts import Part, survey
from reprocs_video.video.thinning import Thinning


def open_joined(
    paths: Sequence[Path], span: Span, fps: float | None, max_rate: float | None
) -> Video:
    """Open consecutive files as one video. Each later file's first frame has a `gap`."""
    return Video(_JoinedSource(paths, fps), span, max_rate)


class _JoinedSource:
    """A `Source` whose times run on from file to file. It needs no bookmarks."""

    seekable = True

    def __init__(self, paths: Sequence[Path], fps: float | None) -> None:
        self._parts, self._notes = survey(paths, fps)
        self.info = _joined_info(self._parts)
        self.diagnostics: Diagnostics = self._notes
        self._fps = fps
        self._current: tuple[Part, Video] | None = None

    def frames(self, span: Span, thinning: Thinning) -> Iterator[tuple[Frame, None]]:
        earlier, gap = None, Gap.NONE
        for part, own_span in _within(self._parts, span):
            gap = max(gap, part.gap) if earlier else gap  # the last file may have given no frame
            if earlier and part.gap >= Gap.MISSING:
                self._notes.warn(_gap_warning(earlier, part))
            # Read a file to its very end where we can, since only then is a cut noticed.
            is_to_end = part.end <= span.end + TIME_TOLERANCE
            end = math.inf if is_to_end else own_span.end
            video = self._go_to(part, own_span.start, end, thinning.max_rate)
            for frame in video:
                is_inside = part is self._parts[-1] or not own_span.is_over(frame.time)
                # Each file's own thinning takes its first frame, which may come too soon.
                if is_inside and thinning.takes(part.start + frame.time):
                    yield _placed(frame, part, gap), None
                    gap = Gap.NONE
                self._take_notes(part, video)
            self._take_notes(part, video)
            earlier = part

    def sample(self, bookmark: None, span: Span, count: int) -> Iterator[Frame]:
        """Sample each file in proportion to its length, up to the next change of scene."""
        changes = (p.start for p in self._parts if p.gap >= Gap.CHANGED_SCENE)
        end = next((t for t in changes if t > span.start + TIME_TOLERANCE), self._parts[-1].end)
        span, given = span.within(Span(0, end)), 0
        for part, own_span in _within(self._parts, span):
            reached = (part.start + own_span.end - span.start) / span.length
            if (share := math.ceil(count * reached - TIME_TOLERANCE) - given) > 0:
                given += share
                with open_video(part.path, start=own_span.start, fps=self._fps) as video:
                    samples = video.preview(own_span.start, own_span.length, share)
                    yield from (_placed(frame, part) for frame in samples)

    def release(self, bookmark: None) -> None:
        """Nothing is buffered."""

    def interrupt(self) -> None:
        if opened := self._current:
            opened[1].interrupt()

    def close(self) -> None:
        if self._current:
            self._current[1].close()

    def _go_to(self, part: Part, start: float, end: float, max_rate: float | None) -> Video:
        if self._current and self._current[0] is part:
            self._current[1].seek(start, end)
        else:
            self.close()
            video = open_video(part.path, start=start, end=end, fps=self._fps, max_rate=max_rate)
            self._current = part, video
        return self._current[1]

    def _take_notes(self, part: Part, video: Video) -> None:
        for warning in video.warnings:
            self._notes.warn(f"{part.info.name}: {warning}")
        if video.damage:
            self._notes.damage_by_file[part.path] = f"{part.info.name} is {video.damage}"


def _within(parts: Sequence[Part], span: Span) -> Iterator[tuple[Part, Span]]:
    """The files that have frames in `span`, each with that span in its own times."""
    first = bisect_right(parts, span.start + TIME_TOLERANCE, key=lambda part: part.start) - 1
    for part in parts[first:]:
        if span.is_over(part.start):
            return
        start, end = max(span.start, part.start), min(span.end, part.end)
        if start < end and start <= part.last_time + TIME_TOLERANCE:
            yield part, Span(start - part.start, end - part.start)


def _placed(frame: Frame, part: Part, gap: Gap = Gap.NONE) -> Frame:
    return replace(frame, time=round(frame.time + part.start, TIME_DIGITS), gap=gap)


def _joined_info(parts: Sequence[Part]) -> VideoInfo:
    first = parts[0].info
    return replace(
        first,
        name=first.name if len(parts) == 1 else f"{first.name} to {parts[-1].info.name}",
        path=None,
        duration=parts[-1].end,
        expected_frames=round(sum(part.length * part.info.frame_rate for part in parts)),
        has_audio=any(part.info.has_audio for part in parts),
        origin=0.0,
        joined=tuple(replace(p.info, offset=p.start, duration=p.length) for p in parts),
    )


def _gap_warning(earlier: Part, later: Part) -> str:
    name, other = later.info.name, earlier.info.name
    if later.seam.changes_view:
        return f"{name} shows another view than {other}, so its scene was learned anew"
    if later.clock_gap < 0:
        return f"by its time tag, {name} was recorded before {other}; check the files' order"
    if later.clock_gap:
        return f"by its time tag, {name} begins {later.clock_gap:.0f} s after {other} ends"
    return f"{name} does not carry on from {other}; footage may be missing between them"
