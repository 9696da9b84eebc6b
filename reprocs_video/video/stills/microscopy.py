"""What ImageJ, OME and their kin say of a TIFF: which pages are moments, and how far apart."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from xml.etree import ElementTree

from tifffile import TiffFile, TiffPageSeries

from reprocs_video.errors import ReprocsError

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
_MAX_CHANNELS = 8  # more are rather frames that were saved under the wrong name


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
    area = first.keyframe.size
    positions = 1 + sum(series.keyframe.size > area / 4 for series in others)
    positions *= math.prod(
        n for axis, n in zip(first.axes, first.shape, strict=True) if axis in "RM"
    )
    if positions > 1:
        raise ReprocsError(f"{name}: holds {positions} positions; export each as its own file")
    return first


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


def frame_rate(file: TiffFile, warn: Callable[[str], None]) -> float | None:
    """The rate that OME or ImageJ recorded, if one did."""
    for read in (_ome_interval, _imagej_interval):
        with suppress(KeyError, TypeError, ValueError, ZeroDivisionError, ElementTree.ParseError):
            interval, unit = read(file)
            spelling = unit.strip(" .").casefold()
            seconds = [s for unit, s in _UNITS.items() if re.fullmatch(f"({unit})s?", spelling)]
            if not seconds:
                warn(f"the stack's time unit, {unit!r}, is unknown; --fps sets the rate")
            elif 1e-6 <= (rate := 1 / (interval * seconds[0])) <= 1e6:
                return rate
    return None


def _imagej_interval(file: TiffFile) -> tuple[float, str]:
    tags = file.imagej_metadata or {}
    if tags.get("finterval"):
        return float(tags["finterval"]), str(tags.get("tunit", "s"))
    return 1 / float(tags["fps"]), "s"


def _ome_interval(file: TiffFile) -> tuple[float, str]:
    pixels = ElementTree.fromstring(file.ome_metadata or "").find(".//{*}Pixels")
    if pixels is None:
        raise ValueError("no picture is described")
    if interval := float(pixels.get("TimeIncrement", 0)):
        return interval, pixels.get("TimeIncrementUnit", "s")
    planes = {int(plane.attrib["TheT"]): plane for plane in reversed(pixels.findall("{*}Plane"))}
    first, last = min(planes), max(planes)
    elapsed = float(planes[last].attrib["DeltaT"]) - float(planes[first].attrib["DeltaT"])
    return elapsed / (last - first), planes[first].get("DeltaTUnit", "s")
