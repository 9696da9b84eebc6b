"""Turn decoded pictures into `Frame`s: upright, at their displayed size, in 8-bit YUV 4:2:0."""

import copy
from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from typing import Any

import av
import cv2
import numpy as np
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from numpy.typing import NDArray

from reprocs_video.depth import Curve, Deep, fit_curve, fit_yuv_curves
from reprocs_video.frame import BLACK, NEUTRAL, WHITE, Bytes, Frame, Matrix

# FFmpeg's numbers for colour matrices, and for the transfer curves PQ and HLG.
_UNTAGGED, _BT709_TAG = 2, 1
_BT601_TAGS = (_UNTAGGED, 5, 6)
_CONVERTED_TAGS = (4, 7, 9)  # FCC, SMPTE 240M and BT.2020, which we convert to BT.709
_HDR_TAGS = (16, 18)
_MIN_HD_WIDTH, _MAX_SD_HEIGHT = 1280, 576
_MAX_ASPECT = 10  # a pixel that is said to be wider or taller than this is taken as square
_LIMITED_LUMA = (BLACK + np.arange(256) * (WHITE - BLACK) / 255).round().astype(np.uint8)


class Converter:
    """Converts one stream's pictures to the size and orientation of its first. Not thread-safe."""

    def __init__(self, first: av.VideoFrame, sample_aspect_ratio: Fraction | None = None) -> None:
        self.stored_size = first.width, first.height
        aspect = float(sample_aspect_ratio or 1)
        is_plausible = 1 / _MAX_ASPECT <= aspect <= _MAX_ASPECT
        width = max(1, round(first.width * aspect)) if is_plausible else first.width
        self._unturned_size = width, first.height
        self._transpose, self._flip = _orientation(first)
        self.size = (first.height, width) if self._transpose else self._unturned_size
        """The displayed width and height."""
        layout = first.format
        self.bit_depth = 8 if layout.is_bayer else max(8, *(c.bits for c in layout.components))
        self.is_hdr = first.color_trc in _HDR_TAGS
        self.matrix = _matrix_of(first)
        self._curve: Curve | None = None
        self._chroma_curve: Curve | None = None
        self._scaler = VideoReformatter()

    def __call__(self, picture: av.VideoFrame, time: float) -> Frame:
        """Limited-range yuv420p that needs no turning or scaling is not copied."""
        if self._curve is not None:
            planes = self._stretched(picture, self._curve)
        else:
            if not self._is_ready(picture):
                picture = self._to_yuv420(picture)
            planes = [_view(plane) for plane in picture.planes]
        if self._transpose or self._flip is not None:
            planes = [self._upright(plane) for plane in planes]
        return Frame(planes[0], planes[1], planes[2], time, self.matrix)

    def copy(self) -> "Converter":
        """Return a converter that gives the same frames, for another thread."""
        twin = copy.copy(self)
        twin._scaler = VideoReformatter()
        return twin

    def fit_depth(self, first: av.VideoFrame, others: Iterable[av.VideoFrame]) -> Curve | None:
        """If these deep pictures use a narrow part of their range, stretch all later ones."""
        bits = 16 if first.format.is_rgb else self.bit_depth
        top = 1.0 if _is_float(first) else float((1 << bits) - 1)
        pictures = map(self._deep_planes, chain([first], others))
        if _is_yuv(first):
            self._curve, self._chroma_curve = fit_yuv_curves(pictures, top) or (None, None)
        elif (curve := fit_curve((pixels for pixels, *_ in pictures), top)).stretched:
            self._curve = curve
        return self._curve

    def _is_ready(self, picture: av.VideoFrame) -> bool:
        return (
            picture.format.name == "yuv420p"
            and picture.color_range != ColorRange.JPEG
            and (picture.width, picture.height) == self._unturned_size
            and picture.colorspace not in _CONVERTED_TAGS
            and picture.planes[0].line_size > 0
        )

    def _to_yuv420(self, picture: av.VideoFrame) -> av.VideoFrame:
        if picture.colorspace not in (_BT709_TAG, *_BT601_TAGS, *_CONVERTED_TAGS):
            picture.colorspace = _UNTAGGED  # the scaler refuses tags that it does not know
        if picture.format.name == "yuv420p" and picture.planes[0].line_size < 0:
            picture = picture.reformat(format="yuv444p")  # stored bottom up
        keeps_matrix = _is_yuv(picture) and picture.colorspace not in _CONVERTED_TAGS
        target = Colorspace.ITU709 if self.matrix == "bt709" else Colorspace.ITU601
        return self._scaler.reformat(
            picture,
            *self._unturned_size,
            format="yuv420p",
            dst_colorspace=None if keeps_matrix else target,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )

    def _deep_planes(self, picture: av.VideoFrame) -> list[Deep]:
        """Return the true values: one grey or RGB array, or Y, U and V."""
        if picture.format.is_rgb:
            layout = "gbrpf32le" if _is_float(picture) else "rgb48le"
            return [self._scaler.reformat(picture, format=layout, threads=1).to_ndarray()]
        if _is_float(picture):
            return [self._scaler.reformat(picture, format="grayf32le", threads=1).to_ndarray()]
        layout = f"{'yuv420p' if _is_yuv(picture) else 'gray'}{self.bit_depth}le"
        picture = self._scaler.reformat(picture, format=layout, threads=1)
        return [_view(plane, np.dtype("<u2")) for plane in picture.planes]

    def _stretched(self, picture: av.VideoFrame, curve: Curve) -> list[Bytes]:
        pixels, *chroma = self._deep_planes(picture)
        planes = list(frame_from_pixels(fitted(curve(pixels), self._unturned_size), 0.0).planes)
        if chroma and self._chroma_curve is not None:
            half = planes[1].shape[1], planes[1].shape[0]
            planes[1:] = [fitted(self._chroma_curve(plane), half) for plane in chroma]
        return planes

    def _upright(self, plane: Bytes) -> Bytes:
        turned = cv2.transpose(plane) if self._transpose else plane
        return np.asarray(turned if self._flip is None else cv2.flip(turned, self._flip), np.uint8)


