"""Which component continues which track: by assignment, and then by contact and by breakage."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from reprocs_video.engine.grid import Plane
from reprocs_video.engine.stages.components import MARGIN, Component, Evidence
from reprocs_video.engine.tracking.contact import divided, trimmed, united
from reprocs_video.engine.tracking.track import TRIAL, Sighting, Track

MAX_GAP = 4.0  # cells between a slow track's predicted box and its component
MAX_FIRST_STEP = 16.0  # the same for a small one whose velocity is unknown
AREA_SLACK = 1.3  # times its usual area, that an object's pieces may add up to
SCRAP = 0.15  # share of an object's area, under which a piece of it is no subject itself

_FORBIDDEN = 1e9


class Matches(NamedTuple):
    sightings: dict[int, Sighting]
    """For the index of each track that was seen."""
    newcomers: list[tuple[Component, bool]]
    """The other components, and whether each is a large piece that has come off an object."""


def match(tracks: list[Track], evidence: Evidence, time: float, limit: int | None) -> Matches:
    components = evidence.components()
    if not (tracks and components):
        return Matches({}, [(component, False) for component in components])
    places = np.array([track.predicted(time) for track in tracks])
    shifts = places - [track.component.centre for track in tracks]
    expected = _corners([track.component for track in tracks])
    expected += np.column_stack([shifts.real, shifts.imag])
    gaps = _gaps(expected, _corners(components))
    parents = [row for row, track in enumerate(tracks) if track.confirmed and not track.misses]
    is_piece = (gaps[parents].max(2) <= 0).any(0)
    gaps[~_are_alike(tracks, components)] = _FORBIDDEN
    hosts = _hosts(tracks, components, expected, gaps, limit)
    claims = hosts | _assign(tracks, components, places, gaps.max(2), hosts)
    sightings = dict(_shared_out(tracks, components, claims, places, evidence))
    claimed = set(claims.values())
    loose = [(c, bool(is_piece[i])) for i, c in enumerate(components) if i not in claimed]
    sightings, newcomers = _with_pieces(tracks, Matches(sightings, loose), evidence, limit)
    for row, sighting in sightings.items():
        if limit and sighting.component.area > AREA_SLACK * tracks[row].usual_area:
            sightings[row] = sighting._replace(component=trimmed(sighting.component, evidence))
    return Matches(sightings, newcomers)


def _shared_out(
    tracks: list[Track],
    components: list[Component],
    claims: dict[int, int],
    places: Plane,
    evidence: Evidence,
) -> Iterator[tuple[int, Sighting]]:
    """A component that several subjects claim is divided among them."""
    claimants = defaultdict(list)
    for row, column in claims.items():
        claimants[column].append(row)
    for column, rows in claimants.items():
        rows = [row for row in rows if tracks[row].identity] or rows
        if len(rows) == 1:
            yield rows[0], Sighting(components[column])
        else:
            guesses = [tracks[row].component._replace(centre=places[row]) for row in rows]
            for index, part in divided(components[column], guesses, evidence):
                yield rows[index], Sighting(part, is_shared=True)


def _corners(components: list[Component]) -> Plane:
    """(2, count, 2): the x and y of the top left and of the bottom right, margins included."""
    boxes = [component.region.box for component in components]
    corners = [((x.start, y.start), (x.stop, y.stop)) for y, x in boxes]
    return np.array(corners, np.float32).swapaxes(0, 1)


def _gaps(these: Plane, those: Plane) -> Plane:
    """(these, those, 2): cells between each two boxes, in x and in y. Overlap is negative."""
    starts = np.maximum(these[0, :, None], those[0])
    return starts - np.minimum(these[1, :, None], those[1]) + 2 * MARGIN


def _are_alike(tracks: list[Track], components: list[Component]) -> Plane:
    """An object does not turn into one of its scraps, nor into a giant that passes over it.

    What grows where one has all but left the view is another that comes in.
    """
    growth = np.array([c.area for c in components]) / [[t.component.area] for t in tracks]
    most = [[1.1 if _is_leaving(track) else SCRAP**-2] for track in tracks]
    return (growth >= SCRAP) & (growth <= most) | [[not track.confirmed] for track in tracks]


def _is_leaving(track: Track) -> bool:
    has_shrunk = 2 * track.component.area < track.usual_area
    return has_shrunk and track.component.is_at_edge and track.roams


def _hosts(
    tracks: list[Track], components: list[Component], boxes: Plane, gaps: Plane, limit: int | None
) -> dict[int, int]:
    """For each subject that may have run into another, the component that covers its place.

    What was alone only briefly may be a piece of the other, so it is told apart as briefly,
    unless the two go opposite ways.
    """
    cover = np.maximum(2 * MARGIN - gaps, 0).prod(2) / (boxes[1] - boxes[0]).prod(1)[:, None]
    hosts = {
        row: column
        for row, (track, column) in enumerate(zip(tracks, cover.argmax(1).tolist(), strict=True))
        if track.identity
        and (limit or not track.misses)
        and cover[row, column] > 0.5
        and AREA_SLACK * components[column].area > track.component.area
    }
    return {
        row: column
        for row, column in hosts.items()
        if limit
        or tracks[row].alone_for > 0
        or any(_pass(tracks[row], tracks[other]) for other in hosts if hosts[other] == column)
    }


def _pass(this: Track, that: Track) -> bool:
    are_opposed = (this.velocity * that.velocity.conjugate()).real < 0
    return are_opposed and abs(this.velocity - that.velocity) * TRIAL > this.side + that.side


def _assign(
    tracks: list[Track],
    components: list[Component],
    places: Plane,
    gaps: Plane,
    hosts: dict[int, int],
) -> dict[int, int]:
    """One to one, subjects first. One that has a host would sooner share it than match badly."""
    areas = np.array([component.area for component in components])
    sides = np.array([track.side for track in tracks])
    costs = np.abs(places[:, None] - [component.centre for component in components])
    costs += np.abs(sides[:, None] - np.sqrt(areas))
    costs += MAX_GAP * np.array([[bool(track.misses)] for track in tracks])
    steps = np.abs(places - [track.place for track in tracks])
    is_new = [track.sightings == 1 for track in tracks]
    reach = np.where(is_new, np.maximum(MAX_FIRST_STEP, 3 * sides), MAX_GAP + steps / 3)[:, None]
    worst = np.full(len(tracks), _FORBIDDEN)
    worst[list(hosts)] = 2 * sides[list(hosts)]
    costs = np.where(gaps <= reach, costs, _FORBIDDEN).clip(max=worst[:, None])
    chosen: dict[int, int] = {}
    is_subject = np.array([track.identity > 0 and not track.misses for track in tracks])
    for rows in map(np.flatnonzero, (is_subject, ~is_subject)):
        taken = list(chosen.values())
        costs[:, taken] = worst[:, None]
        for index, column in zip(*linear_sum_assignment(costs[rows]), strict=True):
            if costs[rows[index], column] < worst[rows[index]]:
                chosen[int(rows[index])] = int(column)
    return chosen


def _with_pieces(
    tracks: list[Track], matches: Matches, evidence: Evidence, limit: int | None
) -> Matches:
    """Give a loose component to the object nearby whose usual area it makes up.

    A large piece that stays apart is a subject of its own, unless all subjects are accounted for.
    """
    sightings, loose = matches
    rows = [row for row in sightings if tracks[row].confirmed]
    if not (rows and loose):
        return Matches(sightings, [(component, False) for component, _ in loose])
    is_full = sum(tracks[row].identity > 0 for row in rows) == limit
    bodies = _corners([sightings[row].component for row in rows])
    gaps = _gaps(_corners([component for component, _ in loose]), bodies).max(2)
    sightings, newcomers = dict(sightings), []
    for (piece, came_off), own_gaps in zip(loose, gaps, strict=True):
        row = rows[own_gaps.argmin()]
        track, (body, is_shared, is_broken) = tracks[row], sightings[row]
        is_large = piece.area > SCRAP * track.usual_area
        fits = body.area + piece.area <= AREA_SLACK * track.usual_area
        fits &= not (body.is_at_edge and piece.is_at_edge)  # one comes in as another leaves
        if (
            own_gaps.min() <= track.side / 2
            and (came_off or is_large or AREA_SLACK * body.area < track.usual_area)
            and (not is_large or (fits and (is_full or track.broken_for < TRIAL)))
        ):
            whole = evidence.measure(united(body.region, piece.region))
            sightings[row] = Sighting(whole, is_shared, is_broken or is_large)
        else:
            newcomers.append((piece, came_off and is_large and own_gaps.min() <= track.side))
    return Matches(sightings, newcomers)
