"""The messages and exit codes that several commands share."""

import signal
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, NoReturn

import click

if TYPE_CHECKING:
    from reprocs_video.results.summary import Totals

COMPILING = "Compiling the engine for this machine. Later runs start at once."
_KILLED_BY_SIGNAL = 128  # plus the signal's number, as shells report it


def say(message: str) -> None:
    """Print one line on standard error, with escapes for a file name's control characters."""
    click.echo("".join(c if c.isprintable() else ascii(c)[1:-1] for c in message), err=True)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"Warning: {warning}")


def exit_with(status: str, signal_number: int = signal.SIGINT) -> NoReturn:
    """Exit with the code for a run's status. The signal matters only if it was interrupted."""
    interrupted = _KILLED_BY_SIGNAL + signal_number
    sys.exit({"complete": 0, "failed": 1, "partial": 3, "interrupted": interrupted}[status])


def announce_compiling() -> None:
    """Explain the wait, if this run has to compile the engine."""
    from reprocs_video.engine.kernels import are_cached

    if not are_cached():
        say(COMPILING)


def say_zone_totals(totals: "Totals", directions: dict[str, dict[str, str]]) -> None:
    """Print a line for each zone. `directions` has each line's names for its left and right."""
    for name, area in totals.areas.items():
        say(f"{name}: {counted(area.visits, 'visit')}, {area.seconds:.1f} s in all")
    for name, line in totals.lines.items():
        left, right = map(direction_words, directions[name].values())
        say(f"{name}: {line.left} crossed {left}, {line.right} {right}")


def direction_words(direction: str) -> str:
    """Return the words that follow "crossed": "to the left", or the user's name for that side."""
    return f"to the {direction}" if direction in ("left", "right") else direction


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
