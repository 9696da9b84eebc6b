"""Separate joined files, so that no seam between them is taken for movement."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

from reprocs_video.commands.separate.job import Job
from reprocs_video.separation import Separation
from reprocs_video.video.info import TIME_TOLERANCE
from reprocs_video.video.joining.parts import Part
from reprocs_video.video.joining.video import JoinedVideo

if TYPE_CHECKING:
    from reprocs_video.engine.separator import Separator

_JOLT_SECONDS = 0.4  # for which the engine may take one sudden change for movement


def separate_joined(job: Job, video: JoinedVideo, separator: "Separator") -> Iterator[Separation]:
    seams = [later.start for _, later in _seams(job, video)]
    return _without_jolts(_by_scene(job, video, separator), deque(seams))


def breaks(job: Job, video: JoinedVideo) -> list[tuple[float, str]]:
    """The times at which a file does not carry on from the one before, each with a warning."""
    return [
        (later.start, _warning(earlier, later))
        for earlier, later in _seams(job, video)
        if not later.follows_on
    ]


def _seams(job: Job, video: JoinedVideo) -> list[tuple[Part, Part]]:
    """Those with frames of this run on both sides."""
    return [
        (earlier, later)
        for earlier, later in pairwise(video.parts)
        if later.start in job.span and not job.span.is_ahead(earlier.last_time)
    ]


def _by_scene(job: Job, video: JoinedVideo, separator: "Separator") -> Iterator[Separation]:
    """What came or went during missing footage is scenery, unless a saved model knows better."""
    restarts = [
        later.start
        for _, later in _seams(job, video)
        if (later.seam.changes_view if job.model else later.seam.jumps)
    ]
    for start, end in pairwise([job.span.start, *restarts, job.span.end]):
        if start in restarts:
            separator.relearn()
        video.seek(start, end)
        yield from separator.run(video)


def _without_jolts(separations: Iterable[Separation], seams: deque[float]) -> Iterator[Separation]:
    """An object moves at a seam only if it also does just before it, or a little later."""
    held: list[Separation] = []
    movers: set[int] = set()
    for separation in separations:
        moving = {blob.track for blob in separation.blobs if blob.moving}
        if held and separation.time - held[0].time >= _JOLT_SECONDS:
            yield from (_at_rest_but(movers | moving, jolted) for jolted in held)
            held = []
        is_first = bool(seams) and separation.time >= seams[0] - TIME_TOLERANCE
        if is_first:
            seams.popleft()
        if is_first or held:
            held.append(separation)
        else:
            movers = moving
            yield separation
    yield from (_at_rest_but(movers, jolted) for jolted in held)


def _at_rest_but(movers: set[int], separation: Separation) -> Separation:
    blobs = (
        blob._replace(moving=blob.moving and blob.track in movers) for blob in separation.blobs
    )
    return replace(separation, blobs=tuple(blobs))


def _warning(earlier: Part, later: Part) -> str:
    name, other = later.info.name, earlier.info.name
    if later.seam.changes_view:
        return f"{name} shows another view than {other}, so its scene was learned anew"
    if later.clock_gap < 0:
        return f"by its time tag, {name} was recorded before {other}; check the files' order"
    if later.clock_gap:
        return f"by its time tag, {name} begins {later.clock_gap:.0f} s after {other} ends"
    return f"{name} does not carry on from {other}; footage may be missing between them"
