"""Get the picture to draw on: the scene without its moving objects."""

from pathlib import Path

from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Bytes
from reprocs_video.results.folder import is_result
from reprocs_video.results.outputs import FILE_NAMES
from reprocs_video.threads import single_threaded_maths
from reprocs_video.video import Video, open_video


def open_scene(source: str, **span: float | None) -> Video:
    """Open any input of `separate`. For a result folder, open its background picture."""
    if is_result(Path(source)):
        plate = Path(source) / FILE_NAMES["plate"]
        if not plate.exists():
            raise ReprocsError(f"{source}: this result has no {plate.name}; name its video instead")
        return open_video(plate)
    return open_video(source, **span)


def empty_scene(video: Video) -> Bytes:
    """Learn the video's background, and return it in RGB. A single picture is returned as is."""
    if video.info.expected_frames == 1:
        return next(video).rgb()
    from reprocs_video.engine.separator import Separator  # numba takes a while to load

    separator = Separator()
    with single_threaded_maths():
        next(separator.run(video))
        return separator.plate().rgb()
