"""Cut the events out of the input: a clip of each, or one reel of them all.

The frames are encoded again: a copy could only start at a keyframe, which in a recorder's file
may lie a minute before the event.
"""

import pickle
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from av.video.frame import PictureType

from reprocs_video.commands.common.stop import Stop
from reprocs_video.files import writing_to
from reprocs_video.frame import Frame
from reprocs_video.results.excerpts import clip_span, reel_edits
from reprocs_video.results.folder import clip_path
from reprocs_video.results.outputs import FILE_NAMES, OutputOptions
from reprocs_video.results.summary import StoredInput
from reprocs_video.results.writing.overlay import BOTTOM_LEFT, MOVING, Canvas
from reprocs_video.results.writing.writer import FolderWriter
from reprocs_video.separation import Separation
from reprocs_video.video import Video
from reprocs_video.video.encoding.codecs import colour_picture
from reprocs_video.video.encoding.file import VideoFile
from reprocs_video.video.info import TIME_TOLERANCE, Span

Boxes = list[tuple[int, int, int, int]]
"""Left, top, right and bottom of each."""

_BOX_MARGIN = 3  # pixels between an object and its mark
_ROUNDING = 1e-3  # tenths of a second; frame times are sums of floats


class Cutter:
    """Give it every separation, and call `cut` once the run has found all its events.

    The boxes that the reel will mark wait in a temporary file, so that memory stays flat.
    """

    def __init__(self, results: FolderWriter, options: OutputOptions) -> None:
        self._results, self._options = results, options
        with writing_to(results.path):
            self._spool = tempfile.TemporaryFile(dir=results.path)  # noqa: SIM115
        self._last_boxes: Boxes = []

    def see(self, separation: Separation) -> None:
        boxes = [blob.xyxy for blob in separation.blobs if blob.moving]
        if "reel" in self._options.outputs and boxes != self._last_boxes:
            self._last_boxes = boxes
            with writing_to(self._results.path):
                pickle.dump((separation.time, boxes), self._spool)

    def cut(self, video: Video, stop: Stop) -> None:
        if "clips" in self._options.outputs:
            self._cut_clips(video, stop)
        if "reel" in self._options.outputs and not stop.requested:
            self._cut_reel(video, stop)

    def close(self) -> None:
        with suppress(OSError):  # a full disk has been reported already
            self._spool.close()

    def _cut_clips(self, video: Video, stop: Stop) -> None:
        results = self._results
        with writing_to(folder := clip_path(results.path, 1).parent):
            folder.mkdir(exist_ok=True)
        for number, event in enumerate(results.event_spans, 1):
            if stop.requested:
                return
            path = clip_path(results.path, number)
            with _whole_or_absent(results.video_file(path, "clips"), path, stop) as clip:
                for frame in _excerpt(video, clip_span(event, self._options.clip_margin), stop):
                    clip.write(colour_picture(frame), frame.time)

    def _cut_reel(self, video: Video, stop: Stop) -> None:
        """Write all events in a row. No event means no reel."""
        results, path = self._results, self._results.path / FILE_NAMES["reel"]
        edits = reel_edits(results.event_spans, self._options.clip_margin)
        changes = self._box_changes()
        boxes: Boxes = []
        change = next(changes, None)
        with _whole_or_absent(results.video_file(path, "reel", edits), path, stop) as reel:
            for span, place in edits.items():
                for index, frame in enumerate(_excerpt(video, span, stop)):
                    while change and change[0] <= frame.time + TIME_TOLERANCE:
                        boxes, change = change[1], next(changes, None)
                    shown = boxes if frame.time < results.end - TIME_TOLERANCE else []
                    picture = colour_picture(_marked(frame, shown, results.source))
                    if index == 0:
                        picture.pict_type = PictureType.I
                    reel.write(picture, place + frame.time - span.start)

    def _box_changes(self) -> Iterator[tuple[float, Boxes]]:
        with writing_to(self._results.path), suppress(EOFError):
            self._spool.seek(0)
            while True:
                yield pickle.load(self._spool)


def _excerpt(video: Video, span: Span, stop: Stop) -> Iterator[Frame]:
    """Yield the frames in `span`, until a stop is requested."""
    if not stop.requested:
        video.seek(span.start, span.end)
        yield from takewhile(lambda _: not stop.requested, video)


@contextmanager
def _whole_or_absent(file: VideoFile, path: Path, stop: Stop) -> Iterator[VideoFile]:
    """Close the file after the block, and delete it if a stop may have cut it short."""
    with closing(file):
        yield file
    if stop.requested:
        with writing_to(path):
            path.unlink(missing_ok=True)


def _marked(frame: Frame, boxes: Boxes, source: StoredInput) -> Frame:
    """Draw the boxes, and a caption: the source's time, the file's, and the wall clock."""
    canvas = Canvas(frame)
    for left, top, right, bottom in boxes:
        left, top = left - _BOX_MARGIN, top - _BOX_MARGIN
        right, bottom = right + _BOX_MARGIN, bottom + _BOX_MARGIN
        corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
        canvas.lines([corners], MOVING, closed=True)
    lines, file = [_timestamp(frame.time)], source.file_at(frame.time)
    if source.joined:
        lines.append(f"{source.short_names[file.name]} {_timestamp(frame.time - file.offset)}")
    if clock := source.clock_at(frame.time):
        lines.append(clock.strftime("%Y-%m-%d %H:%M:%S"))
    for row, line in enumerate(lines):
        canvas.label(line, (0, frame.size[1] - row * canvas.text_height), BOTTOM_LEFT)
    return canvas.frame


def _timestamp(time: float) -> str:
    """Return h:mm:ss.t, rounded down."""
    minutes, tenths = divmod(int(max(time, 0) * 10 + _ROUNDING), 600)
    return f"{minutes // 60}:{minutes % 60:02d}:{tenths / 10:04.1f}"
