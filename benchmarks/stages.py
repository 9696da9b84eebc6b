"""What each stage of the engine adds: switch it off, and score real and staged clips again.

The product has no such switches, so each stage is replaced here, while it is measured.
"""

from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import click
import numpy as np

from benchmarks.accuracy.methods import from_file
from benchmarks.accuracy.scenes import find_scenes
from benchmarks.tools import footage_option, markdown, out_option, use_one_thread
from reprocs_video.algorithms.recovery import Recovery
from reprocs_video.engine.stages.alignment import HOME
from reprocs_video.engine.stages.recovery import RIDGES
from sample_clips import troubles
from sample_clips.staging import Clip

STAGED_SECONDS = 12
LONG_SCENES = "cdnet-"


def _no(*_: object) -> bool:
    return False


def _first(first: object, *_: object) -> object:
    return first


def _no_directions(subspace) -> np.ndarray:
    return np.zeros((0, subspace._tracker.basis.shape[1]), np.float32)


def _no_recovery(_: object, frame: np.ndarray, *__: object, **___: object) -> Recovery:
    return Recovery(np.zeros_like(frame), frame[:0], 0, True)


def _no_contest(learner, *_: object) -> np.ndarray:
    return np.zeros_like(learner.seen[0])


# For each stage, the names under `reprocs_video.engine` to replace.
STAGES: dict[str, dict[str, object]] = {
    "nothing": {},
    "network": {"step.refined": _first},
    "sparse recovery": {"stages.recovery.Projector.recover_sparse": _no_recovery},
    "learned subspace": {"learning.directions.Subspace._scaled": _no_directions},
    "projection PCA after training": {"learning.directions.Subspace.observe": _no},
    "light directions": {"stages.recovery.RIDGES": (1e15, 1e15, 1e15, RIDGES[3])},
    "light that spoils nothing": {"stages.recovery.MAX_SPOILED": 1},
    "lamps": {"learning.light._is_light": _no},
    "steadiest appearance": {"learning.training.steadiest_appearance": lambda _, seen: seen.copy()},
    "contests": {"learning.training._Learner.challenge": _no_contest},
    "outlines in contests": {"learning.contest.OUTLINE_WEIGHT": 0},
    "returning appearances": {"learning.contest.RETURN_WEIGHT": 0},
    "swaying": {"learning.training.swaying": lambda *given: np.zeros_like(given[2])},
    "later rounds": {"learning.training.MAX_ROUNDS": 1},
    "contrast": {"learning.noise.MIN_CONTRAST": 1},
    "camera": {"stages.alignment.find_pose": lambda *_: HOME},
    "learning again": {"scene_changes.SceneChanges._has_stopped_fitting": _no},
    "keeping the earlier light": {"scene_changes.keep_earlier_light": _no},
    "new views": {"scene_changes._shows": lambda *_: True},
    "pacing": {"separator.must_judge": lambda *_, **__: True},
    "hysteresis": {"step.persisting": _first},
    "confirming tracks": {"tracking.confirming.SURE_MASS": 0},
    "absorbing ghosts": {"update._ghosts": lambda *_: []},
    "absorbing clutter": {"update._may_be_scenery": _no},
}


def score_without(
    stage: str, footage: Path, long: tuple[str, ...]
) -> tuple[dict[str, float], dict[str, float]]:
    """The F-measures of the real scenes, from their files, and of the staged ones, as pipes."""
    with ExitStack() as stack:
        for name, stand_in in STAGES[stage].items():
            stack.enter_context(patch(f"reprocs_video.engine.{name}", stand_in))
        scenes = (s for s in find_scenes(footage) if s.name in long or LONG_SCENES not in s.name)
        real = {scene.name: from_file(scene) for scene in scenes}
        clips = {draw.__name__: Clip(draw, STAGED_SECONDS) for draw in troubles.ALL}
        return real, {name: clip.score(True, troubles.ONSET) for name, clip in clips.items()}


def _worst(before: dict[str, float], after: dict[str, float]) -> str:
    name = max(before, key=lambda name: before[name] - after[name])
    fell = before[name] - after[name] >= 0.005
    return f"`{name}` {before[name]:.2f} to {after[name]:.2f}" if fell else "none"


@click.command()
@footage_option
@out_option
@click.option("--long", multiple=True, help="A cdnet- scene to add. They are slow, so none is.")
@click.argument("stages", nargs=-1, type=click.Choice(list(STAGES)[1:]))
def main(footage: Path, out: Path, long: tuple[str, ...], stages: tuple[str]) -> None:
    """Switch off every stage in turn, or only STAGES."""
    names = ["nothing", *stages] if stages else list(STAGES)
    header = ["switched off", "mean F", "largest fall, real scenes", "largest fall, staged clips"]
    out.mkdir(parents=True, exist_ok=True)
    rows, whole = [], None
    with ProcessPoolExecutor(2, get_context("spawn"), use_one_thread) as pool:
        scores = pool.map(partial(score_without, footage=footage, long=long), names)
        for name, (real, staged) in zip(names, scores, strict=True):
            whole = whole or (real, staged)
            rows.append([name, f"{mean(real.values()):.3f}", *map(_worst, whole, (real, staged))])
            (out / "stages.md").write_text(markdown(header, rows), encoding="utf-8")
    click.echo(markdown(header, rows))


if __name__ == "__main__":
    main()
