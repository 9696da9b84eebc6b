"""Accuracy against speed, for us and the peers."""

import csv
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.speed.masks import OURS, SUPPORTS, THRESHOLD, against_mog2

# For each column of accuracy.csv: its label, and the method whose time it takes.
POINTS = {
    "file": ("reprocs-video, from a file", OURS),
    "pipe": ("reprocs-video, from a pipe", OURS),
    "threshold": ("--support threshold", THRESHOLD),
    "MOG2": ("MOG2", "MOG2"),
    "KNN": ("KNN", "KNN"),
    "GSOC": ("GSOC", "GSOC"),
}


def draw(accuracy_csv: Path, figures: dict[str, float]) -> Figure:
    """`figures` has the value of each speed row, by its label. A missing one is a `KeyError`."""
    *scenes, means = csv.DictReader(accuracy_csv.read_text(encoding="utf-8").splitlines())
    figure = Figure(figsize=(7, 4.4), dpi=130, layout="constrained")
    axes = figure.subplots()
    for column, (label, method) in POINTS.items():
        time = 1.0 if method == "MOG2" else figures[against_mog2(method)]
        point = 1 / time, float(means[column])
        axes.scatter(*point, s=70, color="#c0392b" if method in SUPPORTS else "#56657a", zorder=2)
        rise = -16 if column == "pipe" else 9  # our two points lie close together
        axes.annotate(label, point, (0, rise), textcoords="offset points", ha="center")
    axes.set_xlabel("Speed of masks from frames in memory, on one core (MOG2 = 1)")
    axes.set_ylabel(f"Mean F-measure on {len(scenes)} scenes")
    axes.set_xlim(0, axes.get_xlim()[1] * 1.2)
    axes.set_ylim(0, 1)
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    return figure
