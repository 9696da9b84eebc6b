"""An open input of any kind, and what each kind must provide."""

import math
import weakref
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, Self

from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Frame
from reprocs_video.video.identity import fingerprint
from reprocs_video.video.info import TIME_TOLERANCE, Diagnostics, Span, VideoInfo
from reprocs_video.video.read_ahead import ReadAhead
from reprocs_video.video.thinning import Thinning

_QUEUE_BYTES = 48 << 20
_QUEUE_FRAMES = 16
_CLOSING_SECONDS = 30  # reached only where a read cannot be interrupted, as on a dead mount


class Source(Protocol):
    """One kind of input. `frames` and `sample` run in threads of their own, and may run at once."""

    info: VideoInfo
    diagnostics: Diagnostics
    seekable: bool

    def frames(self, span: Span, thinning: Thinning) -> Iterator[tuple[Frame, Any]]:
        """Yield the frames in `span` that `thinning` takes, each with a bookmark.

        A bookmark is whatever `sample` needs to find that frame again. A source that is `seekable`
        can be asked again, once the last iterator is no longer used.
        """

    def sample(self, bookmark: Any, span: Span, count: int) -> Iterator[Frame]:
        """Yield at most `count` frames spread over `span`, which starts at or after `bookmark`."""

    def release(self, bookmark: Any) -> None:
        """Learn that nothing before `bookmark` will be sampled."""

    def interrupt(self) -> None:
        """Make `frames` and `sample` end soon. Safe in any thread and in a signal handler."""

    def close(self) -> None: ...


class Video:
    """The frames of one input, in order and once. Use it in a `with` block."""

    def __init__(
        self,
        source: Source,
        span: Span,
        max_rate: float | None,
        file: Path | int | None = None,
        fingerprint: str | None = None,
    ) -> None:
        """`file` is checked at the end against the `fingerprint` from before it was opened."""
        self._file, self.fingerprint = file, fingerprint
        self._thinning = Thinning(source.info.frame_rate, max_rate)
        self.info = _as_read(source.info, span, self._thinning.stride)
        self._source, self._span = source, span
        frame_bytes = self.info.width * self.info.height * 3 // 2
        self._queue_length = max(1, min(_QUEUE_FRAMES, _QUEUE_BYTES // frame_bytes))
        self._frames = self._read_span()
        self._readers: list[ReadAhead[Any]] = [self._frames]
        self._close = weakref.finalize(self, _shut_down, source, self._readers)
        self._started = False
        try:
            self._frame, self._bookmark = self._first_frame()
        except BaseException:
            self.close()
            raise

    @property
    def seekable(self) -> bool:
        """Whether `preview` can reach far ahead without buffering."""
        return self._source.seekable

    @property
    def damage(self) -> str | None:
        """Where and how the input is broken, if it is. Final once iteration has ended."""
        return self._source.diagnostics.damage

    @property
    def warnings(self) -> list[str]:
        return self._source.diagnostics.warnings

    @property
    def changes_size(self) -> bool:
        """Whether any frame so far had to be scaled to the size of the first."""
        return self._source.diagnostics.changes_size

    def __iter__(self) -> Iterator[Frame]:
        return self

    def __next__(self) -> Frame:
        self._check_open()
        if self._started:
            try:
                self._frame, self._bookmark = next(self._frames)
            except StopIteration:
                self._check_unchanged()
                raise
        self._started = True
        self._source.release(self._bookmark)
        return self._frame

    def seek(self, start: float, end: float = math.inf) -> None:
        """Iterate from `start` up to `end` next. It costs least if the starts only rise."""
        self._check_open()
        if not self.seekable:
            raise ReprocsError(f"{self.info.name}: a pipe is read only once; save it to a file")
        self._frames.stop()
        self._frames.join(None)
        self._span, self._started = Span(start, end), False
        self._frames = self._readers[0] = self._read_span()
        self._frame, self._bookmark = self._first_frame()

    def preview(self, start: float, seconds: float, count: int) -> Iterator[Frame]:
        """Yield, in order, at most `count` frames spread over `seconds` from time `start`.

        `start` is the time of the frame that iteration gave last. Where the footage ends sooner,
        the frames are spread over what is left. Iteration is not disturbed.
        """
        self._check_open()
        if count < 1:
            return
        current = self._frame
        span = Span(start, start + seconds + 2 * TIME_TOLERANCE).within(self._span)
        samples = ReadAhead(self._source.sample(self._bookmark, span, count), self._queue_length)
        self._readers[1:] = [*(old for old in self._readers[1:] if not old.is_finished), samples]
        try:
            first = next(samples, current if current.time in span else None)
            if first is not None:
                yield first
                yield from samples
        finally:
            samples.stop()

    def interrupt(self) -> None:
        """End iteration and previews, even on a stalled pipe. Safe in a signal handler."""
        _interrupt(self._source, self._readers)

    def close(self) -> None:
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read_span(self) -> ReadAhead[tuple[Frame, Any]]:
        self._thinning.restart()
        # A pipe keeps the packets of the skipped frames too, for as long as a frame waits.
        length = self._queue_length / (1 if self.seekable else self._thinning.stride)
        return ReadAhead(self._source.frames(self._span, self._thinning), max(1, int(length)))

    def _check_open(self) -> None:
        if not self._close.alive:
            raise ReprocsError(f"{self.info.name}: the video is closed; open it again to read it")

    def _check_unchanged(self) -> None:
        """A file that changed is damaged, unless it only moved or our span ended before it did."""
        if self._file is None or self._span.is_over(self._frame.time + 2 / self.info.frame_rate):
            return
        if fingerprint(self._file) not in (None, self.fingerprint):
            ending = f"after {self._frame.time:.2f} s, as it changed or grew while it was read"
            self._source.diagnostics.cut(ending)

    def _first_frame(self) -> tuple[Frame, Any]:
        first = next(self._frames, None)
        if first is None:
            whole, (start, end) = self._source.info.duration, (self._span.start, self._span.end)
            asked = f"from {start:g} s " + ("on" if end == math.inf else f"to {end:g} s")
            known = self.damage or (whole and f"it lasts {whole:.2f} s") or "it ends sooner"
            raise ReprocsError(f"{self.info.name}: no frames {asked} ({known}); choose other times")
        return first


def _as_read(info: VideoInfo, span: Span, stride: float) -> VideoInfo:
    """The facts of what is left after cutting to `span`, and taking one frame in `stride`."""
    duration, frames = info.duration, info.expected_frames
    if duration is not None and span != Span():
        duration = span.within(Span(0, duration)).length
        frames = round(duration * info.frame_rate)
    return replace(
        info,
        frame_rate=info.frame_rate / stride,
        duration=duration or None,
        expected_frames=math.ceil(frames / stride) if frames else None,
    )


def _interrupt(source: Source, readers: list[ReadAhead[Any]]) -> None:
    for reader in readers:
        reader.stop()
    source.interrupt()


def _shut_down(source: Source, readers: list[ReadAhead[Any]]) -> None:
    _interrupt(source, readers)
    ended = [reader.join(_CLOSING_SECONDS) for reader in readers]
    if all(ended):  # closing a container under a running decoder would crash
        source.close()
