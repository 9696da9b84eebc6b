"""Python's entry points: `separate` yields frames, and `process` writes a result folder."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from numbers import Real
from pathlib import Path
from typing import Any

from reprocs_video.commands.common.recipe import parse_rate, parse_seconds
from reprocs_video.commands.separate import Job, input_values, run_job
from reprocs_video.engine.separator import Separator
from reprocs_video.errors import ReprocsError, SettingsError
from reprocs_video.results.outputs import OutputOptions
from reprocs_video.results.reading.result import Result, read_result
from reprocs_video.separation import Separation
from reprocs_video.settings import Settings
from reprocs_video.video import Video, open_video

PathName = str | os.PathLike[str]

_TIMES = {"start", "end", "hold", "training_window", "lookahead", "block_seconds"}
_TIMES |= {"min_duration", "merge_gap", "clip_margin"}
_FILES = {"zones", "model", "save_model"}
_AREAS = {"region": "regions", "ignore": "ignores"}  # with their fields in a `Job`
_OPTIONS = {field.name for record in (Settings, OutputOptions) for field in fields(record)}
_OPTIONS |= {*_TIMES, *_FILES, *_AREAS, "fps", "scale", "overwrite"}
_OPTIONS.remove("frame_rate")  # which the command calls fps


def process(
    input: PathName | Sequence[PathName], out: PathName, *, join: bool = False, **options: Any
) -> Result:
    """Do what the `separate` command does, and return the result that it wrote into `out`.

    `options` are the command's, with underscores. With `join=True`, `input` is a list of files.
    """
    if out == "-":
        raise SettingsError("process writes a folder; for the pictures alone, use separate")
    inputs = [input] if isinstance(input, str | os.PathLike) else input
    values = {_AREAS.get(name, name): _parsed(name, value) for name, value in options.items()}
    values |= input_values([os.fspath(path) for path in inputs], join)
    run_job(Job.from_values(values | {"out": Path(out)}))
    return read_result(out)


def separate(
    frames: PathName | Iterable[Any], settings: Settings | None = None
) -> Iterator[Separation]:
    """Yield one `Separation` for each frame, in order, in memory that does not grow with length.

    `frames` is a path, an open video, or any iterable of RGB (height, width, 3) or grey arrays.
    Given the path of a damaged file, it yields every readable frame and then raises.
    """
    if not isinstance(frames, str | os.PathLike):
        return Separator(settings).run(frames)
    # The default must not overrule the rate that a stack has recorded.
    fps = settings.frame_rate if settings and settings.frame_rate != Settings.frame_rate else None
    return _separate_file(open_video(os.fspath(frames), fps=fps), settings)


def _parsed(name: str, value: Any) -> Any:
    """Convert an option of `process`, which may be text as on the command line."""
    if name not in _OPTIONS:
        raise SettingsError(f"no option is called {name!r}; use {', '.join(sorted(_OPTIONS))}")
    if name in _AREAS:
        return _area_texts(value)
    if name in _FILES and value is not None:
        return Path(value)
    if not isinstance(value, str):
        return value
    if name in _TIMES:
        return parse_seconds(value)
    if name == "fps":
        return parse_rate(value)
    return [value] if name == "outputs" else value


def _area_texts(areas: Any) -> tuple[str, ...]:
    """`areas` is a text, a path, four numbers, or a list of those."""
    if isinstance(areas, str | os.PathLike):
        return (os.fspath(areas),)
    items = [] if areas is None else list(areas)
    if items and all(isinstance(item, Real) for item in items):
        return (",".join(map(str, items)),)
    return tuple(text for item in items for text in _area_texts(item))


def _separate_file(video: Video, settings: Settings | None) -> Iterator[Separation]:
    with video:
        yield from Separator(settings).run(video)
    if video.damage:
        raise ReprocsError(f"{video.info.name}: {video.damage}; every readable frame was given")
