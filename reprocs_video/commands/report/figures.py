"""Draw the page's pictures, each as a `data:` address."""

import base64
from contextlib import suppress

import cv2
import imageio.v3 as iio
import numpy as np

from reprocs_video.analysis.findings import Waypoint
from reprocs_video.frame import Bytes, Floats

_PATH_COLOURS = (
    *((255, 201, 60), (86, 200, 255), (255, 110, 150), (120, 230, 130)),
    *((200, 150, 255), (255, 145, 60), (80, 230, 215), (240, 240, 240)),
)
_SUBPIXEL_BITS = 4


def jpeg(pixels: Bytes, quality: int = 85) -> str:
    data = iio.imwrite("<bytes>", pixels, extension=".jpg", quality=quality)
    return f"data:image/jpeg;base64,{base64.b64encode(data).decode()}"


def shaded(scene: Bytes, watched: str | None) -> Bytes:
    """Darken what was not watched. `watched` is the summary's."""
    mask = None
    with suppress(ValueError, TypeError, cv2.error):  # then the page names the areas in words alone
        data = np.frombuffer(base64.b64decode(watched or ""), np.uint8)
        mask = cv2.imdecode(data, cv2.IMREAD_GRAYSCALE)
    if mask is None:
        return scene
    counts = cv2.resize(mask, (scene.shape[1], scene.shape[0]))[..., None] > 127
    return np.where(counts, scene, scene // 3)


def heat_picture(heat: Floats, scene: Bytes | None) -> Bytes:
    """Lay `heat` over a dim, grey `scene` of its size. The root keeps rare paths visible."""
    level = np.sqrt(heat / np.percentile(heat[heat > heat.max() / 1000], 99)).clip(0, 1)
    dim = 40 if scene is None else 0.8 * scene.mean(axis=2, keepdims=True)
    cover = 0.65 * np.minimum(1, 4 * level)[..., None]
    return np.asarray(cover * _heat_colours(level) + (1 - cover) * dim, np.uint8)


def heat_scale() -> str:
    return jpeg(_heat_colours(np.linspace(0, 1, 128, dtype=np.float32)[None]))


def _heat_colours(level: Floats) -> Bytes:
    shades = (255 * (0.2 + 0.8 * level)).astype(np.uint8)
    return np.asarray(cv2.applyColorMap(shades, cv2.COLORMAP_INFERNO)[..., ::-1], np.uint8)


class PathPicture:
    """Each track's path in a colour, on a dim, grey scene. `scale` is its size over the input's."""

    def __init__(self, scene: Bytes | None, size: tuple[int, int], scale: float) -> None:
        self.pixels = np.full((*size[::-1], 3), 40, np.uint8)
        if scene is not None:
            self.pixels[:] = 0.6 * scene.mean(axis=2, keepdims=True)
        self._scale = scale

    def add(self, before: Waypoint, after: Waypoint) -> None:
        """A step that has no length begins a path, and is a dot."""
        colour = _PATH_COLOURS[(after.track - 1) % len(_PATH_COLOURS)]
        ends = self._place(before), self._place(after)
        width = 7 if before is after else 2
        cv2.line(self.pixels, *ends, colour, width, cv2.LINE_AA, _SUBPIXEL_BITS)

    def _place(self, point: Waypoint) -> tuple[int, int]:
        x, y = (min(max((v + 0.5) * self._scale - 0.5, 0), 1e4) for v in (point.x, point.y))
        return round(x * 2**_SUBPIXEL_BITS), round(y * 2**_SUBPIXEL_BITS)
