"""Tiny clips, and the command in a process of its own."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import av
import numpy as np

FRAMES = 40
COMMAND = [sys.executable, "-m", "reprocs_video"]
MANUAL = Path(__file__).parents[3] / "docs" / "batch.md"


def write_clip(path, row=20, frames=FRAMES):
    """A bright square goes to and fro along `row`. With None, the scene is empty."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scene = np.random.default_rng(0).integers(50, 110, (16, 24), np.uint8).repeat(4, 0).repeat(4, 1)
    with av.open(path, "w", "matroska" if path.suffix == ".mkv" else "mp4") as container:
        stream = container.add_stream("libx264", 25, {"preset": "ultrafast", "crf": "15"})
        stream.height, stream.width = scene.shape
        for index in range(frames):
            picture, left = scene.copy(), abs(2 * index % 160 - 80)
            if row is not None:
                picture[row : row + 16, left : left + 16] = 240
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "gray")))
        container.mux(stream.encode())
    return path


def rows(out):
    with (out / "batch.csv").open(encoding="utf-8", newline="") as file:
        return {row["folder"]: row for row in csv.DictReader(file)}


def statuses(out):
    return {folder: row["status"] for folder, row in rows(out).items()}


def environment(**extra):
    """Has our command on its PATH, and makes every Python process load `faults/`."""
    paths = {"PATH": Path(sys.executable).parent, "PYTHONPATH": Path(__file__).with_name("faults")}
    joined = {k: os.pathsep.join(filter(None, [str(v), os.getenv(k)])) for k, v in paths.items()}
    return os.environ | joined | extra


def start(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.Popen(command, text=True, env=environment(), **pipes, **options)


def finish(process):
    try:
        output, errors = process.communicate(timeout=300)
    finally:
        process.kill()
    assert "Traceback" not in errors, errors
    return subprocess.CompletedProcess(process.args, process.returncode, output, errors)


def run(*arguments, **options):
    return finish(start(*arguments, **options))


def documented(start):
    """The manual's one shell line that starts so."""
    lines = MANUAL.read_text(encoding="utf-8").splitlines()
    (line,) = (line for line in lines if line.startswith(start))
    return line
