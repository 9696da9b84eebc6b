"""What `Video` needs from each kind of input."""

from collections.abc import Iterator
from typing import Any, Protocol

from reprocs_video.frame import Frame
from reprocs_video.video.info import Diagnostics, Span, VideoInfo
from reprocs_video.video.thinning import Thinning


class Source(Protocol):
    """`frames` and `sample` run in threads of their own, and may run at once."""

    info: VideoInfo
    diagnostics: Diagnostics
    seekable: bool

    def frames(self, span: Span, thinning: Thinning) -> Iterator[tuple[Frame, Any]]:
        """Yield the frames in `span` that `thinning` takes, each with a bookmark of our own.

        A source that is `seekable` can be asked again, once the last iterator is no longer used.
        """

    def sample(self, bookmark: Any, span: Span, count: int) -> Iterator[Frame]:
        """Yield at most `count` frames spread over `span`, which starts at or after `bookmark`."""

    def release(self, bookmark: Any) -> None:
        """Learn that nothing before `bookmark` will be sampled."""

    def interrupt(self) -> None:
        """Make `frames` and `sample` end soon. Safe in any thread and in a signal handler."""

    def close(self) -> None: ...
