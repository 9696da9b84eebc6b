"""What the accuracy and speed benchmarks share: places, clips, tables and thread limits."""

import hashlib
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import av
import click
import cv2
import numpy as np
from threadpoolctl import threadpool_limits

COMMAND = [sys.executable, "-m", "reprocs_video"]
FFMPEG = ["ffmpeg", "-nostdin", "-loglevel", "error", "-y"]
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "reprocs-video", "clips")
FOLDER = click.Path(file_okay=False, path_type=Path)

footage_option = click.option(
    "--footage",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of scenes, each a folder with video.mp4 and truth.mkv.",
)
clips_option = click.option(
    "--clips", required=True, type=FOLDER, help="A folder of clips, with boxes.csv and tracks."
)
out_option = click.option(
    "--out", type=FOLDER, default="benchmark-output", show_default=True, help="For the results."
)


def pictures(path: Path, pixel_format: str) -> Iterator[np.ndarray]:
    with av.open(path) as container:
        for frame in container.decode(video=0):
            yield frame.to_ndarray(format=pixel_format)


def derived(source: Path, *options: str, before: Sequence[str] = ()) -> Path:
    """The clip that ffmpeg makes of `source` with these options. It is made once, and cached."""
    recipe = repr((source.resolve(), source.stat().st_mtime_ns, before, options))
    clip = CACHE / f"{hashlib.sha256(recipe.encode()).hexdigest()[:16]}{source.suffix}"
    if not clip.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        unfinished = clip.with_stem(f"unfinished-{os.getpid()}")
        subprocess.run([*FFMPEG, *before, "-i", source.resolve(), *options, unfinished], check=True)
        unfinished.replace(clip)
    return clip


def use_one_thread() -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
