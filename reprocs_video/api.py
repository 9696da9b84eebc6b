"""Python's entry points: `separate` yields frames, and `process` writes a result folder."""

import os
from collections.abc import Iterable, Iterator, Sequence
from numbers import Real
from typing import Any

from reprocs_video.cli.separate import parse_job
from reprocs_video.commands.separate import run_job
from reprocs_video.engine.separator import Separator
from reprocs_video.errors import ReprocsError, SettingsError
from reprocs_video.results.reading.result import Result, read_result
from reprocs_video.separation import Separation
from reprocs_video.settings import Settings
from reprocs_video.threads import count_cores, network_threads
from reprocs_video.video import Video, open_video

PathName = str | os.PathLike[str]


def process(input: PathName | Sequence[PathName], out: PathName, **options: Any) -> Result:
    """Do what the `separate` command does, and return the result that it wrote into `out`.

    `options` are the command's, with underscores. With `join=True`, `input` is a list of files.
    """
    inputs = [input] if isinstance(input, str | os.PathLike) else input
    flags = [flag for name, value in options.items() for flag in _flags(name, value)]
    job = parse_job([*flags, f"--out={os.fspath(out)}", "--", *(os.fspath(p) for p in inputs)])
    if job.to_stdout:
        raise SettingsError("process writes a folder; for the pictures alone, use separate")
    run_job(job)
    return read_result(out)


def separate(
    frames: PathName | Iterable[Any], settings: Settings | None = None
) -> Iterator[Separation]:
    """Yield one `Separation` for each frame, in order, in memory that does not grow with length.

    `frames` is a path, an open video, or any iterable of RGB (height, width, 3) or grey arrays.
    Given the path of a damaged file, it yields every readable frame and then raises.
    """
    if not isinstance(frames, str | os.PathLike):
        return _run(frames, settings)
    # The default must not overrule the rate that a stack has recorded.
    fps = settings.frame_rate if settings and settings.frame_rate != Settings.frame_rate else None
    return _separate_file(open_video(os.fspath(frames), fps=fps), settings)


def _flags(name: str, value: Any) -> list[str]:
    """Spell one option of `process` as on the command line, so that both are read alike."""
    flag = "--" + name.replace("_", "-")
    if value is None or value is False:
        return ["--no-sound"] if name == "sound" and value is False else []
    if value is True:
        return [flag]
    if not isinstance(value, list | tuple):
        return [f"{flag}={value}"]
    if name == "outputs" or (value and isinstance(value[0], Real)):  # the numbers of a box
        return [f"{flag}={','.join(map(str, value))}"]
    return [text for item in value for text in _flags(name, item)]


def _run(frames: Iterable[Any], settings: Settings | None) -> Iterator[Separation]:
    with network_threads(count_cores()) as executor:
        yield from Separator(settings, executor=executor).run(frames)


def _separate_file(video: Video, settings: Settings | None) -> Iterator[Separation]:
    with video:
        yield from _run(video, settings)
    if video.damage:
        raise ReprocsError(f"{video.info.name}: {video.damage}; every readable frame was given")
