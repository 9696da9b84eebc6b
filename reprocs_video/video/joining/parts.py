"""Look at both ends of each file, to learn where it lies in the recording."""

from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Floats, Frame
from reprocs_video.video.info import VideoInfo
from reprocs_video.video.joining.seams import EDGE_SECONDS, Seam, judge_seam, thumbnail
from reprocs_video.video.opening import is_pipe, name_of, open_video

_MIN_EDGE_FRAMES = 3  # in a time-lapse
_CLOCK_TOLERANCE = 3.0  # seconds; tags hold whole seconds, and are written a little late


class Part(NamedTuple):
    """One file of a recording. Times are the recording's."""

    path: Path
    info: VideoInfo
    start: float
    end: float
    seam: Seam
    """With the file before it."""
    clock_gap: float
    """Seconds that are missing before it, going by the time tags."""

    @property
    def length(self) -> float:
        return self.end - self.start

    @property
    def last_time(self) -> float:
        return self.end - 1 / self.info.frame_rate

    @property
    def follows_on(self) -> bool:
        """Time tags may be those of an export, so what is seen to cross the seam overrules them."""
        return not self.seam.jumps and (self.seam.is_crossed or not self.clock_gap)


def survey(paths: Sequence[Path], fps: float | None) -> list[Part]:
    """Each file starts where the last one's last frame ends, whatever their headers say."""
    parts: list[Part] = []
    ending: list[Floats] = []
    tag = None
    for path in paths:
        info, beginning = _read_beginning(path, fps)
        part = Part(path, info, 0.0, 0.0, Seam(), 0.0)
        if parts:
            _check_size(info, parts[0].info)
            part = part._replace(start=parts[-1].end, seam=judge_seam(ending, beginning))
            part = _dated(part, parts[-1], is_copied_tag=info.start_clock == tag)
        length, ending = _read_ending(path, info, fps)
        parts.append(part._replace(end=round(part.start + length, 9)))
        tag = info.start_clock
    return parts


def _read_beginning(path: Path, fps: float | None) -> tuple[VideoInfo, list[Floats]]:
    if is_pipe(str(path)) or str(path) == "-":
        raise ReprocsError(f"{name_of(path)}: a pipe can't be joined; save it to a file first")
    with open_video(path, fps=fps) as video:
        seconds = _edge_seconds(video.info)
        return video.info, [*map(thumbnail, takewhile(lambda f: f.time <= seconds, video))]


def _read_ending(path: Path, info: VideoInfo, fps: float | None) -> tuple[float, list[Floats]]:
    """A file that was cut short ends before its header says, and is then read whole."""
    start = max((info.duration or 0) - _edge_seconds(info), 0)
    with suppress(ReprocsError), open_video(path, start=start, fps=fps) as video:
        return _last_of(video, info)
    with open_video(path, fps=fps) as video:
        return _last_of(video, info)


def _last_of(frames: Iterable[Frame], info: VideoInfo) -> tuple[float, list[Floats]]:
    last: deque[tuple[float, Floats]] = deque()
    for frame in frames:
        last.append((frame.time, thumbnail(frame)))
        while frame.time - last[0][0] > _edge_seconds(info):
            last.popleft()
    return last[-1][0] + 1 / info.frame_rate, [picture for _, picture in last]


def _edge_seconds(info: VideoInfo) -> float:
    return max(EDGE_SECONDS, _MIN_EDGE_FRAMES / info.frame_rate)


def _check_size(info: VideoInfo, first: VideoInfo) -> None:
    if (info.width, info.height) != (first.width, first.height):
        raise ReprocsError(
            f"{info.name}: is {info.width}x{info.height}, but {first.name} is "
            f"{first.width}x{first.height}; join the files of one camera, or use batch"
        )


def _dated(part: Part, earlier: Part, is_copied_tag: bool) -> Part:
    """A tool that splits a recording gives every piece the tag of the whole."""
    if earlier.info.start_clock is None or part.info.start_clock is None:
        return part
    expected = earlier.info.start_clock + timedelta(seconds=earlier.length)
    if is_copied_tag:
        return part._replace(info=replace(part.info, start_clock=expected))
    gap = part.info.start_clock.timestamp() - expected.timestamp()
    return part._replace(clock_gap=gap if gap > _CLOCK_TOLERANCE else 0.0)
