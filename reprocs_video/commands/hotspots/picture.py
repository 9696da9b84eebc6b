"""Draw `hotspots.png`: a frame with the hotspots marked, above a plot of each over time."""

import math

import cv2
import numpy as np

from reprocs_video.algorithms.vectors import Reals
from reprocs_video.commands.hotspots.search import Hotspot
from reprocs_video.frame import Bytes, Frame

_MAX_PLOTS = 8
# In pixels.
_WIDTH, _LEFT, _RIGHT = 1000, 60, 980
_MAX_SCENE_HEIGHT, _CAPTION_HEIGHT, _LABEL_SIDE = 750, 36, 24
_PLOT_HEIGHT, _PLOT_TOP, _PLOT_BOTTOM, _PLOT_PADDING = 150, 26, 126, 8
_TIME_TICKS, _LEVEL_TICKS = 10, 5  # at most
_INK, _PAPER, _GRID = (0, 0, 0), (255, 255, 255), (225, 225, 225)
_MARK, _CURVE = (255, 0, 255), (180, 119, 31)  # BGR
_FONT, _FONT_SCALE = cv2.FONT_HERSHEY_SIMPLEX, 0.5


def draw_picture(hotspots: list[Hotspot], scene: Frame, times: Reals) -> Bytes:
    """Return the picture in BGR. `times` are those of the hotspots' courses."""
    panels = [_caption(f"Hotspots found: {len(hotspots) or 'none'}"), _marked(scene, hotspots)]
    for number, hotspot in enumerate(hotspots[:_MAX_PLOTS], 1):
        panels.append(_plot(f"{number}: {hotspot.kind}", times, hotspot.course))
    if hotspots:
        panels.append(_caption("seconds (each dot is a sampled frame; heights are grey levels)"))
    return np.vstack(panels)


def _caption(text: str) -> Bytes:
    panel = _blank(_CAPTION_HEIGHT)
    _write(panel, text, (_LEFT + _RIGHT) // 2, _CAPTION_HEIGHT // 2)
    return panel


def _marked(scene: Frame, hotspots: list[Hotspot]) -> Bytes:
    scale = min((_RIGHT - _LEFT) / scene.size[0], _MAX_SCENE_HEIGHT / scene.size[1])
    width, height = (math.ceil(side * scale) for side in scene.size)
    left = (_LEFT + _RIGHT - width) // 2
    panel = _blank(height + _LABEL_SIDE)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    resized = cv2.resize(scene.rgb(), (width, height), interpolation=method)
    panel[:height, left : left + width] = resized[..., ::-1]
    for number, hotspot in enumerate(hotspots, 1):
        x, y, *size = (math.ceil(value * scale) for value in hotspot.box)
        x += left
        mask = cv2.resize(hotspot.mask.astype(np.uint8), size)
        edges, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=(x, y))
        cv2.polylines(panel, edges, True, _MARK, 2)
        below, half = y + size[1], _LABEL_SIDE // 2
        cv2.rectangle(panel, (x, below, _LABEL_SIDE, _LABEL_SIDE), _MARK, cv2.FILLED)
        _write(panel, str(number), x + half, below + half, _PAPER)
    return panel


def _plot(title: str, times: Reals, levels: Reals) -> Bytes:
    panel = _blank(_PLOT_HEIGHT)
    columns = _LEFT + _PLOT_PADDING, _RIGHT - _PLOT_PADDING
    rows = _PLOT_BOTTOM - _PLOT_PADDING, _PLOT_TOP + _PLOT_PADDING
    for label, x in _ticks(times, columns, _TIME_TICKS):
        cv2.line(panel, (x, _PLOT_TOP), (x, _PLOT_BOTTOM), _GRID)
        _write(panel, label, x, (_PLOT_BOTTOM + _PLOT_HEIGHT) // 2)
    for label, y in _ticks(levels, rows, _LEVEL_TICKS):
        cv2.line(panel, (_LEFT, y), (_RIGHT, y), _GRID)
        _write(panel, label, _LEFT // 2, y)
    cv2.rectangle(panel, (_LEFT, _PLOT_TOP), (_RIGHT, _PLOT_BOTTOM), _INK)
    _write(panel, title, (_LEFT + _RIGHT) // 2, _PLOT_TOP // 2)
    points = np.column_stack([_pixels(times, times, columns), _pixels(levels, levels, rows)])
    cv2.polylines(panel, [points], False, _CURVE, 1, cv2.LINE_AA)
    for point in points.tolist():
        cv2.circle(panel, point, 2, _CURVE, cv2.FILLED, cv2.LINE_AA)
    return panel


def _ticks(values: Reals, ends: tuple[int, int], most: int) -> list[tuple[str, int]]:
    """The label and pixel of each round number in the range of `values`."""
    least_step = (np.ptp(values) or 1) / most
    power = 10.0 ** math.floor(math.log10(least_step))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least_step)
    ticks = step * np.arange(math.ceil(values.min() / step), math.floor(values.max() / step) + 1)
    pixels = _pixels(ticks, values, ends).tolist()
    return [(f"{tick:.9g}", pixel) for tick, pixel in zip(ticks, pixels, strict=True)]


def _pixels(values: Reals, extent: Reals, ends: tuple[int, int]) -> np.ndarray:
    """Place `values` on an axis that shows the range of `extent` between the pixels `ends`."""
    return np.interp(values, (extent.min(), extent.max()), ends).round().astype(np.int32)


def _write(panel: Bytes, text: str, x: int, y: int, colour: tuple[int, ...] = _INK) -> None:
    """Write `text` centred on (x, y)."""
    (width, height), _ = cv2.getTextSize(text, _FONT, _FONT_SCALE, 1)
    corner = x - width // 2, y + height // 2
    cv2.putText(panel, text, corner, _FONT, _FONT_SCALE, colour, 1, cv2.LINE_AA)


def _blank(height: int) -> Bytes:
    return np.full((height, _WIDTH, 3), _PAPER, np.uint8)
