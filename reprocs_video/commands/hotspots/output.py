"""The files that `hotspots` writes."""

from pathlib import Path

import cv2
import numpy as np

from reprocs_video.commands.hotspots.picture import draw_picture
from reprocs_video.commands.hotspots.samples import Samples
from reprocs_video.commands.hotspots.search import Hotspot
from reprocs_video.files import replacing, writing_to
from reprocs_video.frame import Bytes

PICTURE, IGNORE, COURSES = "hotspots.png", "ignore.png", "courses.csv"


def write_hotspots(folder: Path, hotspots: list[Hotspot], samples: Samples) -> None:
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
    _write_png(folder / IGNORE, ignore_picture(hotspots, samples.example.size))
    _write_png(folder / PICTURE, draw_picture(hotspots, samples.example, samples.times))
    with replacing(folder / COURSES) as file:
        names = ["time", *(f"hotspot_{number}" for number in range(1, len(hotspots) + 1))]
        table = np.column_stack([samples.times, *(hotspot.course for hotspot in hotspots)])
        np.savetxt(file, table, fmt="%.3f", delimiter=",", header=",".join(names), comments="")


def _write_png(path: Path, pixels: Bytes) -> None:
    with replacing(path) as file:
        file.write(cv2.imencode(".png", pixels)[1].tobytes())


def ignore_picture(hotspots: list[Hotspot], size: tuple[int, int]) -> Bytes:
    """White on the hotspots and black elsewhere."""
    picture = np.zeros(size[::-1], np.uint8)
    for hotspot in hotspots:
        x, y, width, height = hotspot.box
        picture[y : y + height, x : x + width][hotspot.mask] = 255
    return picture
