"""Split a video into its background and its moving objects."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reprocs_video.errors import ReprocsError
from reprocs_video.settings import Settings
from reprocs_video.version import VERSION as __version__

if TYPE_CHECKING:
    from reprocs_video.api import process, separate
    from reprocs_video.engine.separator import Separator
    from reprocs_video.model import Model
    from reprocs_video.results.model_file import load_model, save_model
    from reprocs_video.results.reading.result import Result, read_result
    from reprocs_video.separation import Separation
    from reprocs_video.subtractor import BackgroundSubtractor
    from reprocs_video.video import open_video

__all__ = [
    "BackgroundSubtractor",
    "Model",
    "ReprocsError",
    "Result",
    "Separation",
    "Separator",
    "Settings",
    "__version__",
    "load_model",
    "open_video",
    "process",
    "read_result",
    "save_model",
    "separate",
]

# Imported on first use, so that `--help` loads neither numba nor FFmpeg.
_HOMES = {
    "BackgroundSubtractor": "subtractor",
    "Model": "model",
    "Result": "results.reading.result",
    "Separation": "separation",
    "Separator": "engine.separator",
    "load_model": "results.model_file",
    "open_video": "video",
    "process": "api",
    "read_result": "results.reading.result",
    "save_model": "results.model_file",
    "separate": "api",
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # or editors would take any misspelt name for ours

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
