"""Read a folder of stills, or a TIFF stack, as a video."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reprocs_video.depth import DEPTH_SAMPLES, Curve, Deep, depth_warning, fit_curve
from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Frame
from reprocs_video.sampling import spread
from reprocs_video.settings import Settings
from reprocs_video.video.convert import fitted, frame_from_pixels
from reprocs_video.video.extensions import PICTURE_EXTENSIONS, TIFF_EXTENSIONS
from reprocs_video.video.info import TIME_TOLERANCE, Diagnostics, Span, VideoInfo
from reprocs_video.video.stills.pictures import UnreadablePicture, list_pictures, read_pixels
from reprocs_video.video.stills.tiff import TiffStack
from reprocs_video.video.thinning import Thinning

_Page = tuple[Path, int | None]
"""A file, and the page's number if the file is a stack."""


def open_stills(path: Path, fps: float | None) -> "StillsSource":
    diagnostics = Diagnostics()
    paths = _frame_files(path, diagnostics) if path.is_dir() else [path]
    images = ImageSequence(paths, diagnostics, assume_time=fps is not None)
    try:
        return StillsSource(path, images, fps, diagnostics)
    except BaseException:
        images.close()
        raise


def _frame_files(folder: Path, diagnostics: Diagnostics) -> list[Path]:
    paths, strays = list_pictures(folder)
    if not paths:
        raise ReprocsError(
            f"{folder}: no pictures in this folder; for a folder of videos, use the batch command"
        )
    if strays:
        diagnostics.warn(
            f"pictures with no number were left out: {len(strays)}, as {strays[0].name}"
        )
    return paths


def _is_tiff(path: Path) -> bool:
    """A file with no picture's extension comes here only if it begins as a TIFF does."""
    suffix = path.suffix.lower()
    return suffix in TIFF_EXTENSIONS or suffix not in PICTURE_EXTENSIONS


class ImageSequence:
    """Numbered pictures: a file each, or the pages of TIFF stacks."""

    def __init__(self, paths: list[Path], diagnostics: Diagnostics, assume_time: bool) -> None:
        self._assume_time = assume_time
        self._files_in_sets: set[str] = set()  # whose pages an OME set has listed already
        self.frame_rate: float | None = None
        self._durations: dict[_Page, float] = {}
        self._diagnostics, self._lock = diagnostics, threading.Lock()
        self._last_stack: tuple[Path, TiffStack] | None = None
        self._pages = self._pages_of(paths[0])
        are_stacks = len(self._pages) > 1  # long recordings are split over several
        for path in paths[1:]:
            if path.name not in self._files_in_sets:
                self._pages += self._pages_of(path) if are_stacks else [(path, None)]

    def __len__(self) -> int:
        return len(self._pages)

    def name(self, index: int) -> str:
        path, page = self._pages[index]
        return f"page {page + 1} of {path.name}" if page else path.name

    def recorded_times(self, rate: float) -> NDArray[np.float64] | None:
        """When each picture begins, and the last one ends. None if no stack has a time for each."""
        if not self._durations:
            return None
        return np.cumsum([0.0, *(self._durations.get(page, 1 / rate) for page in self._pages)])

    def read(self, index: int) -> Deep:
        path, page = self._pages[index]
        if not _is_tiff(path):
            return read_pixels(path)
        with self._lock:
            if self._last_stack is None or self._last_stack[0] != path:
                self.close()
                self._last_stack = path, TiffStack(path, self._assume_time)
            stack = self._last_stack[1]
            return stack.read(stack.pages[0] if page is None else page)

    def close(self) -> None:
        if self._last_stack is not None:
            self._last_stack[1].close()
        self._last_stack = None

    def _pages_of(self, path: Path) -> list[_Page]:
        if _is_tiff(path):
            with suppress(UnreadablePicture), closing(TiffStack(path, self._assume_time)) as stack:
                self.frame_rate = self.frame_rate or stack.timing.rate
                if stack.is_cut:
                    self._diagnostics.cut(f"after page {len(stack.pages)} of {path.name}")
                for warning in stack.warnings:
                    self._diagnostics.warn(warning)
                self._files_in_sets |= stack.file_names
                pages: list[_Page] = [(path, page) for page in stack.pages]
                self._durations.update(zip(pages, stack.timing.durations, strict=False))
                return pages
        return [(path, None)]


