"""Read single pictures, and list those in a folder."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import imageio.v3 as iio
import numpy as np
from imageio.plugins.pillow import PillowPlugin

from reprocs_video.depth import Deep
from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Bytes
from reprocs_video.video.extensions import PICTURE_EXTENSIONS
from reprocs_video.video.info import check_size, too_large

_PLAIN_MODES = ("L", "RGB", "I", "I;16", "I;16B", "I;16L", "F")
_PNG_BIT_DEPTH, _PNG_COLOUR_TYPE = 24, 25  # their places in the header; type 0 is grey


def read_picture(path: str | Path) -> Bytes:
    """Return a still as upright 8-bit RGB, (height, width, 3). What is transparent is black."""
    pixels = read_pixels(Path(path))
    if pixels.dtype != np.uint8:
        values = np.nan_to_num(pixels.astype(np.float32))
        pixels = (values.clip(0) * (255 / (values.max() or 1))).round().astype(np.uint8)
    return pixels if pixels.ndim == 3 else np.dstack([pixels] * 3)


def read_pixels(path: Path, page: int = 0) -> Deep:
    """Return a still at its own depth: grey (height, width) or RGB (height, width, 3)."""
    with refusing_bad_pictures(str(path)), path.open("rb") as file:
        head = file.read(_PNG_COLOUR_TYPE + 1)
        file.seek(0)
        with iio.imopen(file, "r", plugin=PillowPlugin) as image:
            assert isinstance(image, PillowPlugin)
            height, width = image.properties(index=page).shape[:2]
            check_size(str(path), width, height)
            if _is_deep_colour_png(head):  # Pillow would keep only the high byte of each colour
                flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR
                bgr = np.asarray(cv2.imdecode(np.fromfile(path, np.uint8), flags))
                return cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)
            tags = image.metadata(index=page, exclude_applied=False)
            is_tiff = head.startswith((b"II", b"MM"))  # which Pillow turns by itself
            orientation = None if is_tiff else tags.get("Orientation")
            if tags["mode"] in _PLAIN_MODES:
                return without_alpha(upright(image.read(index=page), orientation))
            return without_alpha(upright(image.read(index=page, mode="RGBA"), orientation))


def _is_deep_colour_png(head: bytes) -> bool:
    return head.startswith(b"\x89PNG") and head[_PNG_BIT_DEPTH] == 16 and head[_PNG_COLOUR_TYPE] > 0


def upright(pixels: Deep, orientation: object) -> Deep:
    """Apply the EXIF orientation, which counts 1 to 8."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    return pixels[::-1] if orientation in (3, 4, 7, 8) else pixels


def without_alpha(pixels: Deep) -> Deep:
    """Return grey or RGB in the machine's byte order, over black where there is transparency."""
    if pixels.dtype == bool:
        pixels = np.where(pixels, np.uint8(255), np.uint8(0))
    if pixels.ndim == 3 and pixels.shape[2] != 3:
        colour = pixels[..., : 3 if pixels.shape[2] > 3 else 1]
        alpha = pixels[..., -1:]
        # An alpha of all zeros is padding, as in many 32-bit bitmaps.
        if pixels.dtype == np.uint8 and pixels.shape[2] in (2, 4) and 0 < alpha.mean() < 255:
            colour = (colour.astype(np.uint16) * alpha // 255).astype(np.uint8)
        pixels = colour if colour.shape[2] == 3 else colour[..., 0]
    return np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("="))


class UnreadablePicture(ReprocsError):
    """One still or page is damaged, or is no picture."""


@contextmanager
def refusing_bad_pictures(name: str) -> Iterator[None]:
    try:
        yield
    except ReprocsError:
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise UnreadablePicture(f"{name}: {error.strerror}; check the path") from error
    except Exception as error:  # picture decoders raise errors of any class
        if "DecompressionBomb" in f"{error!r} {error.__cause__!r}":
            raise too_large(name) from error
        raise UnreadablePicture(
            f"{name}: not a picture, or a damaged one; check that it opens elsewhere"
        ) from error


def list_pictures(folder: Path) -> tuple[list[Path], list[Path]]:
    """Return a folder's frames in natural order, and the pictures that are not among them.

    Where most names are numbered, one with no number, such as `background.png`, is no frame.
    """
    paths = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in PICTURE_EXTENSIONS and path.name[0] != "." and not path.is_dir()
    ]
    paths.sort(key=lambda path: (natural_order(path.stem), path.name))
    strays = [path for path in paths if not re.search(r"\d", path.stem)]
    if 2 * len(strays) >= len(paths):
        return paths, []
    return [path for path in paths if re.search(r"\d", path.stem)], strays


def natural_order(name: str) -> list[str | int]:
    """A key for sorting that puts 2 before 10: text and numbers in turn."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)]


# Pillow warns of large pictures and bad tags. We report those that matter, in one line.
warnings.filterwarnings("ignore", module=r"PIL\.")
