"""Cut a small picture of each event and each track from the frames as they pass."""

import heapq
import math
from pathlib import Path

import cv2

from reprocs_video.analysis.events import Box, box_around
from reprocs_video.analysis.findings import TrackFigures
from reprocs_video.analysis.paths import touches_edge
from reprocs_video.files import writing_to
from reprocs_video.frame import Bytes, Frame
from reprocs_video.results.folder import thumbnail_path
from reprocs_video.results.lock import FolderLock
from reprocs_video.results.tables import EventRow
from reprocs_video.results.writing.sinks import Entry, Findings, Sink
from reprocs_video.video.convert import fitted

MAX_THUMBNAILS = 500  # of events, and again of tracks
_EVENT_SIDE, _TRACK_SIDE = 384, 160  # the longer side, at most
_EVENT_MARGIN, _TRACK_MARGIN = 1.6, 1.3  # the size of the view, relative to the box
_MIN_EVENT_VIEW = 1 / 3  # of the frame's width and height, so that the place can be recognised
_MIN_TRACK_VIEW = 48  # pixels
_MIN_GAIN = 1.1  # a view is replaced only by a clearly better one, so few frames are cropped
_EDGE_WEIGHT = 0.25  # of the area of a subject that is partly outside the picture
_JPEG_QUALITY = 85


class Thumbnails(Sink):
    """Keeps the best view of the event and tracks under way, and stores each when it ends."""

    def __init__(self, lock: FolderLock) -> None:
        self._lock = lock
        self._event_view: tuple[float, Frame] | None = None
        self._track_views: dict[int, tuple[float, Frame]] = {}
        self._stored: dict[str, list[tuple[float, int]]] = {"event": [], "track": []}
        with writing_to(folder := thumbnail_path(lock.folder, "event", 1).parent):
            folder.mkdir(exist_ok=True)

    def write(self, entry: Entry) -> None:
        frame, blobs = entry.separation.frame, entry.separation.blobs
        moving = [blob for blob in blobs if blob.moving]
        area = sum(blob.area for blob in moving)
        if entry.in_event and _is_better(area, self._event_view):
            box = box_around(moving) if moving else (0, 0, *frame.size)
            self._event_view = area, event_view(frame, box)
        for blob in blobs:
            score = blob.area * (_EDGE_WEIGHT if touches_edge(blob, frame.size) else 1)
            if _is_better(score, self._track_views.get(blob.track)):
                self._track_views[blob.track] = score, track_view(frame, box_around([blob]))

    def add_findings(self, findings: Findings) -> None:
        for found in findings:
            if isinstance(found, EventRow) and (best := self._event_view):
                self._event_view = None
                self._store("event", found.event, found.peak_area, best[1])
            elif isinstance(found, TrackFigures) and found.track in self._track_views:
                _, view = self._track_views.pop(found.track)
                self._store("track", found.track, found.end - found.start, view)

    def _store(self, kind: str, number: int, importance: float, view: Frame) -> None:
        """Past the limit, the least important picture of that kind is deleted."""
        stored = self._stored[kind]
        heapq.heappush(stored, (importance, -number))
        dropped = -heapq.heappop(stored)[1] if len(stored) > MAX_THUMBNAILS else None

        def write(folder: Path) -> None:
            with writing_to(path := thumbnail_path(folder, kind, number)):
                path.write_bytes(as_jpeg(view))
                if dropped:
                    thumbnail_path(folder, kind, dropped).unlink(missing_ok=True)

        if dropped != number:
            self._lock.follow(write)


def event_view(frame: Frame, box: Box) -> Frame:
    """Zoom in on what moved, keeping the frame's proportions."""
    width, height = frame.size
    share = max(_MIN_EVENT_VIEW, _EVENT_MARGIN * max(box[2] / width, box[3] / height))
    return _cropped(frame, box, (share * width, share * height), _EVENT_SIDE)


def track_view(frame: Frame, box: Box) -> Frame:
    """A square around one subject."""
    side = max(_MIN_TRACK_VIEW, _TRACK_MARGIN * max(box[2:]))
    return _cropped(frame, box, (side, side), _TRACK_SIDE)


def as_jpeg(view: Frame) -> bytes:
    pixels = cv2.cvtColor(view.rgb(), cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()


def _cropped(frame: Frame, box: Box, size: tuple[float, float], max_side: int) -> Frame:
    """Copy a window of `size`, centred on `box` as far as the frame allows, and reduce it."""
    width, height = (min(round(side), most) for side, most in zip(size, frame.size, strict=True))
    left = max(0, min(box[0] + (box[2] - width) // 2, frame.size[0] - width)) // 2 * 2
    top = max(0, min(box[1] + (box[3] - height) // 2, frame.size[1] - height)) // 2 * 2
    scale = min(1, max_side / max(width, height))
    half_width, half_height = (max(1, round(side * scale / 2)) for side in (width, height))

    def crop(plane: Bytes, step: int) -> Bytes:
        window = plane[top // step :, left // step :]
        window = window[: math.ceil(height / step), : math.ceil(width / step)]
        return fitted(window, (half_width * 2 // step, half_height * 2 // step)).copy()

    return Frame(crop(frame.y, 1), crop(frame.u, 2), crop(frame.v, 2), matrix=frame.matrix)


def _is_better(score: float, best: tuple[float, Frame] | None) -> bool:
    return best is None or score > _MIN_GAIN * best[0]
