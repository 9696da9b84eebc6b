"""Read the pages of a TIFF as frames."""

import logging
import math
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC

from reprocs_video.depth import Deep
from reprocs_video.video.info import check_size
from reprocs_video.video.stills.pictures import read_pixels, refusing_bad_pictures, without_alpha

# tifffile decodes the rest only with imagecodecs; Pillow has them built in.
_BUILT_IN = (COMPRESSION.NONE, COMPRESSION.ADOBE_DEFLATE, COMPRESSION.DEFLATE, COMPRESSION.LZMA)

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # we report damage ourselves


class TiffStack:
    """An open TIFF. Of a stack with several channels or slices, only the first is read."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        with refusing_bad_pictures(str(path)):
            self._file = tifffile.TiffFile(path)
            try:
                self._first = self._file.pages.first
                check_size(str(path), self._first.imagewidth, self._first.imagelength)
                self._page_count = len(self._file.pages)
                self.is_cut = self._next_page_is_missing()
                self.pages, self.left_out = self._frame_pages()
            except BaseException:
                self.close()
                raise

    @property
    def frame_rate(self) -> float | None:
        """The rate that ImageJ recorded, if it did."""
        tags = self._file.imagej_metadata or {}
        with suppress(KeyError, TypeError, ValueError, ZeroDivisionError):
            unit = {"sec": 1, "s": 1, "ms": 1e-3, "min": 60}[tags.get("tunit", "sec")]
            rate = 1 / (tags["finterval"] * unit) if "finterval" in tags else float(tags["fps"])
            return rate if 0 < rate < math.inf else None
        return None

    def read(self, number: int) -> Deep:
        with self._lock, refusing_bad_pictures(f"{self._path}, page {number + 1}"):
            if number >= self._page_count:
                return without_alpha(self._read_unlisted(number))
            page = self._file.pages.get(number, aspage=True)
            assert isinstance(page, tifffile.TiffPage)
            check_size(str(self._path), page.imagewidth, page.imagelength)
            is_plain = page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB)
            if not is_plain or page.compression not in _BUILT_IN or page.bitspersample % 8:
                return read_pixels(self._path, number)
            pixels = page.asarray()
            if not pixels.size or page.axes not in ("YX", "YXS", "SYX"):
                raise ValueError("not a flat picture")
            return without_alpha(np.moveaxis(pixels, 0, -1) if page.axes == "SYX" else pixels)

    def close(self) -> None:
        self._file.close()

    def _next_page_is_missing(self) -> bool:
        handle = self._file.filehandle
        handle.seek(self._file.pages.next_page_offset or 0)
        return handle.read(self._file.tiff.offsetsize) != bytes(self._file.tiff.offsetsize)

    def _frame_pages(self) -> tuple[range, str | None]:
        """Return the pages that are frames, and the axes of which only the first place is read."""
        if self.is_cut and self._file.is_imagej and self._first.is_contiguous:
            return self._surviving_pages(), None
        if not (self._file.is_imagej or self._file.is_ome or self._file.is_shaped) or self.is_cut:
            return range(self._page_count), None
        series = self._file.series[0]
        outer = series.ndim - self._first.ndim
        axes, sizes = series.axes[:outer], series.shape[:outer]
        if outer < 2:
            return range(max(self._page_count, math.prod(sizes) * series.is_truncated)), None
        time = max(0, axes.find("T"))
        stride = math.prod(sizes[time + 1 :])
        return range(0, sizes[time] * stride, stride), axes[:time] + axes[time + 1 :]

    def _surviving_pages(self) -> range:
        """ImageJ lists its pages after all their pixels, so a cut loses the list first."""
        tags, first = self._file.imagej_metadata or {}, self._first
        whole = (self._file.filehandle.size - first.dataoffsets[0]) // first.nbytes
        stride = tags.get("channels", 1) * (tags.get("slices", 1) if "frames" in tags else 1)
        count = min(whole, tags.get("images", 1))
        return range(0, max(1, count), stride if stride < tags.get("images", 1) else 1)

    def _read_unlisted(self, number: int) -> Deep:
        """ImageJ lists only the first page of a stack over 4 GB; the others follow its data."""
        first = self._first
        assert first.dtype is not None
        self._file.filehandle.seek(first.dataoffsets[0] + number * first.nbytes)
        data = self._file.filehandle.read(first.nbytes)
        layout = first.dtype.newbyteorder("<" if self._file.byteorder == "<" else ">")
        return np.frombuffer(data, layout).reshape(first.shape)
