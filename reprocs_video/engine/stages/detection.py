"""Turns the support into subjects: those that touch are split, and the pieces of one are joined."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from reprocs_video.compiling import kernel
from reprocs_video.engine.grid import Plane, above
from reprocs_video.engine.learning.rest import change_floor, has_changed
from reprocs_video.engine.stages.components import Region, regions
from reprocs_video.engine.stages.recovery import Fit
from reprocs_video.engine.stages.support import Support
from reprocs_video.engine.stages.votes import elect, overlap, owners
from reprocs_video.frame import Bytes, Floats

MIN_LOGIT = 0.5  # the logit that a component must reach, to be worth following
SAME_SUBJECT = 0.55  # the IoU from which two components have voted for one box
BODY_MARGIN = 0.12  # of a box's size, around it, in which cells still count as its body
PULL = 0.6  # weight of its cells in the place of a group's member, against its predicted place
CHROMA_WEIGHT = 3.0  # in an appearance, beside luma

F = np.float32


class Detection(NamedTuple):
    region: Region
    place: complex
    """The middle of its body's box, as x + iy. The box includes hidden parts, but no tail."""
    size: complex
    """The width + i height of that box."""
    fill: float
    """The share of the box that is filled by cells that voted for it: how sure the box is."""
    component: int
    """The number of its connected component, which detections that touch have in common."""
    is_whole: bool
    """Whether it is exactly one connected component."""
    area: int
    peak: float
    """Its highest logit."""
    mass: float
    """The sum of its logits."""
    changed: int
    """Cells of its body that look different from before."""
    appearance: Floats
    """The mean Y, U and V of its upper half, and of its lower half."""

    @property
    def box(self) -> Floats:
        return box_of(self.place, self.size)

    def joined(self, piece: "Detection") -> "Detection":
        place, size = _place_and_size(enclosing(np.array([self.box, piece.region.bounds], F)))
        return self._replace(
            region=self.region.joined(piece.region),
            place=place,
            size=size,
            is_whole=False,
            area=self.area + piece.area,
            mass=self.mass + piece.mass,
            changed=self.changed + piece.changed,
        )

    def divided(self, boxes: Floats) -> Iterator[tuple[int, "Detection"]]:
        """Its parts for the subjects that are expected in `boxes`, (count, 4), by their index."""
        ((rows, columns), cells), bounds = self.region, np.array(self.region.bounds)
        inward = (bounds[:2] - boxes[:, :2]).clip(0) + (bounds[2:] - boxes[:, 2:]).clip(max=0)
        middles, sizes = (boxes[:, :2] + boxes[:, 2:]) / 2 + inward, boxes[:, 2:] - boxes[:, :2]
        down, across = np.nonzero(cells)
        x, y = across + F(columns.start + 0.5), down + F(rows.start + 0.5)
        spans = zip(middles.tolist(), sizes.tolist(), strict=True)
        nearest = np.argmin(
            [((x - a) / w) ** 2 + ((y - b) / h) ** 2 for (a, b), (w, h) in spans], 0
        )
        owner = np.zeros(cells.shape, np.int16)
        owner[down, across] = nearest
        areas = np.bincount(nearest)
        sums = np.column_stack([np.bincount(nearest, x), np.bincount(nearest, y)])
        for index in np.flatnonzero(areas).tolist():
            area = int(areas[index])
            middle = middles[index] + PULL * (sums[index] / area - middles[index])
            share = area / self.area
            part = self._replace(
                region=self.region.part(owner == index),
                place=complex(*middle),
                size=complex(*sizes[index]),
                is_whole=False,
                area=area,
                mass=share * self.mass,
                changed=round(share * self.changed),
            )
            yield index, part


class _Candidate(NamedTuple):
    region: Region
    box: Floats
    fill: float
    component: int
    is_whole: bool


def detect(support: Support, fit: Fit, anchor: Floats | None) -> list[Detection]:
    """`anchor` is each cell's luma residual when it last changed."""
    candidates = [
        candidate
        for number, component in enumerate(regions(above(support.logits, 0)))
        if support.logits[component.box].max() > MIN_LOGIT
        for candidate in _split(component, number, support)
    ]
    luma, floor = fit.luma_residual, change_floor(fit)
    planes = support.logits, fit.picture, luma, luma if anchor is None else anchor
    detections = []
    for region, box, *facts in _joined(candidates):
        (rows, columns), cells = region
        figures = _measure(cells, rows.start, columns.start, body_of(box), *planes, floor)
        detections.append(Detection._make((region, *_place_and_size(box), *facts, *figures)))
    return detections