def frame_from_pixels(pixels: Bytes, time: float) -> Frame:
    """Convert 8-bit RGB or grey pixels. Unlike `Frame.from_array`, it keeps no grey original."""
    if pixels.ndim == 3:
        return Frame.from_array(pixels, time)
    height, width = pixels.shape
    chroma = np.full(((height + 1) // 2, (width + 1) // 2), NEUTRAL, np.uint8)
    return Frame(np.asarray(cv2.LUT(pixels, _LIMITED_LUMA), np.uint8), chroma, chroma, time)


def fitted(pixels: Bytes, size: tuple[int, int]) -> Bytes:
    """Resize to (width, height) by averaging. Pixels of that size are not copied."""
    if pixels.shape[1::-1] == size:
        return pixels
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)


def _view(plane: VideoPlane, dtype: np.dtype[Any] = np.dtype(np.uint8)) -> NDArray[Any]:  # noqa: B008
    strides = plane.line_size, dtype.itemsize
    return np.ndarray((plane.height, plane.width), dtype, memoryview(plane), 0, strides)


def _matrix_of(picture: av.VideoFrame) -> Matrix:
    is_hd = picture.width >= _MIN_HD_WIDTH or picture.height > _MAX_SD_HEIGHT
    # Players take untagged video for BT.709 if it is HD.
    tag = _BT709_TAG if picture.colorspace == _UNTAGGED and is_hd else picture.colorspace
    return "bt709" if _is_yuv(picture) and tag in (_BT709_TAG, *_CONVERTED_TAGS) else "bt601"


def _is_yuv(picture: av.VideoFrame) -> bool:
    layout = picture.format
    return len(layout.components) >= 3 and not layout.is_rgb and not layout.is_bayer


def _is_float(picture: av.VideoFrame) -> bool:
    return "f32" in picture.format.name or "f16" in picture.format.name


def _orientation(picture: av.VideoFrame) -> tuple[bool, int | None]:
    """Return whether to transpose, and then OpenCV's code for the flip, if there is one."""
    matrix = picture.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, None
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    transpose = abs(b) > abs(a)
    columns, rows = (c < 0, b < 0) if transpose else (a < 0, d < 0)
    return transpose, {(True, True): -1, (True, False): 1, (False, True): 0}.get((columns, rows))
