"""A burnt-in clock, whose digits change and are no subject."""

from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from training.fields import SIDE, Planes, Random, between, chance

_STROKE_FONTS = cv2.FONT_HERSHEY_PLAIN, cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX
_DIGITS = list("0123456789")
_LETTERS = _DIGITS * 4 + list("::::--//  CAMPFWedSun")
_FINE = 3  # pixels to a cell, in which it is drawn


class _Style(NamedTuple):
    """Lengths are in those pixels."""

    left: float
    base: float
    height: float
    pitch: float
    weight: int
    edge: int
    """The width of an outline in the opposite shade."""
    banner: int
    """The opacity of a box behind the text."""
    stroke_font: int | None
    """One of OpenCV's, or None for Pillow's own."""


def clock(random: Random) -> list[Planes]:
    """Its layer: now, a picture ago, and in the model."""
    count = random.integers(5, 22)
    ticking = random.integers(count)
    style, text = _any_style(random, ticking), random.choice(_LETTERS, count)
    distances = np.arange(count) - ticking
    changes = (distances == 0) | ((abs(distances) < 5) & (random.random(count) < 0.25))
    text[changes] = random.choice(_DIGITS, changes.sum())

    def ticked() -> np.ndarray:
        return np.where(changes, random.choice(_DIGITS, count), text)

    # Some cameras turn each letter black or white, against what is behind it.
    dark_share = 0.3 if chance(random, 0.15) else chance(random, 0.12)
    levels = np.where(random.random((2, count)) < dark_share, 10, random.integers(215, 256))
    now = _lettered(text, levels[0], style)
    # The model holds one old minute, or a blur of many seconds.
    earlier = [_lettered(ticked(), levels[1], style) for _ in range(random.choice([1, 1, 2, 4]))]
    model = sum(earlier) / len(earlier)
    if chance(random, 0.3):  # the fit has relit the letters along with the scene
        model[:3] *= between(random, 0.6, 1.1)
    return [now, now if chance(random, 0.7) else _lettered(ticked(), levels[0], style), model]


def _any_style(random: Random, ticking: int) -> _Style:
    """The letter at the index `ticking` is in view."""
    height, side = _FINE * between(random, 4, 36), _FINE * SIDE
    pitch = height * random.uniform(0.65, 1)
    return _Style(
        left=random.uniform(0.15, 0.7) * side - ticking * pitch,
        base=random.uniform(height + 4, side - 4),
        height=height,
        pitch=pitch,
        weight=1 + int(height * random.uniform(0.03, 0.15)),
        edge=round(max(random.uniform(2, 3.5), 0.09 * height)) * chance(random, 0.45),
        banner=int(random.choice([0, 140, 255], p=[0.7, 0.1, 0.2])),
        stroke_font=int(random.choice(_STROKE_FONTS)) if chance(random, 0.5) else None,
    )


def _lettered(text: np.ndarray, levels: np.ndarray, style: _Style) -> Planes:
    canvas = np.zeros((_FINE * SIDE, _FINE * SIDE, 2), np.uint8)  # the grey, and its opacity
    rows = slice(max(round(style.base - 1.2 * style.height), 0), round(style.base + 4))
    columns = slice(max(round(style.left), 0), round(style.left + len(text) * style.pitch))
    canvas[rows, columns, 1] = style.banner
    for index, (letter, level) in enumerate(zip(text.tolist(), levels.tolist(), strict=True)):
        x = style.left + index * style.pitch
        if -style.pitch < x < len(canvas):
            for shade, edge in [(255 - level, style.edge)] * bool(style.edge) + [(level, 0)]:
                canvas[_glyph(letter, x, edge, style)] = shade, 255
    grey, opacity = cv2.split(cv2.resize(canvas, (SIDE, SIDE), interpolation=cv2.INTER_AREA))
    return np.float32([grey, grey, grey, opacity / 255])


def _glyph(letter: str, x: float, edge: int, style: _Style) -> np.ndarray:
    """True on the letter, widened by `edge`."""
    place, size = (round(x), round(style.base)), (_FINE * SIDE, _FINE * SIDE)
    if style.stroke_font is None:
        image, font = Image.new("1", size), ImageFont.load_default(1.4 * style.height)
        bold = style.weight // 4 + edge
        ImageDraw.Draw(image).text(place, letter, 1, font, "ls", stroke_width=bold)
        return np.asarray(image)
    scale = style.height / cv2.getTextSize("0", style.stroke_font, 1, 1)[0][1]
    ink = cv2.putText(np.zeros(size, np.uint8), letter, place, style.stroke_font, scale, 255)
    width = style.weight // 2 + 2 * edge + 1
    return cv2.dilate(ink, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))) > 127
