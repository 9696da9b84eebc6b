"""Masks from frames that are already in memory, on one core: the engine against its peers."""

from collections.abc import Iterator
from itertools import islice
from math import ceil
from pathlib import Path
from statistics import median

import cv2
import numpy as np

from benchmarks.peers import peer_masks
from benchmarks.speed.bench import FULL_HD, LARGE_SCENE, SMALL_SCENES, Bench
from benchmarks.speed.timing import Cost, Row, consume, on_cores, ratio
from benchmarks.tools import pictures, use_one_thread
from reprocs_video import Separator, Settings, separate

OURS, THRESHOLD, STEPS = "Masks", "Masks by threshold", "Masks by `Separator.step`"
SUPPORTS = {OURS: "network", THRESHOLD: "threshold"}
REDUCED_MOG2 = "MOG2 at our working size"
PEER_FRAMES = 200  # GSOC would take minutes on whole scenes
FULL_HD_FRAMES = 150
TURN_FRAMES = 50
CROWDS, CROWD_FRAMES, CROWD_SHAPE = (500, 50), 200, (360, 480)


def against_mog2(method: str) -> str:
    return f"{method} against MOG2, median of the small scenes"


def masks(bench: Bench) -> Iterator[Row]:
    return _on_small_scenes(bench, {OURS: 1.6, THRESHOLD: 0.9})


def steps(bench: Bench) -> Iterator[Row]:
    return _on_small_scenes(bench, {STEPS: None})


def _on_small_scenes(bench: Bench, limits: dict[str, float | None]) -> Iterator[Row]:
    """`limits` has, for each method, the most times MOG2's time that it should take."""
    races = {s: _race(bench.clip(s), ["MOG2", *limits], bench.rounds) for s in SMALL_SCENES}
    for place, (method, most) in enumerate(limits.items(), start=1):
        rows = [ratio(f"{method} against MOG2, {s}", c[place], c[0]) for s, c in races.items()]
        yield from rows
        yield Row(against_mog2(method), median(row.value for row in rows), "x", at_most=most)


def peers(bench: Bench) -> Iterator[Row]:
    names = ["MOG2", "KNN", "GSOC"]
    races = [_race(bench.clip(scene, PEER_FRAMES), names, bench.rounds) for scene in SMALL_SCENES]
    for place, name in enumerate(names[1:], start=1):
        value = median(costs[place].seconds / costs[0].seconds for costs in races)
        yield Row(against_mog2(name), value, "x", f"first {PEER_FRAMES} frames")


def reduced(bench: Bench) -> Iterator[Row]:
    clip = bench.clip(LARGE_SCENE, FULL_HD_FRAMES, FULL_HD)
    ours, mog2, small_mog2 = _race(clip, [OURS, "MOG2", REDUCED_MOG2], bench.rounds)
    yield ratio("Masks against MOG2, 1080p", ours, mog2)
    yield ratio(f"Masks against {REDUCED_MOG2}, 1080p", ours, small_mog2)


def crowd(bench: Bench) -> Iterator[Row]:
    use_one_thread()
    with on_cores(1):
        consume(separate(_dots(CROWDS[1])[:10]))
        many, few = (consume(separate(_dots(count))) for count in CROWDS)
    yield ratio("{} objects against {}".format(*CROWDS), many, few, at_most=10)


def _dots(count: int) -> list[np.ndarray]:
    """Frames of dark dots that cross a plain floor, each on its own way."""
    random = np.random.default_rng(0)
    starts, steps = random.uniform(0, CROWD_SHAPE, (count, 2)), random.normal(0, 1, (count, 2))
    frames = list(random.normal(180, 2, (CROWD_FRAMES, *CROWD_SHAPE)).astype(np.uint8))
    for index, frame in enumerate(frames):
        for y, x in ((starts + index * steps) % CROWD_SHAPE).astype(int).tolist():
            cv2.circle(frame, (x, y), 3, 40, cv2.FILLED)
    return frames


def _race(clip: Path, methods: list[str], rounds: int) -> list[Cost]:
    frames = list(pictures(clip, "rgb24"))
    use_one_thread()
    with on_cores(1):
        for method in methods:
            consume(_masks(method, frames[:10]))  # loads the code, which a process does only once
        races = [_take_turns(methods, frames) for _ in range(rounds)]
    return [Cost(median(seconds)) for seconds in zip(*races, strict=True)]


def _take_turns(methods: list[str], frames: list[np.ndarray]) -> list[float]:
    """Short turns, since the speed of a shared machine drifts within seconds."""
    streams = {method: _masks(method, frames) for method in methods}
    seconds, order = dict.fromkeys(methods, 0.0), list(methods)
    for _ in range(0, len(frames), TURN_FRAMES):
        for method in order:
            seconds[method] += consume(islice(streams[method], TURN_FRAMES)).seconds
        order.reverse()
    return list(seconds.values())


def _masks(method: str, frames: list[np.ndarray]) -> Iterator[np.ndarray]:
    if method == STEPS:
        return (separation.mask for separation in map(Separator().step, frames))
    if method in SUPPORTS:
        return _our_masks(frames, Settings(support=SUPPORTS[method]))
    return _reduced_mog2(frames) if method == REDUCED_MOG2 else peer_masks(method, frames)


def _our_masks(frames: list[np.ndarray], settings: Settings) -> Iterator[np.ndarray]:
    for separation in separate(frames, settings):
        yield separation.mask


def _reduced_mog2(frames: list[np.ndarray]) -> Iterator[np.ndarray]:
    height, width = frames[0].shape[:2]
    factor = ceil(max(width, height) / Settings().working_size)
    size = width // factor, height // factor
    small = (cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in frames)
    for mask in peer_masks("MOG2", small):
        yield cv2.resize(mask, (width, height), interpolation=cv2.INTER_NEAREST)
