"""Subjects found, and trees masked, in clips that have a few boxes and no true masks."""

import csv
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from benchmarks.peers import peer_masks
from benchmarks.tools import pictures
from reprocs_video import open_video, separate

COVERED = 0.15  # share of a box that the mask must cover
TREE_ROWS = {"walkers.mp4": 440, "bicycle.mp4": 440}  # from the top, where nobody ever is

Boxes = dict[int, list[tuple[int, int, int, int]]]


class Count(NamedTuple):
    found: int
    boxes: int
    frames_with_trees: int
    frames: int


def read_boxes(clips: Path) -> dict[str, Boxes]:
    """For each clip, each frame's x, y, width and height."""
    boxes: dict[str, Boxes] = defaultdict(lambda: defaultdict(list))
    with (clips / "boxes.csv").open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            x, y, width, height = (int(row[name]) for name in ("x", "y", "width", "height"))
            boxes[row["clip"]][int(row["frame"])].append((x, y, width, height))
    return dict(boxes)


def count(method: str, clip: Path, boxes: Boxes) -> Count:
    """`method` is "file", or a peer's name."""
    found = trees = frames = 0
    with open_video(clip) as video:
        ours = (separation.mask for separation in separate(video))
        for mask in ours if method == "file" else peer_masks(method, pictures(clip, "bgr24")):
            found += sum(
                (mask[y : y + h, x : x + w] > 0).mean() >= COVERED
                for x, y, w, h in boxes.get(frames, [])
            )
            trees += mask[: TREE_ROWS.get(clip.name, 0)].any()
            frames += 1
    return Count(int(found), sum(map(len, boxes.values())), int(trees), frames)
