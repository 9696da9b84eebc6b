"""A figure of the scoreboard, and whether it has fallen from the recorded one."""

import csv
from pathlib import Path
from typing import NamedTuple

RECORDED = Path(__file__).with_name("recorded.csv")

Key = tuple[str, str]
"""A clip and a measure."""


class Figure(NamedTuple):
    clip: str
    measure: str
    value: float
    right: float
    """What a faultless result would have."""
    slack: float
    """By how much the value may be worse than the recorded one, as on another processor."""

    def has_fallen_from(self, recorded: float) -> bool:
        return not abs(self.value - self.right) <= abs(recorded - self.right) + self.slack


def score(clip: str, measure: str, value: float) -> Figure:
    """A figure from 0 to 1, of which more is better."""
    return Figure(clip, measure, value, right=1, slack=0.02)


def count(clip: str, measure: str, value: float, right: int) -> Figure:
    return Figure(clip, measure, value, right, slack=0.1 * abs(value - right))


def read_recorded() -> dict[Key, float]:
    with RECORDED.open(newline="", encoding="utf-8") as file:
        return {(row["clip"], row["measure"]): float(row["value"]) for row in csv.DictReader(file)}


def record(figures: list[Figure]) -> None:
    """Those that were not measured again keep their values."""
    values = read_recorded() | {(f.clip, f.measure): f.value for f in figures}
    with RECORDED.open("w", newline="", encoding="utf-8") as file:
        rows = [(*key, f"{value:.4g}") for key, value in values.items()]
        csv.writer(file, lineterminator="\n").writerows([("clip", "measure", "value"), *rows])
