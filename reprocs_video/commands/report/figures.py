"""Draw the page's pictures and plots, each as a `data:` address."""

import base64
import io

import imageio.v3 as iio
import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MultipleLocator, PercentFormatter

from reprocs_video.analysis.events import Event
from reprocs_video.commands.report.wording import timecode
from reprocs_video.frame import Bytes, Floats
from reprocs_video.results.reading.tables import Activity

HEAT_COLOURS = matplotlib.colormaps["inferno"]
_COLUMNS = 900  # at most this many points are plotted, however long the footage
_INK, _GREY, _EVENT = "#1f5fa8", "#5b6470", "#e9a820"
_TICK_SECONDS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200)


def jpeg(pixels: Bytes, quality: int = 85) -> str:
    return _address("image/jpeg", iio.imwrite("<bytes>", pixels, extension=".jpg", quality=quality))


def heat_picture(heat: Floats, scene: Bytes | None) -> Bytes:
    """Lay `heat` over a dim, grey `scene` of its size. The root keeps rare paths visible."""
    level = np.sqrt(heat / np.percentile(heat[heat > heat.max() / 1000], 99)).clip(0, 1)
    colour = HEAT_COLOURS(0.2 + 0.8 * level)[..., :3] * 255
    dim = 40 if scene is None else 0.8 * scene.mean(axis=2, keepdims=True)
    cover = 0.65 * np.minimum(1, 4 * level)[..., None]
    return np.asarray(cover * colour + (1 - cover) * dim, np.uint8)


def heat_scale() -> str:
    return jpeg(HEAT_COLOURS(np.linspace(0.2, 1, 128)[None], bytes=True)[..., :3])


def activity_plot(activity: Activity | None, events: list[Event], start: float, end: float) -> str:
    figure = Figure(figsize=(11, 1.2 if activity is None else 2.4), layout="constrained")
    axes = figure.add_subplot()
    end = max(end, start + 0.1)
    if events:
        _mark_events(axes, events, (end - start) / _COLUMNS)
    if activity is None:
        axes.set_yticks([])
    else:
        _plot_foreground(axes, activity, (end - start) / _COLUMNS)
    _time_axis(axes, start, end)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(_GREY)
    axes.tick_params(colors=_GREY, labelsize=9)
    drawing = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "report"}):  # or its ids differ on each run
        figure.savefig(drawing, format="svg", metadata={"Date": None, "Creator": None})
    return _address("image/svg+xml", drawing.getvalue())


def _mark_events(axes: Axes, events: list[Event], column: float) -> None:
    """Mark each event at least a column wide, and as one with any that it then touches."""
    bars: list[tuple[float, float]] = []
    for event in events:
        start = bars.pop()[0] if bars and event.start <= sum(bars[-1]) else event.start
        bars.append((start, max(event.end - start, column)))
    along_the_top = axes.get_xaxis_transform()
    axes.broken_barh(bars, (0.92, 0.08), transform=along_the_top, color=_EVENT, linewidth=0)


def _plot_foreground(axes: Axes, activity: Activity, column: float) -> None:
    """Plot each column's peak, so that a moment's activity shows in hours of footage."""
    columns = (activity.times - activity.times[0]) // column
    firsts = np.flatnonzero(np.diff(columns, prepend=-1))
    times, peaks = activity.times[firsts], np.maximum.reduceat(activity.foreground, firsts)
    axes.fill_between(times, peaks, color=_INK, alpha=0.3, linewidth=0)
    axes.plot(times, peaks, color=_INK, linewidth=1)
    axes.set_ylim(0, max(1.2 * peaks.max(), 0.001))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylabel("foreground", color=_GREY, fontsize=9)


def _time_axis(axes: Axes, start: float, end: float) -> None:
    least = (end - start) / 11
    step = next((s for s in _TICK_SECONDS if s >= least), 10800 * np.ceil(least / 10800))
    axes.set_xlim(start, end)
    axes.xaxis.set_major_locator(MultipleLocator(step))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda time, _: timecode(time, step < 1)))


def _address(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"
