"""Draw on a frame: the overlay's outlines, trails and zones, and the reel's captions."""

from collections import deque
from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import ArrayLike

from reprocs_video.analysis.zones import Zones
from reprocs_video.frame import BLACK, NEUTRAL, WHITE, Frame
from reprocs_video.results.summary import Totals
from reprocs_video.results.writing.sinks import Entry
from reprocs_video.separation import Separation

Colour = tuple[int, int, int]
"""Y, U and V."""
Point = tuple[float, float]
TOP_CENTRE, BOTTOM_CENTRE, BOTTOM_LEFT = (0.5, 0.0), (0.5, 1.0), (0.0, 1.0)

_PIXELS_PER_LINE_WIDTH = 400  # of the longer side
_PIXELS_PER_FONT_SCALE, _MIN_FONT_SCALE = 1500, 0.36
_HALF_BOX_HEIGHT, _STROKE_WIDTH = 18, 1.4  # pixels, at a font scale of 1
_FONT = cv2.FONT_HERSHEY_SIMPLEX
MOVING = (173, 42, 26)  # green
_RESTING = (180, 35, 170)  # amber
_ZONE_COLOURS = {"area": (190, 160, 70), "line": (175, 160, 185), "ignore": (150, 128, 128)}
_TRAIL_SECONDS = 2.0
_LABEL_GAP = 2  # pixels
_BARB = 0.4 + 0.3j  # of an arrow's head, back and sideways, relative to its length


class Canvas:
    """A copy of a frame to draw on. Lines and text scale with its size."""

    def __init__(self, frame: Frame) -> None:
        self.frame = Frame(frame.y.copy(), frame.u.copy(), frame.v.copy(), frame.time, frame.matrix)
        side = max(frame.size)
        self._thickness = max(1, round(side / _PIXELS_PER_LINE_WIDTH / 2))  # in chroma pixels
        self._font_scale = max(side / _PIXELS_PER_FONT_SCALE, _MIN_FONT_SCALE)
        self.text_height = 2 * round(_HALF_BOX_HEIGHT * self._font_scale)

    def lines(self, paths: Sequence[ArrayLike], colour: Colour, closed: bool = False) -> None:
        """Each path is a row of (x, y)."""
        points = [np.round(path).astype(np.int32) for path in map(np.asarray, paths)]
        cv2.polylines(self.frame.y, points, closed, colour[:1], 2 * self._thickness - 1)
        for plane, level in zip(self.frame.planes[1:], colour[1:], strict=True):
            cv2.polylines(plane, points, closed, (level,), self._thickness, shift=1)

    def label(self, text: str, point: Point, anchor: Point, colour: Colour | None = None) -> None:
        """Write `text` in a box, black on `colour` or else white on black, kept within the frame.

        `anchor` is the spot of the box that lies on `point`, in shares of its width and height.
        """
        text = text.encode(errors="replace").decode()  # a file's name need not be UTF-8
        weight, margin = max(1, round(_STROKE_WIDTH * self._font_scale)), self.text_height // 4
        width = cv2.getTextSize(text, _FONT, self._font_scale, weight)[0][0] + 2 * margin
        height, (frame_width, frame_height) = self.text_height, self.frame.size
        left = _even(point[0] - anchor[0] * width, frame_width - width)
        top = _even(point[1] - anchor[1] * height, frame_height - height)
        levels = colour or (BLACK, NEUTRAL, NEUTRAL)
        for plane, level, step in zip(self.frame.planes, levels, (1, 2, 2), strict=True):
            rows = slice(top // step, (top + height) // step)
            plane[rows, left // step : (left + width) // step] = level
        ink, baseline = (BLACK if colour else WHITE,), (left + margin, top + height - margin)
        cv2.putText(self.frame.y, text, baseline, _FONT, self._font_scale, ink, weight, cv2.LINE_AA)


def _even(position: float, most: int) -> int:
    """Clamp, and round down to an even position, where the chroma planes have a pixel too."""
    return int(max(min(position, most), 0)) // 2 * 2


class Overlay:
    """Draws the overlay. Give it every frame in order, since it remembers the trails."""

    def __init__(self, zones: Zones) -> None:
        self._shapes = [(s, s.outline) for s in zones.shapes if s.role in _ZONE_COLOURS]
        self._directions = zones.directions
        self._recent: deque[tuple[float, dict[int, Point]]] = deque()

    def draw(self, entry: Entry) -> Frame:
        separation = entry.separation
        centres = {blob.track: (blob.centre_x, blob.centre_y) for blob in separation.blobs}
        self._recent.append((entry.time, centres))
        while entry.time - self._recent[0][0] > _TRAIL_SECONDS:
            self._recent.popleft()
        if not (separation.blobs or self._shapes):
            return separation.frame
        canvas = Canvas(separation.frame)
        self._draw_objects(canvas, separation)
        self.draw_zones(canvas, entry.totals)
        return canvas.frame

    def draw_zones(self, canvas: Canvas, totals: Totals) -> None:
        for shape, outline in self._shapes:
            canvas.lines([outline], _ZONE_COLOURS[shape.role], closed=not shape.is_line)
        for shape, outline in self._shapes:
            name, colour = shape.name, _ZONE_COLOURS[shape.role]
            if shape.role == "area":
                top = outline[outline[:, 1] <= outline[:, 1].min() + 1].mean(0)
                canvas.label(f"{name}: {totals.areas[name].visits}", tuple(top), TOP_CENTRE, colour)
            elif shape.role == "line":
                names, counts = self._directions[name], totals.lines[name]
                texts = f"{names['left']} {counts.left}", f"{names['right']} {counts.right}"
                _label_line(canvas, name, [complex(*point) for point in outline], texts)

    def _draw_objects(self, canvas: Canvas, separation: Separation) -> None:
        coloured = [(blob, MOVING if blob.moving else _RESTING) for blob in separation.blobs]
        for blob, colour in coloured:
            left, top, right, bottom = blob.xyxy
            patch = separation.mask_plane[top:bottom, left:right]
            outlines, _ = cv2.findContours(
                patch, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=(left, top)
            )
            canvas.lines(outlines, colour, closed=True)
            trail = [centres[blob.track] for _, centres in self._recent if blob.track in centres]
            canvas.lines([trail], colour)
        for blob, colour in coloured:  # afterwards, so that no line crosses a number
            above = blob.centre_x, blob.y - _LABEL_GAP
            canvas.label(str(blob.track), above, BOTTOM_CENTRE, colour)


def _label_line(canvas: Canvas, name: str, points: list[complex], texts: tuple[str, str]) -> None:
    """Draw its name, and an arrow with a text to its left and right. Points are x + iy."""
    start, end = max(pairwise(points), key=lambda segment: abs(segment[1] - segment[0]))
    ahead, middle = (end - start) / abs(end - start), (start + end) / 2
    _label_beside(canvas, name, points[0], -ahead)
    for text, way in zip(texts, (-1j * ahead, 1j * ahead), strict=True):
        step = way * canvas.text_height
        tip = middle + step
        arrow = middle, tip, tip - step * _BARB, tip, tip - step * _BARB.conjugate()
        canvas.lines([[(point.real, point.imag) for point in arrow]], _ZONE_COLOURS["line"])
        outwards = way / max(abs(way.real), abs(way.imag))
        _label_beside(canvas, text, tip + _LABEL_GAP * way, outwards)


def _label_beside(canvas: Canvas, text: str, point: complex, direction: complex) -> None:
    anchor = (1 - direction.real) / 2, (1 - direction.imag) / 2
    canvas.label(text, (point.real, point.imag), anchor, _ZONE_COLOURS["line"])
