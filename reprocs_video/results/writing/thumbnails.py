"""Cut a small picture of each event and each track from the frames as they pass."""

import heapq
from pathlib import Path

import cv2

from reprocs_video.files import writing_to
from reprocs_video.frame import Bytes, Frame
from reprocs_video.results.folder import thumbnail_path
from reprocs_video.results.lock import FolderLock
from reprocs_video.separation import Blob, Separation
from reprocs_video.video.convert import fitted

Box = tuple[int, int, int, int]
"""x, y, width and height."""

MAX_THUMBNAILS = 500  # of events, and again of tracks
_EVENT_SIDE, _TRACK_SIDE = 384, 160  # the longer side, at most
_EVENT_MARGIN, _TRACK_MARGIN = 1.6, 1.3  # the size of the view, relative to the box
_MIN_EVENT_VIEW = 1 / 3  # of the frame's width and height, so that the place can be recognised
_MIN_TRACK_VIEW = 48  # pixels
_MIN_GAIN = 1.1  # a view is replaced only by a clearly better one, so few frames are cropped
_EDGE_WEIGHT = 0.25  # of the area of a subject that is partly outside the picture
_JPEG_QUALITY = 85


class Thumbnails:
    """Keeps the best view of the event and tracks under way, and stores each when it ends."""

    def __init__(self, lock: FolderLock) -> None:
        self._lock = lock
        self._event_view: tuple[float, Frame] | None = None
        self._track_views: dict[int, tuple[float, Frame]] = {}
        self._stored: dict[str, list[tuple[float, int]]] = {"event": [], "track": []}
        with writing_to(folder := thumbnail_path(lock.folder, "event", 1).parent):
            folder.mkdir(exist_ok=True)

    def see(self, separation: Separation, in_event: bool) -> None:
        frame, moving = separation.frame, [blob for blob in separation.blobs if blob.moving]
        area = sum(blob.area for blob in moving)
        if in_event and _is_better(area, self._event_view):
            self._event_view = area, event_view(frame, _box_around(moving, frame))
        for blob in separation.blobs:
            score = blob.area * (_EDGE_WEIGHT if _touches_edge(blob, frame) else 1)
            if _is_better(score, self._track_views.get(blob.track)):
                self._track_views[blob.track] = score, track_view(frame, _box_around([blob], frame))

    def end_event(self, number: int, peak_area: int) -> None:
        best, self._event_view = self._event_view, None
        if best:
            self._store("event", number, peak_area, best[1])

    def end_track(self, number: int, seconds: float) -> None:
        if best := self._track_views.pop(number, None):
            self._store("track", number, seconds, best[1])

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

    def cut(index: int, step: int) -> Bytes:
        window = frame.planes[index][top // step :, left // step :]
        window = window[: -(-height // step), : -(-width // step)]
        return fitted(window, (half_width * 2 // step, half_height * 2 // step)).copy()

    return Frame(cut(0, 1), cut(1, 2), cut(2, 2), matrix=frame.matrix)


def _is_better(score: float, best: tuple[float, Frame] | None) -> bool:
    return best is None or score > _MIN_GAIN * best[0]


def _touches_edge(blob: Blob, frame: Frame) -> bool:
    left, top, right, bottom = blob.xyxy
    return min(left, top, frame.size[0] - right, frame.size[1] - bottom) <= 0


def _box_around(blobs: list[Blob], frame: Frame) -> Box:
    if not blobs:
        return 0, 0, *frame.size
    lefts, tops, rights, bottoms = zip(*(blob.xyxy for blob in blobs), strict=True)
    return min(lefts), min(tops), max(rights) - min(lefts), max(bottoms) - min(tops)
