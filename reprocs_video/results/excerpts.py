"""Which stretches of the source the clips and the reel show."""

from collections.abc import Iterable
from itertools import accumulate

from reprocs_video.video.info import Span

CUTTING_STOPPED = "all the footage was examined, but the run was stopped while clips were being cut"
"""The warning of an interrupted run whose tables are whole."""


def clip_span(event: Span, margin: float) -> Span:
    return Span(max(event.start - margin, 0), event.end + margin)


def reel_edits(events: Iterable[Span], margin: float) -> dict[Span, float]:
    """The source's spans, each with its time in the reel. Overlapping margins are shown once."""
    spans: list[Span] = []
    for span in (clip_span(event, margin) for event in events):
        overlaps = spans and span.start <= spans[-1].end
        spans.append(Span(spans.pop().start, span.end) if overlaps else span)
    places = accumulate((span.length for span in spans), initial=0.0)
    return dict(zip(spans, places, strict=False))
