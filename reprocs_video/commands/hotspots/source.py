"""Read the frames to choose samples from: all of a short input, and bursts from a long file."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Frame
from reprocs_video.video import Video

BURSTS = 40
BURST_FRAMES = 75
LONG = 2 * BURSTS * BURST_FRAMES


class FrameSource:
    """Bursts, because a preview falls on keyframes, and a lamp can blink in time with those."""

    def __init__(self, video: Video, on_frame: Callable[[], object]) -> None:
        self._video, self._on_frame = video, on_frame
        self.damage: str | None = None
        """Where and how the input is broken. Final once iteration has ended."""

    def __iter__(self) -> Iterator[Frame]:
        for frame in self._frames():
            self._on_frame()
            yield frame

    def _frames(self) -> Iterator[Frame]:
        video, info = self._video, self._video.info
        if video.seekable and info.duration and (info.expected_frames or 0) > LONG:
            yield (first := next(video))
            yield from self._bursts(first.time, info.duration)
        else:
            yield from video
        self.damage = video.damage or self.damage

    def _bursts(self, first: float, duration: float) -> Iterator[Frame]:
        places = np.arange(BURSTS) + np.random.default_rng(0).uniform(0, 0.5, BURSTS)
        for start in first + duration * places / BURSTS:
            try:
                self._video.seek(start, first + duration)
                yield from islice(self._video, BURST_FRAMES)
            except ReprocsError:
                self.damage = f"it has no readable frames from {start:.0f} s on"
                return
