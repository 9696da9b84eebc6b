"""Times, counts and messages as the page shows them."""

import re
from collections.abc import Mapping
from datetime import datetime

# Matches the folders of an absolute path. In our messages, a path ends at ": ".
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
    """Return a duration in the one or two units that suit it."""
    if round(seconds, 1) < 60:
        return f"{seconds:.1f} s"
    if round(seconds) < 3600:
        return "{} min {} s".format(*divmod(round(seconds), 60))
    return "{} h {} min".format(*divmod(round(seconds / 60), 60))


def amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"


def wall_clock(clock: datetime) -> str:
    return f"{clock:%Y-%m-%d %H:%M:%S %Z}".strip()


def without_folders(message: str, names: Mapping[str, str]) -> str:
    """Shorten each path in a message to its file's name, since folders can name people.

    `names` has the short name of each input's path. Those are replaced first, as plain text.
    """
    for source in sorted(names, key=len, reverse=True):
        message = message.replace(source, names[source])
    return _FOLDERS.sub("", message)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
