"""Stopwatches, and the record of one figure. Cores and memory are handled the Linux way."""

import os
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.tools import COMMAND


class Row(NamedTuple):
    label: str
    value: float
    unit: str
    detail: str = ""
    at_most: float | None = None
    at_least: float | None = None


class Cost(NamedTuple):
    seconds: float
    megabytes: float = 0.0
    """The peak resident memory of a command."""


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Hold this thread, and whatever it starts, to `count` cores."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def consume(items: Iterable[object]) -> Cost:
    start = time.perf_counter()
    for _ in items:
        pass
    return Cost(time.perf_counter() - start)


def run(*command: str | Path, cores: int = 2) -> Cost:
    """Run a command in an empty folder, which is then deleted."""
    with TemporaryDirectory() as folder, on_cores(cores):
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(seconds, usage.ru_maxrss * 1024 / 1e6)


def run_separate(clip: Path, *options: str) -> Cost:
    return run(*COMMAND, "separate", clip, "--out", "out", "--quiet", *options)


def alternate(rivals: Sequence[Callable[[], Cost]], rounds: int) -> list[Cost]:
    """Each rival's median time and highest memory. Every other round runs in reverse order."""
    costs: list[list[Cost]] = [[] for _ in rivals]
    turns = list(zip(rivals, costs, strict=True))
    for _ in range(rounds):
        for rival, measured in turns:
            measured.append(rival())
        turns.reverse()
    return [Cost(median(c.seconds for c in runs), max(c.megabytes for c in runs)) for runs in costs]


def ratio(label: str, first: Cost, second: Cost, **target: float) -> Row:
    detail = f"{first.seconds:.2f} s against {second.seconds:.2f} s"
    return Row(label, first.seconds / second.seconds, "x", detail, **target)
