"""The input with its objects' outlines, numbers and trails, and with the zones and their counts."""

from collections import deque
from itertools import pairwise

import cv2

from reprocs_video.analysis.zones import Zones
from reprocs_video.frame import Frame
from reprocs_video.results.summary import LineTotals, Totals
from reprocs_video.results.writing.canvas import BOTTOM_CENTRE, TOP_CENTRE, Canvas
from reprocs_video.results.writing.sink import Entry
from reprocs_video.separation import Separation

_MOVING = (173, 42, 26)  # green
_RESTING = (180, 35, 170)  # amber
_ZONE_COLOURS = {"area": (190, 160, 70), "line": (175, 160, 185), "ignore": (150, 128, 128)}
_TRAIL_SECONDS = 2.0
_LABEL_GAP = 2  # pixels
_BARB = 0.4 + 0.3j  # of an arrow's head, back and sideways, relative to its length


class Overlay:
    """Draws the overlay. Give it every frame in order, since it remembers the trails."""

    def __init__(self, zones: Zones) -> None:
        self._shapes = [(s, s.outline) for s in zones.shapes if s.role in _ZONE_COLOURS]
        self._recent: deque[tuple[float, dict[int, tuple[float, float]]]] = deque()

    def draw(self, entry: Entry) -> Frame:
        separation = entry.separation
        self._recent.append(
            (entry.time, {b.track: (b.centre_x, b.centre_y) for b in separation.blobs})
        )
        while entry.time - self._recent[0][0] > _TRAIL_SECONDS:
            self._recent.popleft()
        if not (separation.blobs or self._shapes):
            return separation.frame
        canvas = Canvas(separation.frame)
        for shape, outline in self._shapes:
            canvas.lines([outline], _ZONE_COLOURS[shape.role], closed=not shape.is_line)
        self._draw_objects(canvas, separation)
        self._label_zones(canvas, entry.totals)
        return canvas.frame

    def _label_zones(self, canvas: Canvas, totals: Totals) -> None:
        for shape, outline in self._shapes:
            name, colour = shape.label, _ZONE_COLOURS[shape.role]
            if shape.role == "area":
                top = outline[outline[:, 1] <= outline[:, 1].min() + 1].mean(0)
                canvas.label(f"{name}: {totals.areas[name].visits}", tuple(top), TOP_CENTRE, colour)
            elif shape.role == "line":
                _label_line(
                    canvas, name, [complex(*point) for point in outline], totals.lines[name]
                )

    def _draw_objects(self, canvas: Canvas, separation: Separation) -> None:
        for blob in separation.blobs:
            patch = separation.mask_plane[
                blob.y : blob.y + blob.height, blob.x : blob.x + blob.width
            ]
            outlines, _ = cv2.findContours(
                patch, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=(blob.x, blob.y)
            )
            colour = _MOVING if blob.moving else _RESTING
            canvas.lines(outlines, colour, closed=True)
            trail = [places[blob.track] for _, places in self._recent if blob.track in places]
            canvas.lines([trail], colour)
        for blob in separation.blobs:
            colour = _MOVING if blob.moving else _RESTING
            canvas.label(
                str(blob.track), (blob.centre_x, blob.y - _LABEL_GAP), BOTTOM_CENTRE, colour
            )


def _label_line(canvas: Canvas, name: str, points: list[complex], totals: LineTotals) -> None:
    """Draw its name, and an arrow with a count to each side. Points are x + iy."""
    start, end = max(pairwise(points), key=lambda segment: abs(segment[1] - segment[0]))
    ahead, middle = (end - start) / abs(end - start), (start + end) / 2
    _label_beside(canvas, name, points[0], -ahead)
    for text, way in ((f"left {totals.left}", -1j * ahead), (f"right {totals.right}", 1j * ahead)):
        step = way * canvas.text_height
        tip = middle + step
        arrow = middle, tip, tip - step * _BARB, tip, tip - step * _BARB.conjugate()
        canvas.lines([[(point.real, point.imag) for point in arrow]], _ZONE_COLOURS["line"])
        outwards = way / max(abs(way.real), abs(way.imag))
        _label_beside(canvas, text, tip + _LABEL_GAP * way, outwards)


def _label_beside(canvas: Canvas, text: str, point: complex, direction: complex) -> None:
    anchor = (1 - direction.real) / 2, (1 - direction.imag) / 2
    canvas.label(text, (point.real, point.imag), anchor, _ZONE_COLOURS["line"])
