"""Gather what the page shows: a section for each result, and an overview if there are several."""

import heapq
from collections import Counter, defaultdict
from functools import cached_property
from typing import NamedTuple

from reprocs_video.analysis.findings import TrackFigures
from reprocs_video.commands.report import places
from reprocs_video.commands.report.pictures import Painter, path_colour
from reprocs_video.commands.report.timeline import Timeline
from reprocs_video.commands.report.videos import Links, Videos
from reprocs_video.results.excerpts import CUTTING_STOPPED
from reprocs_video.results.reading.members import Member, Members, continuations
from reprocs_video.results.reading.result import CheckedFolder
from reprocs_video.results.segments import RECEIPT
from reprocs_video.results.summary import StoredInput
from reprocs_video.results.tables import EventRow

_UNFINISHED = {
    "running": "The run has not ended, or was killed. This page shows what it has written so far.",
    "partial": "The input is damaged. Every frame that could be read was examined.",
    "failed": "The run failed, so the rest of the footage was not examined.",
}
_MAX_NUMBERED_PATHS = 40  # more numbers would hide the paths
_SLACK_FRAMES = 0.5  # by which two times may differ and still be the same frame's


class Allowance(NamedTuple):
    """One result's share of the page's limits."""

    is_detailed: bool
    """Whether it gets the scene's pictures, the plots and the list of tracks."""
    event_pictures: int
    tracks: int
    decoded_pixels: float


class Subject(NamedTuple):
    figures: TrackFigures
    picture: str | None
    colour: tuple[int, int, int]
    seconds_in: Counter[str]
    """By the area's name."""


