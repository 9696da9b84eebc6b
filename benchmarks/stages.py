"""What each stage of the engine adds: switch it off, and score real and staged clips again.

The product has no such switches, so each stage is replaced here, while it is measured.
"""

from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from multiprocessing import get_context
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import click
import numpy as np
from numba import njit

from benchmarks.accuracy.methods import from_file
from benchmarks.accuracy.scenes import find_scenes
from benchmarks.tools import footage_option, markdown, out_option, use_one_thread
from reprocs_video.algorithms.recovery import Recovery
from reprocs_video.engine import background
from reprocs_video.engine.camera import HOME
from reprocs_video.engine.texture import UNDECIDED
from tests.engine import troubles
from tests.engine.staging import Clip

STAGED_SECONDS = 12


def _no(*_: object) -> bool:
    return False


def _no_directions(learner) -> np.ndarray:
    return np.zeros((0, learner._block.shape[1]), np.float32)


def _no_recovery(_: object, frame: np.ndarray, *__: object) -> Recovery:
    return Recovery(np.zeros_like(frame), frame[:0], 0, True)


def _median_background(pictures: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.median(pictures, 0).astype(np.float32), seen


# For each stage, the names under `reprocs_video.engine` to replace.
STAGES: dict[str, dict[str, object]] = {
    "nothing": {},
    "sparse recovery": {"background.Projector.recover_sparse": _no_recovery},
    "learned subspace": {"directions.DirectionLearner.directions": _no_directions},
    "projection PCA after training": {"directions.DirectionLearner.observe": _no},
    "light directions": {
        f"background.{name}_RIDGE": 1e15 for name in ("GAIN", "OFFSET", "SHADING")
    },
    "saturation": {
        "background._saturate": njit(lambda y, u, v, seen_y, seen_u, seen_v: None),
        "background._subtract": njit(fastmath=True)(background._subtract.py_func),
    },
    "light switches": {"scene.light_was_switched": _no},
    "patches of light": {"scene.is_relit": _no},
    "first background": {"training.first_background": _median_background},
    "camera": {"camera.find_pose": lambda *_: HOME},
    "new views": {"scene.same_view": lambda *_: True, "samples.same_view": lambda *_: True},
    "blank frames": {"director.is_blank": _no, "window.is_blank": _no},
    "noise learning": {"noise.NOISE_MEMORY": 1e9},
    "unrest": {"evidence.MOST_UNREST": 1.0},
    "soft shadows": {"evidence.SHADOW_WEIGHT": 1.0},
    "texture vote": {"evidence.showing_through": lambda luma, *_: np.full_like(luma, UNDECIDED)},
    "hard shadows": {"shadows.HardShadows.erase": _no},
    "sway": {"scene.is_sway": _no},
    "ghosts": {"scene.is_ghost": _no},
    "outline": {"outline._redrawn": lambda cells, box, *rest: _blocks(cells, box, rest[-1])},
}


def _blocks(cells: np.ndarray, box: tuple[slice, slice], grid) -> np.ndarray:
    return (grid.enlarge_box(cells, box) > 127) * np.uint8(255)


def score_without(stage: str, footage: Path) -> tuple[dict[str, float], dict[str, float]]:
    """The F-measures of the real scenes, from their files, and of the staged ones, as pipes."""
    with ExitStack() as stack:
        for name, stand_in in STAGES[stage].items():
            stack.enter_context(patch(f"reprocs_video.engine.{name}", stand_in))
        real = {scene.name: from_file(scene) for scene in find_scenes(footage)}
        clips = {draw.__name__: Clip(draw, STAGED_SECONDS) for draw in troubles.ALL}
        return real, {name: clip.score(True, troubles.ONSET) for name, clip in clips.items()}


def _worst(before: dict[str, float], after: dict[str, float]) -> str:
    name = max(before, key=lambda name: before[name] - after[name])
    fell = before[name] - after[name] >= 0.005
    return f"`{name}` {before[name]:.2f} to {after[name]:.2f}" if fell else "none"


@click.command()
@footage_option
@out_option
@click.argument("stages", nargs=-1, type=click.Choice(list(STAGES)[1:]))
def main(footage: Path, out: Path, stages: tuple[str]) -> None:
    """Switch off every stage in turn, or only STAGES."""
    names = ["nothing", *stages] if stages else list(STAGES)
    with ProcessPoolExecutor(2, get_context("spawn"), use_one_thread) as pool:
        scores = list(pool.map(score_without, names, [footage] * len(names)))
    rows = [
        [name, f"{mean(real.values()):.3f}", *map(_worst, scores[0], (real, staged))]
        for name, (real, staged) in zip(names, scores, strict=True)
    ]
    header = ["switched off", "mean F", "largest fall, real scenes", "largest fall, staged clips"]
    out.mkdir(parents=True, exist_ok=True)
    (out / "stages.md").write_text(markdown(header, rows), encoding="utf-8")
    click.echo(markdown(header, rows))


if __name__ == "__main__":
    main()
