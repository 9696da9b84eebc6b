"""Make one result's pictures, each as a `data:` address."""

import base64
import math
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from reprocs_video.analysis.findings import TrackFigures, Waypoint
from reprocs_video.commands.report.videos import Videos
from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Bytes, Frame
from reprocs_video.results.folder import thumbnail_path
from reprocs_video.results.reading.result import CheckedFolder
from reprocs_video.results.writing.heatmap import HeatMap
from reprocs_video.results.writing.thumbnails import as_jpeg, event_view, track_view
from reprocs_video.video import open_video, read_picture
from reprocs_video.video.convert import fitted

_PLATE_SIDE, _PATHS_SIDE, _SMALL_PLATE_SIDE = 1280, 960, 288
_FRAME_OVERHEAD = 100_000  # the fixed cost of a frame, in decoded pixels
_FRAMES_PER_SEEK = 125  # decoded to reach a given time: half of a usual keyframe interval
_FRAMES_PER_SAMPLE = 6  # decoded for each frame of `Video.preview`
_HEAT_SHARE = 0.15  # of the decoding budget
_MAX_MASK_SAMPLES = 2000
_SUBJECT_SPAN = 2  # a subject's assumed height, relative to the square root of its area
_PATH_COLOURS = (
    *((255, 201, 60), (86, 200, 255), (255, 110, 150), (120, 230, 130)),
    *((200, 150, 255), (255, 145, 60), (80, 230, 215), (240, 240, 240)),
)
_SPOT = 0.3  # how far along its path a track is numbered; halfway often hides a line's labels
_SUBPIXEL_BITS = 4
_PATH_WIDTH, _DOT_WIDTH = 2, 8
_SCENE_BRIGHTNESS = 0.7  # behind the paths
_NO_SCENE = 40  # the grey level behind them, if no picture of the scene is left
_UNWATCHED_DIMMING = 3
_JPEG_END = b"\xff\xd9"


class Heat(NamedTuple):
    address: str
    is_sampled: bool = False


class Paths(NamedTuple):
    address: str
    spots: dict[int, Waypoint]
    """For each track, the waypoint at which it is numbered and pictured."""


