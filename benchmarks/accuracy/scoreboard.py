"""Every clip that has a right result, and the figures that say how near we come to it."""

import json
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np

from benchmarks.accuracy import tracks
from benchmarks.accuracy.figures import Figure, count, score
from benchmarks.accuracy.leftover import STEADY_SCENES, Plates
from benchmarks.accuracy.methods import from_steps
from benchmarks.accuracy.runs import Run, read_columns, separated
from benchmarks.accuracy.scenes import FOREGROUND, Scene, find_scenes
from benchmarks.tools import CACHE, pictures

Case = Callable[[], list[Figure]]

F_OF_FILE, F_OF_STEPS = "F", "F of Separator.step"
LEFT_OVER, LEFT_BY_MEDIAN = "left in the background", "left in a temporal median"
AVERAGED = F_OF_FILE, F_OF_STEPS, LEFT_OVER, LEFT_BY_MEDIAN

# The cases that CI runs: each kind of measure, on the clips that take least time.
QUICK = (
    "sbi-Board", "sbi-CaVignal", "sbi-HighwayI", "sbi-HallAndMonitor", "sbi-Snellen", "ucsd-birds",
    "ucsd-traffic", "pets2001-cloud", "ino-ClosePerson", "sbi-HallAndMonitor by steps",
    "cdnet-highway counted", "night-deer", "exposure-jump", "trap-leaves", "trap-baboons",
    "car-leaves", "tud-Stadtmitte", "fish tracked", "smear", "abreast",
)  # fmt: skip

# For each clip of lab animals: its options, and the pixels within which a point is found.
ANIMALS = {
    "mouse": (["--objects", "1"], 15),
    "flies": (["--objects", "2"], 40),
    "fish": (["--objects", "14"], 10),
    "spiders": ([], 15),
}
POINTS_A_SECOND = 5  # at which two paths' lengths are compared
SUBJECT_COUNTS = {"open-field-mouse": 1, "bicycle": 1, "ants": 6, "car-leaves": 2}
STREETS = ("pets09-S2L1", "tud-Stadtmitte")
DEER_GONE = 750  # the frame from which `night-deer` is empty
CROSSING_REGION, CROSSING_STARTS = "631,532,210,127", (9, 358, 542)
ROAD, LINE_ROW, FIRST_COUNTED_FRAME = "cdnet-highway", 150, 470


def find_cases(footage: Path, clips: Path, troubles: Path) -> dict[str, Case]:
    cases: dict[str, Case] = {}
    for scene in find_scenes(footage):
        cases[scene.name] = partial(masks_and_background, scene)
        cases[f"{scene.name} by steps"] = partial(steps, scene)
        if scene.name == ROAD:
            cases[f"{ROAD} counted"] = partial(vehicles, scene)
    for name, measure in _CLIP_MEASURES.items():
        cases[name] = partial(measure, next(clips.glob(f"{name}.???")))
    for name in ANIMALS:
        cases[f"{name} tracked"] = partial(animals, clips / f"{name}.mp4")
    for video in sorted(_drawn_by(troubles / "make_clips.py").glob("*.mp4")):
        scene = Scene(video.stem, video, video.with_name(f"{video.stem}-truth.mkv"))
        cases[scene.name] = partial(trouble, scene)
    answers = _drawn_by(troubles / "make_answers.py") / "answers.json"
    for name, answer in json.loads(answers.read_bytes()).items():
        cases[name] = partial(totals, answers.with_name(f"{name}.mp4"), answer)
    return cases


def masks_and_background(scene: Scene) -> list[Figure]:
    is_steady = scene.name in STEADY_SCENES
    with separated(scene.video, outputs="mask,background" if is_steady else "mask") as run:
        figures = [score(scene.name, F_OF_FILE, _f_measure(scene, run))]
        if is_steady:
            plates = Plates(scene)
            left = plates.left_in(pictures(run.folder / "background.mp4", "rgb24"))
            figures.append(Figure(scene.name, LEFT_OVER, left, right=0, slack=0.005))
            figures.append(Figure(scene.name, LEFT_BY_MEDIAN, plates.left_in_median(), 0, 0.005))
    return figures


def steps(scene: Scene) -> list[Figure]:
    return [score(scene.name, F_OF_STEPS, from_steps(scene))]


def trouble(scene: Scene) -> list[Figure]:
    with separated(scene.video, outputs="mask") as run:
        return [score(scene.name, "F in a drawn trouble", _f_measure(scene, run))]


def empty_scene(video: Path) -> list[Figure]:
    with separated(video) as run:
        return [count(video.stem, "events", run.summary["events"], right=0)]


def busy_scene(video: Path) -> list[Figure]:
    with separated(video) as run:
        objects = run.table("metrics")["objects"]
    return [score(video.stem, "share of frames with a subject", np.mean(objects > 0))]


def floodlight(video: Path) -> list[Figure]:
    with separated(video) as run:
        most = run.table("metrics")["foreground_fraction"][DEER_GONE:].max()
    return [Figure(video.stem, "largest share masked once it is empty", most, 0, slack=0.003)]


