"""Split a video into its background and its moving objects."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reprocs_video.errors import ReprocsError
from reprocs_video.settings import Settings
from reprocs_video.version import VERSION as __version__

if TYPE_CHECKING:
    from reprocs_video.engine.separator import Separator, separate
    from reprocs_video.separation import Separation
    from reprocs_video.video import open_video

__all__ = [
    "ReprocsError",
    "Separation",
    "Separator",
    "Settings",
    "__version__",
    "open_video",
    "separate",
]

# Imported on first use, so that `--help` loads neither numba nor FFmpeg.
_HOMES = {
    "Separation": "separation",
    "Separator": "engine.separator",
    "open_video": "video",
    "separate": "engine.separator",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
