"""Everything that the page shows of one result, in its table and in its section alike."""

from reprocs_video.commands.report import places
from reprocs_video.commands.report.links import Links
from reprocs_video.commands.report.pictures import draw_pictures
from reprocs_video.commands.report.timeline import Timeline, outline
from reprocs_video.results.reading.members import Member
from reprocs_video.results.reading.result import CheckedFolder

_UNFINISHED = {
    "running": "The run has not ended, or was killed. This page shows what it has written so far.",
    "interrupted": "The run was interrupted, so the rest of the footage was not examined.",
    "partial": "The input is damaged. Every frame that could be read was examined.",
    "failed": "The run failed, so the rest of the footage was not examined.",
}


class Section:
    """`budget` is the pixels that may be decoded. With none, there are words and figures alone."""

    def __init__(self, member: Member, links: Links, budget: float) -> None:
        assert member.summary
        self.member = member
        self.result = result = CheckedFolder(
            member.folder, member.summary, with_activity=budget > 0
        )
        self.timeline = timeline = Timeline(result.summary.start, result.summary.end)
        self.pictures = draw_pictures(result, timeline, budget) if budget else None
        self.unlisted_since = result.unlisted_since
        result.activity = None  # or the page would hold that of every result at once
        self.areas = list(places.area_figures(result, timeline))
        self.lines = list(places.line_figures(result, timeline))
        self.limits = places.limits(result.summary)
        self.limit_marks = list(places.limit_marks(result))
        self.zone_marks = places.zone_marks(result.zones)
        self.event_links, self.own_report = links.events(result), links.own_report(result)

    @property
    def warnings(self) -> list[str]:
        summary = self.result.summary
        stale = (
            f"batch.csv gives this input as {self.member.status}. What follows is an earlier "
            f"result, which was {summary.status}, and is not counted above."
        )
        causes = dict.fromkeys([self.member.cause, summary.error, *summary.warnings])
        opening = stale if self.member.is_stale else _UNFINISHED.get(summary.status)
        return [*filter(None, [opening, *causes]), *self.result.problems.values()]

    @property
    def whole_length(self) -> float | None:
        """How long the input says that it is, where less was examined."""
        summary = self.result.summary
        whole = summary.input.duration or 0
        is_short = whole > self.result.length + 1.5 / summary.input.frame_rate
        return whole if is_short and summary.status != "complete" else None

    @property
    def event_bars(self) -> str:
        return outline(self.timeline.touched(self._event_spans))

    @property
    def active_seconds(self) -> float:
        return sum(end - start for start, end in self._event_spans)

    @property
    def _event_spans(self) -> list[tuple[float, float]]:
        return [(event.start, event.end) for event in (self.result.events or {}).values()]