class StillsSource:
    """A `Source` of pictures, at their recorded times or evenly spaced. A bad one leaves a gap."""

    seekable = True

    def __init__(
        self, path: Path, images: ImageSequence, fps: float | None, diagnostics: Diagnostics
    ) -> None:
        self.diagnostics, self._images = diagnostics, images
        self._interrupted = False
        self._curves: dict[np.dtype[np.generic], Curve] = {}
        rate = fps or images.frame_rate or Settings.frame_rate
        recorded = None if fps else images.recorded_times(rate)
        self._times = np.arange(len(images) + 1) / rate if recorded is None else recorded
        first = self._first_picture()
        self.info = VideoInfo(
            name=str(path),
            path=path,
            width=first.shape[1],
            height=first.shape[0],
            frame_rate=rate,
            duration=float(self._times[-1]),
            expected_frames=len(images),
            bit_depth=8 * first.itemsize,
        )
        if first.dtype != np.uint8:
            self._curve_for(first)
        if len(images) > 1 and not (fps or images.frame_rate):
            diagnostics.note_assumed_rate(rate)

    def frames(self, span: Span, thinning: Thinning) -> Iterator[tuple[Frame, None]]:
        for index in self._indices(span):
            if self._interrupted:
                return
            if not thinning.takes(float(self._times[index])):
                continue
            try:
                yield self._frame(index, self._images.read(index)), None
            except UnreadablePicture:
                cause = f"{self._images.name(index)} cannot be read"
                self.diagnostics.fault(float(self._times[index]), cause)

    def sample(self, bookmark: None, span: Span, count: int) -> Iterator[Frame]:
        for index, pixels in self._readable(spread(self._indices(span), count)):
            yield self._frame(index, pixels)

    def release(self, bookmark: None) -> None:
        """Stills can be read again, so nothing is kept."""

    def interrupt(self) -> None:
        self._interrupted = True

    def close(self) -> None:
        self._images.close()

    def _first_picture(self) -> Deep:
        for _, pixels in self._readable(range(len(self._images))):
            return pixels
        return self._images.read(0)  # to raise its error

    def _readable(self, indices: Iterable[int]) -> Iterator[tuple[int, Deep]]:
        for index in indices:
            if not self._interrupted:
                with suppress(UnreadablePicture):
                    yield index, self._images.read(index)

    def _indices(self, span: Span) -> range:
        limits = span.start - TIME_TOLERANCE, span.end - TIME_TOLERANCE
        return range(*np.searchsorted(self._times[:-1], limits))

    def _frame(self, index: int, pixels: Deep) -> Frame:
        if pixels.dtype != np.uint8:
            pixels = self._curve_for(pixels)(pixels)
        size = self.info.width, self.info.height
        if pixels.shape[1::-1] != size:
            self.diagnostics.note_size_change()
        return frame_from_pixels(fitted(pixels, size), float(self._times[index]))

    def _curve_for(self, example: Deep) -> Curve:
        """The curve to 8 bits for pictures of this type. It is fitted when first needed."""
        if example.dtype not in self._curves:
            others = self._readable(spread(range(1, len(self._images)), DEPTH_SAMPLES))
            alike = (pixels for _, pixels in others if pixels.dtype == example.dtype)
            top = 1.0 if example.dtype.kind == "f" else float(np.iinfo(example.dtype).max)
            self._curves[example.dtype] = curve = fit_curve(chain([example], alike), top)
            self.diagnostics.warn(depth_warning(8 * example.itemsize, curve))
        return self._curves[example.dtype]
