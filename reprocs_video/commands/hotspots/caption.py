"""Extend a clock's ticking digits to its whole caption, since the hours and date change too."""

import cv2
import numpy as np

from reprocs_video.algorithms.vectors import Reals
from reprocs_video.commands.hotspots.changes import HIGH, Changes, Window
from reprocs_video.commands.hotspots.patches import bounding_box, opened, widen

_MEDIAN_SAMPLES = 20  # of which the usual picture is the median
_SPACE = 1.5  # the widest gap within a line, in heights of the text
_PADDING = 4  # the most that a banner reaches beyond its text, in heights of the text
_FLAT = 10  # grey levels by which a banner may vary
_EDGE = 0.45  # of the digits' contrast; a smaller step is no edge of a letter
_STROKE = 0.4  # the least height of a stroke, relative to the line's
_BANNER_FILL = 0.9  # of its bounding box


def caption_around(digits: Window, changes: Changes) -> Window:
    """Return the box around the line of text that holds `digits`, with any banner behind it."""
    luma = changes.samples.pictures[..., 0]
    usual = np.median(luma[:: len(luma) // _MEDIAN_SAMPLES + 1], axis=0)
    darkest, brightest = np.percentile(luma[:, *digits], [100 - HIGH, HIGH], axis=0)
    swing = brightest - darkest
    inked = swing >= swing.max() / 2  # the rest is leaves or coding noise beside the digits
    first, last = np.flatnonzero(inked.any(axis=1))[[0, -1]] + digits[0].start
    rows = slice(int(first), int(last) + 1)
    line = rows, _columns_of_line((rows, digits[1]), usual, float(np.median(swing[inked])))
    return _banner_behind(line, usual) or widen(line, (rows.stop - rows.start) // 4, usual.shape)


def _columns_of_line(digits: Window, usual: Reals, contrast: float) -> slice:
    """Follow upright strokes to the left and right of the digits, up to a gap that is too wide."""
    rows, columns = digits
    height = rows.stop - rows.start
    edges = np.pad(np.abs(usual[:, 2:] - usual[:, :-2]) > _EDGE * contrast, ((0, 0), (1, 1)))
    # A railing has such edges too, but they go on above or below the line.
    beyond = rows.start - 1 - height // 3, rows.stop + height // 3
    railing = edges[[row for row in beyond if 0 <= row < len(edges)]].any(axis=0)
    # Strokes run through much of the line's height, if not quite upright. Leaves do not.
    widened = cv2.dilate(edges[rows].view(np.uint8), np.ones((1, 3), np.uint8))
    strokes = widened.mean(axis=0) > _STROKE
    writing = strokes & ~railing

    left, right, space = columns.start, columns.stop, round(_SPACE * height)
    while (found := np.flatnonzero(writing[right : right + space])).size:
        right += int(found[-1]) + 1
    while (found := np.flatnonzero(writing[:left][::-1][:space])).size:
        left -= int(found[-1]) + 1
    return slice(left, right)


def _banner_behind(line: Window, usual: Reals) -> Window | None:
    """Return the flat rectangle that the line is written on, if one fits it closely."""
    border = np.zeros(usual.shape, bool)
    border[widen(line, 2, usual.shape)] = True
    border[widen(line, 1, usual.shape)] = False
    flat = np.abs(usual - np.median(usual[border])) < _FLAT
    flat[line] = True
    _, labels = cv2.connectedComponents(opened(flat, 2).view(np.uint8), connectivity=4)
    patch = labels == labels[line[0].start, line[1].start]
    box = bounding_box(*np.nonzero(patch))
    height = line[0].stop - line[0].start
    fits = patch[widen(line, _PADDING * height, usual.shape)].sum() == patch.sum()
    is_taller = len(patch[box]) > height + 2  # by more than a pixel above and below
    return box if fits and is_taller and patch[box].mean() > _BANNER_FILL else None