def box_of(place: complex, size: complex) -> Floats:
    """Its left, top, right and bottom."""
    low, high = place - size / 2, place + size / 2
    return np.array([low.real, low.imag, high.real, high.imag], F)


def _place_and_size(box: Floats) -> tuple[complex, complex]:
    left, top, right, bottom = box.tolist()
    size = complex(max(right - left, 1), max(bottom - top, 1))
    return complex(left + right, top + bottom) / 2, size


def containment(box: Floats, others: Floats) -> Floats:
    """For each of `others`, the share of it or of `box`, whichever is smaller, that both hold."""
    areas = (others[:, 2:] - others[:, :2]).prod(1)
    return shared_areas(box, others) / np.minimum(areas, (box[2:] - box[:2]).prod())


def shared_areas(box: Floats, others: Floats) -> Floats:
    sides = np.minimum(others[:, 2:], box[2:]) - np.maximum(others[:, :2], box[:2])
    return np.maximum(sides, 0).prod(1)


def enclosing(boxes: Floats) -> Floats:
    return np.concatenate([boxes[:, :2].min(0), boxes[:, 2:].max(0)])


def body_of(box: Floats) -> tuple[float, float, float, float]:
    """`box`, with a margin for the error of the votes."""
    left, top, right, bottom = box.tolist()
    margin = 1 + BODY_MARGIN * abs((right - left) * (bottom - top)) ** 0.5
    return left - margin, top - margin, right + margin, bottom + margin


def _split(component: Region, number: int, support: Support) -> Iterator[_Candidate]:
    (rows, columns), cells = component
    if support.sides is None:
        yield _Candidate(component, np.array(component.bounds, F), 1.0, number, True)
        return
    ballot = cells, rows.start, columns.start, support.sides
    elected = elect(*ballot)
    if len(elected) == 1:
        yield _Candidate(component, elected[0, :4], float(elected[0, 4]), number, True)
        return
    owner = owners(*ballot, elected)
    for index in np.flatnonzero(np.bincount(owner[cells > 0])):
        part = component.part(owner == index)
        yield _Candidate(part, elected[index, :4], float(elected[index, 4]), number, False)


def _joined(candidates: list[_Candidate]) -> list[_Candidate]:
    """Join the pieces that a post or a branch has parted."""
    if len(candidates) < 2:
        return candidates
    candidates = sorted(candidates, key=lambda candidate: -candidate.fill)
    joined: dict[int, _Candidate] = {}
    firsts = _first_alike(np.array([candidate.box for candidate in candidates]))
    for piece, first in zip(candidates, firsts.tolist(), strict=True):
        if (main := joined.get(first)) is not None:
            fill = main.fill + piece.fill
            box = main.box + (piece.box - main.box) * F(piece.fill / fill)
            piece = _Candidate(main.region.joined(piece.region), box, fill, main.component, False)
        joined[first] = piece
    return list(joined.values())


@kernel
def _first_alike(boxes: Floats) -> Plane:
    firsts = np.arange(len(boxes))
    for index in range(len(boxes)):
        for earlier in range(index):
            if firsts[earlier] == earlier and overlap(boxes[earlier], boxes[index]) > SAME_SUBJECT:
                firsts[index] = earlier
                break
    return firsts


@kernel
def _measure(
    cells: Plane,
    top: int,
    left: int,
    body: tuple[float, float, float, float],
    logits: Floats,
    picture: Bytes,
    luma: Floats,
    anchor: Floats,
    floor: F,
) -> tuple[int, float, float, int, Floats]:
    area = changed = 0
    peak = mass = 0.0
    colours, counts = np.zeros((2, 3), F), np.zeros(2, F)
    for y in range(top, top + cells.shape[0]):
        half = int(2 * y + 1 > body[1] + body[3])
        for x in range(left, left + cells.shape[1]):
            if cells[y - top, x - left]:
                area, peak, mass = area + 1, max(peak, logits[y, x]), mass + logits[y, x]
                if body[0] <= x + 0.5 <= body[2] and body[1] <= y + 0.5 <= body[3]:
                    changed += has_changed(luma[y, x], anchor[y, x], floor)
                counts[half] += 1
                for channel in range(3):
                    colours[half, channel] += picture[channel, y, x]
    appearance = np.empty(6, F)
    for index in range(6):
        half = index // 3 if counts[index // 3] else 1 - index // 3
        appearance[index] = (
            colours[half, index % 3] / counts[half] * (CHROMA_WEIGHT if index % 3 else 1)
        )
    return area, peak, mass, changed, appearance
