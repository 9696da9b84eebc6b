"""Read a TIFF's ImageJ or OME metadata: which pages are frames, and their times."""

import math
import re
import statistics
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple
from xml.etree import ElementTree

from tifffile import TiffFile, TiffPageSeries

from reprocs_video.errors import ReprocsError
from reprocs_video.video.info import MAX_RATE, MIN_RATE

THUMBNAIL_SHARE = 0.25  # of the frames' area, at most
_UNITS = {
    r"ns(ec)?|nanosec(ond)?": 1e-9,
    r"([uμ]|\\u00b5)s(ec)?|microsec(ond)?": 1e-6,  # ImageJ writes µ as an escape
    r"ms(ec)?|millisec(ond)?": 1e-3,
    r"s(ec(ond)?)?": 1.0,
    r"min(ute)?": 60.0,
    r"h(r|our)?": 3600.0,
    r"d(ay)?": 86_400.0,
}
_TIME_AXES = "TIQ"  # the last two are axes with no name
_OTHER_AXES = {"Z": "slices", "C": "channels"}
_POSITION_AXES = "RM"  # regions and mosaic tiles
_MAX_CHANNELS = 8  # a longer channel axis is probably mislabelled time


class Timing(NamedTuple):
    rate: float | None = None
    durations: tuple[float, ...] = ()
    """Seconds from each moment to the next, if the time of every one was recorded."""


class _UnknownUnit(ReprocsError):
    """Its message is the unit."""


def recording_in(file: TiffFile, name: str) -> TiffPageSeries | None:
    """The series that its metadata describes, or None where each page is simply a frame."""
    if "<BinaryOnly" in (file.ome_metadata or "") and not file.is_micromanager:
        raise ReprocsError(
            f"{name}: one of an OME set whose metadata is in another file; open the file that "
            "has it, or export the set as one OME-TIFF"
        )
    is_described = file.is_ome or file.is_imagej or file.is_shaped or file.is_lsm or file.is_stk
    if not (is_described or file.is_micromanager):
        return None
    first, *others = [s for s in file.series if not s.keyframe.is_reduced] or file.series
    if first.kind in ("generic", "uniform") or (first.kind == "shaped" and others):
        return None
    positions = 1 + sum(s.keyframe.size > THUMBNAIL_SHARE * first.keyframe.size for s in others)
    sizes = zip(first.axes, first.shape, strict=True)
    positions *= math.prod(size for axis, size in sizes if axis in _POSITION_AXES)
    if positions > 1:
        raise ReprocsError(f"{name}: holds {positions} positions; export each as its own file")
    return first


def page_axes(series: TiffPageSeries) -> tuple[str, tuple[int, ...]]:
    """The names and sizes of the axes along which pages follow, without those of length 1."""
    axes = [(axis, size) for axis, size in zip(series.axes, series.shape, strict=True) if size > 1]
    outer = axes[: len(axes) - sum(size > 1 for size in series.keyframe.shape)]
    return "".join(axis for axis, _ in outer), tuple(size for _, size in outer)


def time_axis(axes: str, sizes: tuple[int, ...], assume_time: bool, name: str) -> int | None:
    """The place of time among the axes that count pages, or None for a single moment."""
    if axes in ("", "C") and math.prod(sizes) <= _MAX_CHANNELS:
        return None
    for axis in (*_TIME_AXES, *(_OTHER_AXES if assume_time else ())):
        if axis in axes:
            return axes.index(axis)
    held = " and ".join(
        f"{n} {_OTHER_AXES.get(a, 'planes')}" for a, n in zip(axes, sizes, strict=True)
    )
    raise ReprocsError(
        f"{name}: has {held} but no time axis; if they are moments, give their rate with --fps"
    )


def check_rows_are_not_pages(file: TiffFile, name: str) -> None:
    """Refuse an array of (time, height, width, channels) that was saved with a page per row."""
    width, height = file.pages.first.imagewidth, file.pages.first.imagelength
    if width <= _MAX_CHANNELS and height > _MAX_CHANNELS * width and len(file.pages) > 1:
        raise ReprocsError(
            f"{name}: its pages are {width}x{height}, as when an array is saved with its channels "
            "last; save it with the axes TYX or TCYX"
        )


def timing(file: TiffFile, warn: Callable[[str], None]) -> Timing:
    """What OME or ImageJ recorded. Measured times win over the interval that was set."""
    for read in (_ome_times, _ome_interval, _imagej_interval):
        try:
            found = read(file)
        except _UnknownUnit as unit:
            warn(f"the stack's time unit, {str(unit)!r}, is unknown; --fps sets the rate")
        except (KeyError, TypeError, ValueError, ZeroDivisionError, ElementTree.ParseError):
            continue
        else:
            if found.rate and MIN_RATE <= found.rate <= MAX_RATE:
                return found
    return Timing()


def _ome_times(file: TiffFile) -> Timing:
    """Each frame's recorded time. If some are missing or repeat, only the mean rate."""
    times = {
        int(plane.attrib["TheT"]): _seconds(plane.attrib["DeltaT"], plane.get("DeltaTUnit", "s"))
        for plane in _ome_pixels(file).findall("{*}Plane[@DeltaT]")
        if plane.get("TheC", "0") == plane.get("TheZ", "0") == "0"
    }
    first, last = min(times), max(times)
    steps = [times[later] - times[earlier] for earlier, later in pairwise(sorted(times))]
    if len(steps) < last or not all(0 < step < math.inf for step in steps):
        return Timing((last - first) / (times[last] - times[first]))
    usual = statistics.median(steps)
    return Timing(1 / usual, (*steps, usual))


def _ome_interval(file: TiffFile) -> Timing:
    tags = _ome_pixels(file).attrib
    return Timing(1 / _seconds(tags["TimeIncrement"], tags.get("TimeIncrementUnit", "s")))


def _imagej_interval(file: TiffFile) -> Timing:
    tags = file.imagej_metadata or {}
    if tags.get("finterval"):
        return Timing(1 / _seconds(tags["finterval"], str(tags.get("tunit", "s"))))
    return Timing(float(tags["fps"]))


def _ome_pixels(file: TiffFile) -> ElementTree.Element:
    pixels = ElementTree.fromstring(file.ome_metadata or "").find(".//{*}Pixels")
    if pixels is None:
        raise ValueError("no picture is described")
    return pixels


def _seconds(amount: str | float, unit: str) -> float:
    for spelling, seconds in _UNITS.items():
        if re.fullmatch(f"({spelling})s?", unit.strip(" .").casefold()):
            return float(amount) * seconds
    raise _UnknownUnit(unit)