class Section:
    """One result. The templates read its attributes."""

    def __init__(self, member: Member, links: Links, allowance: Allowance) -> None:
        assert member.summary
        self.member, self.is_detailed = member, allowance.is_detailed
        self.result = result = CheckedFolder(member.folder, member.summary, self.is_detailed)
        self.timeline = timeline = Timeline(result.summary.start, result.summary.end)
        self.activity = result.activity and timeline.activity_plot(result.activity, result.gaps)
        self.unlisted_since = result.unlisted_since
        result.activity = None  # frees it, since a batch's page holds every section at once
        self.areas = list(places.area_figures(result, timeline))
        self.lines = dict(places.line_figures(result, timeline))
        self.limits = places.limits(result.summary)
        self.limit_marks = list(places.limit_marks(result))
        self.marks = list(places.zone_marks(result.zones))
        self.videos = links.to_videos(result.folder)
        self.own_report = links.to_report(result.folder)

        videos, events = Videos(result), result.events or {}
        self.watch = {n: links.to_event(videos, n, event.start) for n, event in events.items()}
        painter = Painter(result, videos, allowance.decoded_pixels)
        self.heat = painter.heat() if self.is_detailed else None
        largest = heapq.nlargest(allowance.event_pictures, events, lambda n: events[n].peak_area)
        self.event_pictures = {n: picture for n in largest if (picture := painter.event(n))}
        """The largest event's comes first."""
        self.plate = painter.plate() if self.is_detailed else None
        self.small_plate = painter.small_plate() if self.is_detailed else None
        self.paths: str | None = None
        self.subjects: list[Subject] = []
        if self.is_detailed and result.tracks is not None:
            self._add_subjects(painter, allowance.tracks)

    @property
    def warnings(self) -> list[str]:
        summary = self.result.summary
        stale = (
            f"batch.csv gives this input as {self.member.status}. What follows is an earlier "
            f"result, which was {summary.status}."
        )
        opening = _UNFINISHED.get(summary.status)
        if summary.status == "interrupted" and self.has_unexamined_footage:
            opening = "The run was interrupted, so the rest of the footage was not examined."
        causes = dict.fromkeys([self.member.cause, summary.error, *summary.warnings])
        texts = [stale if self.member.is_stale else opening, *causes]
        return [*filter(None, texts), *self.result.problems.values()]

    @property
    def stopped_early(self) -> bool:
        """Whether the run ended before its footage did."""
        summary = self.result.summary
        if summary.finished or CUTTING_STOPPED in summary.warnings:
            return False
        return self._is_live or not summary.input.duration or self.whole_length is not None

    @property
    def has_unexamined_footage(self) -> bool:
        """Whether some footage was left out. Ending a live recording by Ctrl-C leaves none out."""
        status = self.result.summary.status
        return status == "running" or (self.stopped_early and not self._is_live)

    @property
    def whole_length(self) -> float | None:
        """The input's declared length, if less than that was examined."""
        summary = self.result.summary
        whole = summary.input.duration or 0
        is_short = whole > self.result.length + (1 + _SLACK_FRAMES) / summary.input.frame_rate
        is_done = summary.status == "complete" or CUTTING_STOPPED in summary.warnings
        return whole if is_short and not is_done else None

    def is_cut_off(self, event: EventRow) -> bool:
        """Whether the run stopped before this event was known to be over."""
        summary = self.result.summary
        pause = summary.options.merge_gap + _SLACK_FRAMES / summary.input.frame_rate
        is_at_the_end = summary.end - event.end <= pause
        return is_at_the_end and summary.status != "running" and self.stopped_early

    def share_examined(self, file: StoredInput) -> float:
        """How much of a joined file lies within the result, from 0 to 1."""
        summary, length = self.result.summary, file.duration or 0
        seen = min(summary.end, file.offset + length) - max(summary.start, file.offset)
        slack = _SLACK_FRAMES / summary.input.frame_rate
        return 1.0 if seen > length - slack else 0.0 if seen < slack else seen / length

    @cached_property
    def events_by_file(self) -> Counter[str]:
        source = self.result.summary.input
        return Counter(source.file_at(start).name for start, _ in self._event_spans)

    @property
    def event_bars(self) -> str:
        return self.timeline.bars(self._event_spans)

    @property
    def seam_bars(self) -> str:
        summary = self.result.summary
        seams = (f.offset for f in summary.input.joined if summary.start < f.offset < summary.end)
        return self.timeline.bars((seam, seam) for seam in seams)

    @property
    def active_seconds(self) -> float:
        return sum(end - start for start, end in self._event_spans)

    @property
    def _event_spans(self) -> list[tuple[float, float]]:
        return [(event.start, event.end) for event in (self.result.events or {}).values()]

    @cached_property
    def _is_live(self) -> bool:
        return (self.result.folder / RECEIPT).exists()

    def _add_subjects(self, painter: Painter, count: int) -> None:
        """List the `count` tracks that were seen for longest, and draw their paths."""
        tracks = heapq.nlargest(count, self.result.tracks or (), lambda t: t.end - t.start)
        seconds: dict[int, Counter[str]] = {track.track: Counter() for track in tracks}
        for visit in self.result.visits or ():
            if visit.track in seconds:
                seconds[visit.track].update({visit.zone: visit.end - visit.start})
        self.paths, spots = painter.paths(tracks) or (None, {})
        for rank, track in enumerate(tracks):
            number, spot = track.track, spots.get(track.track)
            picture = painter.track(track, spot)
            self.subjects.append(Subject(track, picture, path_colour(number), seconds[number]))
            if spot and rank < _MAX_NUMBERED_PATHS:
                self.marks.append(places.number_mark(spot, path_colour(number)))
        self.subjects.sort(key=lambda subject: subject.figures.track)


class Overview:
    """The results of a batch, or the segments of a recording, added up."""

    def __init__(self, members: Members, sections: list[Section], videos: dict[str, str]) -> None:
        self.problems, self.videos = members.problems, videos
        of_member = {id(section.member): section for section in sections}
        self.rows = [(member, of_member.get(id(member))) for member in members.listed]
        self.statuses = sorted(Counter(member.status for member in members.listed).items())
        current = [section for section in sections if not section.member.is_stale]
        results = [section.result for section in current]
        self.continued = continuations(results)
        self.events = sum(result.event_count or 0 for result in results) - len(self.continued)
        self.has_current = bool(current)
        self.earlier_events = sum(s.result.event_count or 0 for s in sections if s.member.is_stale)
        """The events in stale results, which a later run has not replaced."""
        self.is_lower_bound = len(current) < len(members.listed) or any(
            section.result.event_count is None or section.has_unexamined_footage
            for section in current
        )
        """Whether some footage was not examined, or some events could not be counted."""
        self.seconds: dict[str, float] = defaultdict(float)
        self.crossings: dict[str, Counter[str]] = defaultdict(Counter)
        for section in current:
            for area in section.areas:
                self.seconds[area.name] += area.seconds
            for line, sides in section.lines.items():
                self.crossings[line].update({way.name: way.crossings for way in sides.values()})
        self.zones_are_lower_bound = self.is_lower_bound or any(r.problems for r in results)
