"""Times, counts and messages as the page shows them."""

import re
from collections.abc import Iterable
from datetime import datetime
from pathlib import PureWindowsPath

# From a root to the last slash before the ": " that follows a path in our messages.
_FOLDERS = re.compile(
    r"""(?<![^\s'"(])(?:file:)?(?:[A-Za-z]:)?[\\/](?:(?:(?!: ).)*[\\/])?""", re.DOTALL
)


def timecode(seconds: float, tenths: bool = True) -> str:
    """Return a time in the footage as a player shows it, and as `--start` takes it."""
    whole, tenth = divmod(round(max(0.0, seconds) * 10), 10)
    minutes, second = divmod(whole, 60)
    hours, minute = divmod(minutes, 60)
    text = f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"
    return f"{text}.{tenth}" if tenths else text


def length(seconds: float) -> str:
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    if seconds < 3599.5:
        return "{} min {} s".format(*divmod(round(seconds), 60))
    return "{} h {} min".format(*divmod(round(seconds / 60), 60))


def amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"


def wall_clock(clock: datetime) -> str:
    return f"{clock:%Y-%m-%d %H:%M:%S %Z}".strip()


def without_folders(message: str, sources: Iterable[str] = ()) -> str:
    """Leave of each path only its last name: a page is mailed, and folders name people and places.

    `sources` are paths that may be in it, and that are found whatever characters they have.
    """
    for source in sources:
        message = message.replace(source, file_name(source))
    return _FOLDERS.sub("", message)


def file_name(source: str) -> str:
    """A camera's URL stays whole."""
    return source if "://" in source else PureWindowsPath(source).name  # it knows both slashes


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
