"""The tables of docs/accuracy.md. Each gives its header and its rows."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, as_completed
from itertools import product
from pathlib import Path
from statistics import mean
from typing import Any

from tqdm import tqdm

from benchmarks.accuracy.disturbances import DISTURBANCES
from benchmarks.accuracy.figures import Figure, Key
from benchmarks.accuracy.methods import METHODS
from benchmarks.accuracy.scenes import Scene
from benchmarks.accuracy.scoreboard import AVERAGED, Case
from benchmarks.accuracy.subjects import TREE_ROWS, count, read_boxes

DISTURBED = ("highway", "office", "CAVIAR1", "HallAndMonitor", "CaVignal")
COMPARED = ("file", "MOG2")

Table = tuple[list[str], list[list[str]]]


def scenes_table(pool: Executor, scenes: list[Scene], methods: Sequence[str]) -> Table:
    scores = _each(pool, _score, product(scenes, methods))
    rows = {scene.name: [scores[scene, method] for method in methods] for scene in scenes}
    return ["scene", *methods], _with_means(rows)


def disturbed_table(pool: Executor, scenes: list[Scene]) -> Table:
    chosen = [scene for scene in scenes if scene.name.endswith(DISTURBED)]
    disturbed = _each(pool, Scene.disturbed, product(chosen, DISTURBANCES))
    scores = _each(pool, _score, product(disturbed.values(), COMPARED))
    rows = {}
    for scene in chosen:
        ours, peer = (
            [scores[disturbed[scene, kind], m] for kind in DISTURBANCES] for m in COMPARED
        )
        rows[scene.name] = [*ours, mean(ours), mean(peer)]
    return ["scene", *DISTURBANCES, "mean", "MOG2's mean"], _with_means(rows)


def subjects_table(pool: Executor, clips: Path) -> Table:
    boxes = read_boxes(clips)
    pending = {
        (m, name): pool.submit(count, m, clips / name, boxes[name])
        for m in COMPARED
        for name in boxes
    }
    rows = []
    for method in COMPARED:
        counts = {name: pending[method, name].result() for name in boxes}
        fields = [counts[name] for name in TREE_ROWS if name in counts]
        trees = sum(c.frames_with_trees for c in fields) / max(sum(c.frames for c in fields), 1)
        found = mean(c.found / c.boxes for c in counts.values())
        rows.append(
            [
                method,
                *(f"{c.found} of {c.boxes}" for c in counts.values()),
                f"{found:.1%}",
                f"{trees:.1%}",
            ]
        )
    return ["method", *boxes, "subjects found", "frames with trees masked"], rows


def measure(pool: Executor, cases: Iterable[Case]) -> list[Figure]:
    cases = list(cases)
    figures = _each(pool, operator.call, zip(cases))
    return [figure for case in cases for figure in figures[case,]]


def scoreboard_table(figures: list[Figure], recorded: dict[Key, float]) -> Table:
    """A measure that many clips have also gets its mean."""
    rows = []
    for figure in figures:
        before = recorded.get((figure.clip, figure.measure), math.nan)
        values = (f"{value:.4g}" for value in (figure.value, before, figure.right))
        verdict = "fell" if figure.has_fallen_from(before) else ""
        rows.append([figure.clip, figure.measure, *values, verdict])
    for name in AVERAGED:
        if alike := [figure for figure in figures if figure.measure == name]:
            now = mean(figure.value for figure in alike)
            before = mean(recorded.get((figure.clip, name), math.nan) for figure in alike)
            rows.append([f"mean of {len(alike)}", name, f"{now:.4g}", f"{before:.4g}", "", ""])
    return ["clip", "measure", "result", "recorded", "right", "verdict"], rows


def _score(scene: Scene, method: str) -> float:
    return METHODS[method](scene)


def _each(pool: Executor, function: Callable[..., Any], arguments: Any) -> dict[tuple, Any]:
    pending = {pool.submit(function, *given): given for given in arguments}
    done = tqdm(as_completed(pending), total=len(pending), disable=None)
    return {pending[future]: future.result() for future in done}


def _with_means(rows: dict[str, list[float]]) -> list[list[str]]:
    means = [mean(column) for column in zip(*rows.values(), strict=True)]
    return [[name, *(f"{f:.3f}" for f in row)] for name, row in [*rows.items(), ("mean", means)]]