class Painter:
    """Uses the pictures that the run stored. Where it stored none, it decodes the videos.

    `budget` is how many pixels it may decode. A picture is None if there is nothing to make it of.
    """

    def __init__(self, result: CheckedFolder, videos: Videos, budget: float) -> None:
        self._result, self._videos = result, videos
        self._source = result.summary.input
        frame_cost = self._source.width * self._source.height + _FRAME_OVERHEAD
        self._affordable_frames = budget / frame_cost

    def plate(self) -> str | None:
        """The empty scene, darkened where it was not watched."""
        if self._scene is None:
            return None
        plate, watched = fitted(self._scene, self._size(_PLATE_SIDE)), None
        with suppress(ValueError, cv2.error):  # then the page names the areas in words alone
            png = np.frombuffer(base64.b64decode(self._result.summary.watched or ""), np.uint8)
            watched = cv2.imdecode(png, cv2.IMREAD_GRAYSCALE)
        if watched is not None:
            is_watched = cv2.resize(watched, self._size(_PLATE_SIDE))[..., None] > 127
            plate = np.where(is_watched, plate, plate // _UNWATCHED_DIMMING)
        return _embedded(plate)

    def small_plate(self) -> str | None:
        scene = self._scene
        return None if scene is None else _embedded(fitted(scene, self._size(_SMALL_PLATE_SIDE)))

    def heat(self) -> Heat | None:
        stored = self._result.load("heatmap", read_picture)
        if stored is not None:
            return Heat(_embedded(stored))
        return self._result.load("mask", self._heat_from_masks)

    def paths(self, tracks: list[TrackFigures]) -> Paths | None:
        size = self._size(_PATHS_SIDE, max_scale=math.inf)  # enlarged, so that lines stay fine
        scale, pixels = size[0] / self._source.width, np.full((*size[::-1], 3), _NO_SCENE, np.uint8)
        if (scene := self._scene_or_first_frame()) is not None:
            pixels[:] = _SCENE_BRIGHTNESS * fitted(scene, size)
        spot_times = {t.track: t.start + _SPOT * (t.end - t.start) for t in tracks}
        spots: dict[int, Waypoint] = {}

        def draw(before: Waypoint, after: Waypoint) -> None:
            ends = _subpixels(before, scale), _subpixels(after, scale)
            width = _DOT_WIDTH if before is after else _PATH_WIDTH  # a dot begins a path
            cv2.line(pixels, *ends, path_colour(after.track), width, cv2.LINE_AA, _SUBPIXEL_BITS)
            choices = spots.get(after.track, after), after
            spots[after.track] = min(choices, key=lambda p: abs(p.time - spot_times[p.track]))

        is_drawn = self._result.follow_paths(set(spot_times), draw)
        return Paths(_embedded(pixels), spots) if is_drawn else None

    def event(self, number: int) -> str | None:
        event = (self._result.events or {})[number]
        view = partial(event_view, box=event.box)
        return self._stored("event", number) or self._decoded(event.peak_time, view, number)

    def track(self, track: TrackFigures, spot: Waypoint | None) -> str | None:
        if (stored := self._stored("track", track.track)) or spot is None:
            return stored
        side = round(_SUBJECT_SPAN * track.median_area**0.5 / self._result.summary.pixel_length)
        box = round(spot.x - side / 2), round(spot.y - side / 2), side, side
        return self._decoded(spot.time, partial(track_view, box=box))

    @cached_property
    def _scene(self) -> Bytes | None:
        plate = self._result.load("plate", read_picture)
        if plate is not None:
            return plate
        return self._videos.picture_in("background", self._result.summary.start)

    def _scene_or_first_frame(self) -> Bytes | None:
        if self._scene is not None:
            return self._scene
        events = (self._result.events or {}).items()
        times = ((event.start, number) for number, event in events)
        frame = self._videos.frame(*next(times, (self._result.summary.start, None)))
        return frame.rgb() if frame else None

    def _size(self, side: int, max_scale: float = 1.0) -> tuple[int, int]:
        width, height = self._source.width, self._source.height
        scale = min(max_scale, side / max(width, height))
        return max(1, round(width * scale)), max(1, round(height * scale))

    def _stored(self, kind: str, number: int) -> str | None:
        with suppress(OSError):
            jpeg = thumbnail_path(self._result.folder, kind, number).read_bytes()
            return _address(jpeg) if jpeg.endswith(_JPEG_END) else None  # else it is cut
        return None

    def _decoded(
        self, time: float, view: Callable[[Frame], Frame], event: int | None = None
    ) -> str | None:
        if self._affordable_frames <= 0:
            return None
        self._affordable_frames -= min(_FRAMES_PER_SEEK, self._result.frames or math.inf)
        frame = self._videos.frame(time, event)
        return _address(as_jpeg(view(frame))) if frame else None

    def _heat_from_masks(self, path: Path) -> Heat | None:
        result, heat = self._result, HeatMap((self._source.width, self._source.height))
        affordable = _HEAT_SHARE * self._affordable_frames
        is_sampled = (result.frames or result.length * self._source.frame_rate) > affordable
        if not (result.is_closed or result.length):
            return None
        with open_video(path) as video:
            masks = iter(video)
            if is_sampled:
                samples = min(_MAX_MASK_SAMPLES, math.ceil(affordable / _FRAMES_PER_SAMPLE))
                masks = video.preview(0, result.length, samples)
            count = 0
            for mask in masks:
                heat.add(mask.y, 1.0)
                count += 1
            if video.damage and result.summary.finished:
                raise ReprocsError(f"{path}: cut short since the run; restore it, or run again")
        heat.seconds *= (result.length - result.missing_seconds) / max(count, 1)
        return Heat(_embedded(heat.picture(self._scene)), is_sampled)


def path_colour(track: int) -> tuple[int, int, int]:
    return _PATH_COLOURS[(track - 1) % len(_PATH_COLOURS)]


def _subpixels(point: Waypoint, scale: float) -> tuple[int, int]:
    """Return the point in the scaled picture, in the fixed point that `cv2.line` takes."""
    x, y = (min(max((v + 0.5) * scale - 0.5, 0), _PATHS_SIDE) for v in (point.x, point.y))
    return round(x * 2**_SUBPIXEL_BITS), round(y * 2**_SUBPIXEL_BITS)


def _embedded(rgb: Bytes) -> str:
    return _address(as_jpeg(Frame.from_array(rgb)))


def _address(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
