"""The files that `hotspots` writes."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reprocs_video.commands.hotspots.samples import Samples
from reprocs_video.commands.hotspots.search import Hotspot
from reprocs_video.files import replacing, writing_to
from reprocs_video.frame import Bytes

PICTURE, IGNORE, COURSES = "hotspots.png", "ignore.png", "courses.csv"
_MAX_PLOTS = 8
_MARK = "magenta"


def write_hotspots(folder: Path, hotspots: list[Hotspot], samples: Samples) -> None:
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
    ignored = ignore_picture(hotspots, samples.example.size)
    with replacing(folder / IGNORE) as file:
        file.write(cv2.imencode(".png", ignored)[1].tobytes())
    with replacing(folder / COURSES) as file:
        names = ["time", *(f"hotspot_{number}" for number in range(1, len(hotspots) + 1))]
        table = np.column_stack([samples.times, *(hotspot.course for hotspot in hotspots)])
        np.savetxt(file, table, fmt="%.3f", delimiter=",", header=",".join(names), comments="")
    with replacing(folder / PICTURE) as file:
        _figure(hotspots, samples, ignored).savefig(file, format="png", dpi=100)


def ignore_picture(hotspots: list[Hotspot], size: tuple[int, int]) -> Bytes:
    """White on the hotspots and black elsewhere."""
    picture = np.zeros(size[::-1], np.uint8)
    for hotspot in hotspots:
        x, y, width, height = hotspot.box
        picture[y : y + height, x : x + width][hotspot.mask] = 255
    return picture


def _figure(hotspots: list[Hotspot], samples: Samples, ignored: Bytes) -> Figure:
    plotted = hotspots[:_MAX_PLOTS]
    heights = [min(10 * ignored.shape[0] / ignored.shape[1], 7.5), *[1.0] * len(plotted)]
    figure = Figure(figsize=(10, sum(heights) + 0.4 * len(heights)), layout="constrained")
    scene, *plots = figure.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    _mark(scene, samples.example.rgb(), hotspots)
    for number, (axes, hotspot) in enumerate(zip(plots, plotted, strict=True), 1):
        axes.plot(samples.times, hotspot.course, ".-", linewidth=0.6, markersize=3)
        axes.set_ylabel(f"{number}: {hotspot.kind}")
    if plots:
        plots[-1].set_xlabel("seconds (each dot is a sampled frame; heights are grey levels)")
    return figure


def _mark(axes: Axes, scene: Bytes, hotspots: list[Hotspot]) -> None:
    axes.imshow(scene)
    axes.autoscale(False)
    axes.set(title=f"Hotspots found: {len(hotspots) or 'none'}")
    axes.set_axis_off()
    for number, hotspot in enumerate(hotspots, 1):
        x, y, width, height = hotspot.box
        columns, rows = np.arange(x - 1, x + width + 1), np.arange(y - 1, y + height + 1)
        axes.contour(columns, rows, np.pad(hotspot.mask, 1), [0.5], colors=_MARK)
        label: dict[str, Any] = {
            "color": "white",
            "backgroundcolor": _MARK,
            "va": "top",
            "weight": "bold",
        }
        axes.annotate(
            str(number),
            (x, min(y + height, len(scene) - 1)),
            (3, -4),
            textcoords="offset points",
            **label,
        )
