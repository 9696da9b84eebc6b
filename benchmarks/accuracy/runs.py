"""Runs the command as a user does, and reads what it wrote."""

import csv
import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.tools import COMMAND

TABLES = "boxes,tracks,events,metrics"


@dataclass(frozen=True)
class Run:
    folder: Path

    @property
    def summary(self) -> dict:
        return json.loads((self.folder / "summary.json").read_bytes())

    @property
    def frame_rate(self) -> float:
        return self.summary["input"]["frame_rate"]

    def table(self, name: str) -> dict[str, np.ndarray]:
        return read_columns(self.folder / f"{name}.csv")


@contextmanager
def separated(video: Path, *options: str, outputs: str = TABLES) -> Iterator[Run]:
    """Relative paths in `options` start from the video's folder."""
    with TemporaryDirectory() as out:
        command = [*COMMAND, "separate", video.name, "--out", out, "--outputs", outputs, "--quiet"]
        # A damaged input ends with a code of its own, and still has its results.
        if subprocess.run([*command, *options], cwd=video.parent).returncode not in (0, 3):
            raise RuntimeError(f"separating {video} failed")
        yield Run(Path(out))


def read_columns(path: Path) -> dict[str, np.ndarray]:
    """Each column of a CSV file as numbers. Text becomes NaN."""
    with path.open(newline="", encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    numbers = np.array([[_number(cell) for cell in row] for row in rows]).reshape(-1, len(header))
    return dict(zip(header, numbers.T, strict=True))


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.nan
