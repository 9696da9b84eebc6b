"""Run the `hotspots` command on one input."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from reprocs_video.commands.hotspots.output import COURSES, IGNORE, PICTURE, write_hotspots
from reprocs_video.commands.hotspots.samples import FrameSource, take_samples
from reprocs_video.commands.hotspots.search import MIN_SAMPLES, Hotspot, find_hotspots
from reprocs_video.errors import ReprocsError
from reprocs_video.results.folder import check_names
from reprocs_video.video import open_video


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
    start: float | None = None,
    end: float | None = None,
    fps: float | None = None,
    overwrite: bool = False,
    on_frame: Callable[[], object] = lambda: None,
) -> SearchResult:
    """Search `source`, and write the marked picture, the time courses and the mask into `out`."""
    with open_video(source, start=start, end=end, fps=fps) as video:
        check_names(out, [PICTURE, COURSES, IGNORE], overwrite, filter(None, [video.info.path]))
        frames = FrameSource(video, on_frame)
        samples = take_samples(frames)
    if len(samples.times) < MIN_SAMPLES:
        raise ReprocsError(
            f"{video.info.name}: has too few frames to show what keeps changing "
            f"({len(samples.times)}); give it at least {MIN_SAMPLES}"
        )
    hotspots = find_hotspots(samples)
    write_hotspots(out, hotspots, samples)
    return SearchResult(hotspots, video.warnings, frames.damage)
