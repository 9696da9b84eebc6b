"""Cut the events out of the input: a clip of each, or one reel of them all.

The frames are encoded again: a copy could only start at a keyframe, which in a recorder's file
may lie a minute before the event.
"""

from contextlib import closing
from itertools import accumulate
from pathlib import Path

from av.video.frame import PictureType

from reprocs_video.commands.common.stop import Stop
from reprocs_video.files import writing_to
from reprocs_video.frame import Frame
from reprocs_video.results.folder import clip_path
from reprocs_video.results.outputs import FILE_NAMES
from reprocs_video.results.summary import StoredInput
from reprocs_video.results.writing.overlay import BOTTOM_LEFT, Canvas
from reprocs_video.results.writing.writer import FolderWriter
from reprocs_video.video import Video
from reprocs_video.video.encoding.codecs import colour_picture
from reprocs_video.video.info import Span

_ROUNDING = 1e-3  # tenths of a second; frame times are sums of floats


def cut_clips(video: Video, results: FolderWriter, margin: float, stop: Stop) -> None:
    with writing_to(folder := clip_path(results.path, 1).parent):
        folder.mkdir(exist_ok=True)
    for number, span in enumerate(_with_margins(results.event_spans, margin), 1):
        video.seek(span.start, span.end)
        with closing(results.video_file(clip_path(results.path, number), "clips")) as clip:
            for frame in video:
                if stop.requested:
                    return
                clip.write(colour_picture(frame), frame.time)


def cut_reel(video: Video, results: FolderWriter, margin: float, stop: Stop) -> None:
    """Write all events in a row, showing overlapping margins once. No event means no reel."""
    spans = _merged(_with_margins(results.event_spans, margin))
    path = results.path / FILE_NAMES["reel"]
    places = accumulate((span.length for span in spans), initial=0.0)
    edits = dict(zip(spans, places, strict=False))
    with closing(results.video_file(path, "reel", edits)) as reel:
        for span, place in edits.items():
            video.seek(span.start, span.end)
            for index, frame in enumerate(video):
                if stop.requested:
                    return
                picture = colour_picture(_captioned(frame, results.source))
                if index == 0:
                    picture.pict_type = PictureType.I
                reel.write(picture, place + frame.time - span.start)


def _with_margins(events: list[Span], margin: float) -> list[Span]:
    return [Span(max(event.start - margin, 0), event.end + margin) for event in events]


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for span in spans:
        overlaps = merged and span.start <= merged[-1].end
        merged.append(Span(merged.pop().start, span.end) if overlaps else span)
    return merged


def _captioned(frame: Frame, source: StoredInput) -> Frame:
    """From the bottom up: the source's time, the file and the time there, and the wall clock."""
    lines, file = [_hours(frame.time)], source.file_at(frame.time)
    if source.joined:
        lines.append(f"{Path(file.name).name} {_hours(frame.time - file.offset)}")
    if clock := source.clock_at(frame.time):
        lines.append(clock.strftime("%Y-%m-%d %H:%M:%S"))
    canvas = Canvas(frame)
    for row, line in enumerate(lines):
        printable = line.encode(errors="replace").decode()
        canvas.label(printable, (0, frame.size[1] - row * canvas.text_height), BOTTOM_LEFT)
    return canvas.frame


def _hours(time: float) -> str:
    minutes, tenths = divmod(int(max(time, 0) * 10 + _ROUNDING), 600)
    return f"{minutes // 60}:{minutes % 60:02d}:{tenths / 10:04.1f}"
