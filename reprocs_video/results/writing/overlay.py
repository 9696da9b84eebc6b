"""The input with its objects' outlines, numbers and trails, and with the zones and their counts."""

from collections import deque
from itertools import pairwise

import cv2

from reprocs_video.analysis.zones import Zones
from reprocs_video.frame import Frame
from reprocs_video.results.tables import Counts, Entry
from reprocs_video.results.writing.canvas import Canvas
from reprocs_video.separation import Separation

_MOVING = (173, 42, 26)  # green
_RESTING = (180, 35, 170)  # amber
_ZONE_COLOURS = {"area": (190, 160, 70), "line": (175, 160, 185), "ignore": (150, 128, 128)}
_TRAIL_SECONDS = 2.0


class Overlay:
    """Give it every frame in order."""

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
        self._label_zones(canvas, entry.counts)
        return canvas.frame

    def _label_zones(self, canvas: Canvas, counts: Counts) -> None:
        for shape, outline in self._shapes:
            name, colour = shape.label, _ZONE_COLOURS[shape.role]
            if shape.role == "area":
                top = outline[outline[:, 1] <= outline[:, 1].min() + 1].mean(0)
                canvas.label(f"{name}: {counts[name, 'visits']}", complex(*top), 1j, colour)
            elif shape.role == "line":
                _label_line(canvas, name, [complex(*point) for point in outline], counts)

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
            canvas.label(str(blob.track), complex(blob.centre_x, blob.y - 2), -1j, colour)


def _label_line(canvas: Canvas, name: str, points: list[complex], counts: Counts) -> None:
    """Its name at its first point, and an arrow to each side with the count that way."""
    colour = _ZONE_COLOURS["line"]
    start, end = max(pairwise(points), key=lambda segment: abs(segment[1] - segment[0]))
    ahead, middle = (end - start) / abs(end - start), (start + end) / 2
    canvas.label(name, points[0], -ahead, colour)
    for side, way in (("left", -1j * ahead), ("right", 1j * ahead)):
        step = way * canvas.text_height
        tip = middle + step
        arrow = middle, tip, tip - step * (0.4 + 0.3j), tip, tip - step * (0.4 - 0.3j)
        canvas.lines([[(point.real, point.imag) for point in arrow]], colour)
        outwards = way / max(abs(way.real), abs(way.imag))
        canvas.label(f"{side} {counts[name, side]}", tip + 2 * way, outwards, colour)