def vanishing(video: Path) -> list[Figure]:
    with separated(video) as run:
        areas = run.table("metrics")["foreground_fraction"]
    lost = np.count_nonzero(areas < np.median(areas) / 2)
    return [Figure(video.stem, "frames with under half of the subject", lost, 0, slack=5)]


def event_starts(video: Path) -> list[Figure]:
    with separated(video, "--region", CROSSING_REGION) as run:
        starts = run.table("events")["start"] * run.frame_rate
    error = np.abs(starts[:, None] - CROSSING_STARTS).min(0, initial=np.inf).max()
    return [
        count(video.stem, "events", len(starts), right=len(CROSSING_STARTS)),
        Figure(video.stem, "frames by which a start is off", error, right=0, slack=3),
    ]


def track_count(video: Path) -> list[Figure]:
    with separated(video) as run:
        return [count(video.stem, "tracks", run.summary["tracks"], SUBJECT_COUNTS[video.stem])]


def street(video: Path) -> list[Figure]:
    truth = read_columns(video.with_name(f"{video.stem}-truth.csv"))
    with separated(video) as run:
        return [score(video.stem, "IDF1", tracks.idf1(run.table("boxes"), truth))]


def animals(video: Path) -> list[Figure]:
    options, radius = ANIMALS[video.stem]
    reference = read_columns(video.with_name(f"{video.stem}-tracks.csv"))
    with separated(video, *options) as run:
        boxes, distances, rate = run.table("boxes"), run.table("tracks")["distance"], run.frame_rate
    frames = int(max(boxes["frame"].max(), reference["frame"].max())) + 1
    ours = tracks.paths_of(frames, boxes, "track", "centroid_x", "centroid_y")
    theirs = tracks.paths_of(frames, reference, "id", "x", "y")
    label = " ".join([video.stem, *options])
    figures = [score(label, "identity recall", tracks.identity_recall(ours, theirs, radius))]
    if len(ours) == len(theirs) == 1:
        true = tracks.path_length(theirs[0, :: round(rate / POINTS_A_SECOND)])
        figures.append(score(label, "distance over the reference's", distances[0] / true))
    return figures


def vehicles(scene: Scene) -> list[Figure]:
    row = np.array([truth[LINE_ROW] == FOREGROUND for truth in pictures(scene.truth, "gray")])
    ends = [[0, LINE_ROW], [row.shape[1], LINE_ROW]]
    line = {"label": "row", "shape_type": "line", "points": ends}
    with TemporaryDirectory() as folder:
        zones = Path(folder, "zones.json")
        zones.write_text(json.dumps({"shapes": [line]}))
        with separated(scene.video, "--zones", str(zones)) as run:
            boxes, table, rate = run.table("boxes"), run.table("crossings"), run.frame_rate
    crossings = []
    for track, frame in zip(table["track"], table["time"] * rate, strict=True):
        own = boxes["track"] == track
        if frame >= FIRST_COUNTED_FRAME:
            x = np.interp(frame, boxes["frame"][own], boxes["centroid_x"][own])
            crossings.append((frame, x))
    missed, false = tracks.crossing_errors(crossings, row)
    return [
        count(scene.name, "vehicles missed", missed, right=0),
        count(scene.name, "false crossings", false, right=0),
    ]


def totals(video: Path, answer: dict) -> list[Figure]:
    """`answer` has the options to run with, and the right totals."""
    wanted = {name: value for name, value in answer.items() if name != "options"}
    with separated(video, *answer["options"]) as run:
        found = {name: _TOTALS[name](run) for name in wanted}
    return [
        Figure(video.stem, name, found[name], right, slack=0.02 * right)
        for name, right in wanted.items()
    ]


def _f_measure(scene: Scene, run: Run) -> float:
    return scene.f_measure(pictures(run.folder / "mask.mkv", "gray"))


def _drawn_by(script: Path) -> Path:
    """The folder of clips that `script` writes. It is written once, and cached."""
    folder = CACHE / f"{script.stem}-{script.stat().st_size}"
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        unfinished = Path(mkdtemp(dir=CACHE))
        subprocess.run([sys.executable, script, unfinished], check=True)
        unfinished.replace(folder)
    return folder


_CLIP_MEASURES: dict[str, Callable[[Path], list[Figure]]] = {
    "night-deer": floodlight,
    "mouse": vanishing,
    "crossing": event_starts,
    **dict.fromkeys(["exposure-jump", "trap-leaves"], empty_scene),
    **dict.fromkeys(["trap-baboons", "chimps", "microscope-beads", "signer"], busy_scene),
    **dict.fromkeys(SUBJECT_COUNTS, track_count),
    **dict.fromkeys(STREETS, street),
}
_TOTALS: dict[str, Callable[[Run], float]] = {
    "tracks": lambda run: run.summary["tracks"],
    "events": lambda run: run.summary["events"],
    "distance": lambda run: run.table("tracks")["distance"].sum(),
    "still_seconds": lambda run: run.table("tracks")["still_seconds"].sum(),
    "crossings": lambda run: len(run.table("crossings")["time"]),
    "visits": lambda run: len(run.table("visits")["start"]),
    "seconds": lambda run: (run.table("visits")["end"] - run.table("visits")["start"]).sum(),
}
