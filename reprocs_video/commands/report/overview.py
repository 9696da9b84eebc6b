"""Add up the results of a batch, or the segments of a recording."""

from collections import Counter, defaultdict

from reprocs_video.commands.report.section import Section
from reprocs_video.results.reading.members import Members, continuations


class Overview:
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
        """Those of the results that a later run has failed to replace, or has yet to."""
        self.may_lack = len(current) < len(members.listed) or any(
            section.result.event_count is None or section.has_unexamined_footage
            for section in current
        )
        """Whether some footage was not examined, or some events could not be counted."""
        self.seconds: dict[str, float] = defaultdict(float)
        self.crossings: dict[str, Counter[str]] = defaultdict(Counter)
        for section in current:
            for area in section.areas:
                self.seconds[area.name] += area.seconds
            for line in section.lines:
                self.crossings[line.name].update(
                    {line.directions[side]: count for side, count in line.counts.items()}
                )
        self.zones_may_lack = self.may_lack or any(result.problems for result in results)
