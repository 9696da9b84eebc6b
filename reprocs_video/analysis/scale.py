"""From pixels to the units of the world."""

import re
from typing import NamedTuple

from reprocs_video.errors import SettingsError

_LENGTH = re.compile(r"\s*(\d{1,9}(?:[.,]\d{1,20})?|\.\d{1,20})\s*([^\W\d_]{1,20})\s*")
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_PIXELS = ("px", "pixel", "pixels")
METRES = ("m", "metre", "metres", "meter", "meters")
_KMH_PER_METRE_A_SECOND = 3.6


class Scale(NamedTuple):
    unit: str = "px"
    per_pixel: float = 1.0
    """The length of one pixel of the input."""

    def locate(self, centre: complex, foot: complex) -> tuple[complex, float]:
        """Return a subject's position in the unit, and the length of one of its pixels."""
        return centre * self.per_pixel, self.per_pixel


def in_kmh(speed: float, unit: str) -> float | None:
    """Convert metres a second. Return None for any other unit."""
    return speed * _KMH_PER_METRE_A_SECOND if unit in METRES else None


def parse_scale(text: str) -> Scale:
    """Read `250px=40cm`, in either order."""
    try:
        lengths = [parse_length(side) for side in text.split("=")]
        lengths.sort(key=lambda length: length[1] != "px")
        if [unit == "px" for _, unit in lengths] != [True, False]:
            raise ValueError("it needs pixels on one side of =, and a unit on the other")
    except ValueError as error:
        raise SettingsError(f"--scale {text!r}: {error}; write it like 250px=40cm") from error
    (pixels, _), (length, unit) = lengths
    return Scale(unit, length / pixels)


def parse_length(text: str) -> tuple[float, str]:
    """Read `40cm` or `2,5 m`, or raise a `ValueError` that says what is wrong."""
    if not (match := _LENGTH.fullmatch(text)) or not match[2].isalpha():
        raise ValueError(f"{text.strip()!r} is not a number with a unit")
    if not (length := parse_number(match[1])):
        raise ValueError("a length must be more than 0")
    unit = match[2].lower()
    return length, "px" if unit in _PIXELS else unit


def parse_number(text: str) -> float:
    """Read `2.5` or `2,5`. Raise a `ValueError` for `1.000`, which depends on the country."""
    decimal = text.replace(",", ".")
    if _THOUSANDS_OR_DECIMALS.fullmatch(text):
        choices = f"{decimal.replace('.', '')} or {decimal}0"
        raise ValueError(f"{text} could have thousands or decimals (use {choices})")
    return float(decimal)
