"""Times and counts as the page shows them."""

from datetime import datetime

from reprocs_video.results.summary import Source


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


def wall_clock(source: Source, time: float) -> str | None:
    clock = source.clock_at(time)
    return clock and f"{datetime.fromisoformat(clock):%Y-%m-%d %H:%M:%S %Z}".strip()


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
