"""The Python API's one call, which joins the reader to the engine."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from reprocs_video.engine.separator import Separator
from reprocs_video.errors import ReprocsError
from reprocs_video.separation import Separation
from reprocs_video.settings import Settings
from reprocs_video.video import Video, open_video


def separate(
    frames: str | os.PathLike[str] | Iterable[Any], settings: Settings | None = None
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


def _separate_file(video: Video, settings: Settings | None) -> Iterator[Separation]:
    with video:
        yield from Separator(settings).run(video)
    if video.damage:
        raise ReprocsError(f"{video.info.name}: {video.damage}; every readable frame was given")
