"""Search one input, and write the three files of `hotspots`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from reprocs_video.commands.hotspots.picture import draw_picture
from reprocs_video.commands.hotspots.samples import FrameSource, Samples, take_samples
from reprocs_video.commands.hotspots.search import MIN_SAMPLES, Hotspot, find_hotspots
from reprocs_video.errors import ReprocsError
from reprocs_video.files import replacing, writing_to
from reprocs_video.frame import Bytes
from reprocs_video.results.folder import check_names
from reprocs_video.video import open_video

PICTURE, IGNORE, COURSES = "hotspots.png", "ignore.png", "courses.csv"


@dataclass(frozen=True)
class SearchResult:
    hotspots: list[Hotspot]
    warnings: list[str]
    damage: str | None
    """Where and how the input is broken, if it is."""


def run_hotspots(
    source: str | Path,
    out: Path,
    *,
    overwrite: bool = False,
    on_frame: Callable[[], object] = lambda: None,
    **span: float | None,
) -> SearchResult:
    """`span` has the `start`, `end` and `fps` of `open_video`."""
    with open_video(source, **span) as video:
        check_names(out, [PICTURE, COURSES, IGNORE], overwrite, filter(None, [video.info.path]))
        frames = FrameSource(video, on_frame)
        samples = take_samples(frames)
    if len(samples.times) < MIN_SAMPLES:
        raise ReprocsError(
            f"{video.info.name}: has too few frames to show what keeps changing "
            f"({len(samples.times)}); give it at least {MIN_SAMPLES}"
        )
    hotspots = find_hotspots(samples)
    _write_files(out, hotspots, samples)
    return SearchResult(hotspots, video.warnings, frames.damage)


def _write_files(folder: Path, hotspots: list[Hotspot], samples: Samples) -> None:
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
