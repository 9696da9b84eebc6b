"""Our tracks beside other tools' on clips of lab animals, and a count of vehicles."""

import json
import subprocess
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.accuracy.tables import Table
from benchmarks.tools import COMMAND

# For each clip: its options, and the pixels within which a point is found.
ANIMALS = {
    "mouse": (["--objects", "1"], 15),
    "flies": (["--objects", "2"], 40),
    "spiders": ([], 15),
}
POINTS_A_SECOND = 5  # at which two paths' lengths are compared
ROAD, ROAD_SIZE, LINE_ROW, FIRST_COUNTED_FRAME = "cdnet-highway", (320, 240), 150, 470

Rows = list[list[str]]


def tracks_table(pool: Executor, clips: Path, footage: Path) -> Table:
    pending = [pool.submit(animal_rows, clips, name) for name in ANIMALS]
    pending.append(pool.submit(vehicle_rows, footage / ROAD / "video.mp4"))
    return ["clip", "measure", "result"], [row for rows in pending for row in rows.result()]


def animal_rows(clips: Path, name: str) -> Rows:
    (options, radius), reference = ANIMALS[name], _table(clips / f"{name}-tracks.csv")
    with _separated(clips / f"{name}.mp4", *options) as out:
        boxes, tracks, rate = _table(out / "boxes.csv"), _table(out / "tracks.csv"), _rate(out)
    frames = int(max(boxes["frame"].max(), reference["frame"].max())) + 1
    ours = _paths(frames, boxes, "track", "centroid_x", "centroid_y")
    theirs = _paths(frames, reference, "id", "x", "y")
    hits = np.array([(np.abs(ours - path) <= radius).sum(1) for path in theirs])
    recall = hits[linear_sum_assignment(-hits)].sum() / np.isfinite(theirs).sum()
    label = " ".join([name, *options])
    rows = [[label, "identity recall", f"{recall:.3f}"]]
    if len(ours) == len(theirs) == 1:
        length, true = (_length(p[0, :: round(rate / POINTS_A_SECOND)]) for p in (ours, theirs))
        rows.append([label, "distance against the reference's", f"{length / true - 1:+.1%}"])
        rows.append([label, "the same for tracks.csv", f"{tracks['distance'][0] / true - 1:+.1%}"])
    return rows


def vehicle_rows(video: Path) -> Rows:
    width, height = ROAD_SIZE
    line = {"label": "row", "shape_type": "line", "points": [[0, LINE_ROW], [width, LINE_ROW]]}
    with TemporaryDirectory() as folder:
        zones = Path(folder, "zones.json")
        zones.write_text(json.dumps({"shapes": [line], "imageWidth": width, "imageHeight": height}))
        with _separated(video, "--zones", str(zones)) as out:
            frames = _table(out / "crossings.csv")["time"] * _rate(out)
    return [[ROAD, "vehicles counted", str(np.count_nonzero(frames >= FIRST_COUNTED_FRAME))]]


@contextmanager
def _separated(video: Path, *options: str) -> Iterator[Path]:
    with TemporaryDirectory() as out:
        outputs = ["--out", out, "--outputs", "boxes,tracks", "--quiet"]
        subprocess.run([*COMMAND, "separate", video, *outputs, *options], check=True)
        yield Path(out)


def _table(path: Path) -> np.ndarray:
    return np.genfromtxt(path, delimiter=",", names=True, ndmin=1, encoding="utf-8-sig")


def _rate(out: Path) -> float:
    return json.loads((out / "summary.json").read_bytes())["input"]["frame_rate"]


def _paths(frames: int, table: np.ndarray, who: str, x: str, y: str) -> np.ndarray:
    """(subjects, frames): x + iy, or NaN where the subject is not seen."""
    subjects, rows = np.unique(table[who], return_inverse=True)
    paths = np.full((len(subjects), frames), np.nan, complex)
    paths[rows, table["frame"].astype(int)] = table[x] + 1j * table[y]
    return paths


def _length(path: np.ndarray) -> float:
    return float(np.abs(np.diff(path[np.isfinite(path)])).sum())
