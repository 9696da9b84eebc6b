"""What the default quality costs in bytes, and what its encoding loses."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.speed.bench import FULL_HD, LARGE_SCENE, SMALL_SCENES, Bench
from benchmarks.speed.timing import Row, run
from benchmarks.tools import COMMAND
from reprocs_video import Separation, open_video, separate
from reprocs_video.frame import Frame

SMALL_FRAMES, FULL_HD_FRAMES = 600, 150
FRAME_STEP = 7  # shares no factor with the usual keyframe intervals


def quality(bench: Bench) -> Iterator[Row]:
    yield from _of_clip(SMALL_SCENES[0], bench.clip(SMALL_SCENES[0], SMALL_FRAMES))
    yield from _of_clip("1080p", bench.clip(LARGE_SCENE, FULL_HD_FRAMES, FULL_HD))


def _of_clip(name: str, clip: Path) -> Iterator[Row]:
    with TemporaryDirectory() as out:
        run(*COMMAND, "separate", clip, "--out", out, "--quiet")
        videos = Path(out, "background.mp4"), Path(out, "foreground.mp4")
        for path in (*videos, Path(out, "mask.mkv")):
            size, given = path.stat().st_size, clip.stat().st_size
            detail = f"{size / 1e6:.2f} MB against {given / 1e6:.2f} MB (CRF 18)"
            yield Row(f"Size of {path.name} against the input, {name}", size / given, "x", detail)
        with (
            open_video(clip) as video,
            open_video(videos[0]) as back,
            open_video(videos[1]) as fore,
        ):
            frames = zip(separate(video), back, fore, strict=True)
            errors = sum(_errors(*frame) for frame in frames if frame[0].index % FRAME_STEP == 0)
    for path, (squares, count) in zip(videos, errors, strict=True):
        decibels = 10 * np.log10(255**2 * count / squares)
        yield Row(f"PSNR of {path.name}, {name}", decibels, "dB", "RGB, against the unencoded")


def _errors(separation: Separation, background: Frame, foreground: Frame) -> np.ndarray:
    """The sum and number of squared errors: in the whole background, and on the objects."""
    everywhere = background.rgb().astype(np.float32) - separation.background
    on_objects = (foreground.rgb().astype(np.float32) - separation.foreground)[separation.mask]
    return np.array([(np.square(error).sum(), error.size) for error in (everywhere, on_objects)])
