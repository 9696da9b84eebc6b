"""Read the pages of a TIFF as frames."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC, TiffPage, TiffPageSeries

from reprocs_video.depth import Deep
from reprocs_video.video.info import check_size
from reprocs_video.video.stills import microscopy
from reprocs_video.video.stills.pictures import (
    read_pixels,
    refusing_bad_pictures,
    upright,
    without_alpha,
)

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # we report damage ourselves


class TiffStack:
    """An open TIFF, for one thread. `pages` are the numbers to `read`, a frame each.

    With `assume_time`, a stack that names no time axis is read along its slices or channels.
    """

    def __init__(self, path: Path, assume_time: bool) -> None:
        self._path = path
        self._series: TiffPageSeries | None = None
        self.warnings: list[str] = []
        with refusing_bad_pictures(str(path)):
            self._file = tifffile.TiffFile(path)
            try:
                self._first = self._file.pages.first
                check_size(str(path), self._first.imagewidth, self._first.imagelength)
                microscopy.check_rows_are_not_pages(self._file, str(path))
                self.timing = microscopy.timing(self._file, self.warnings.append)
                self.is_cut = self._next_page_is_missing()
                self.pages = self._frame_pages(assume_time or self.timing.rate is not None)
            except BaseException:
                self.close()
                raise

    @property
    def file_names(self) -> set[str]:
        """The names of all the files that hold its pages. An OME set has several."""
        series = self._series
        pages = series.pages if series is not None and series.is_multifile else []
        return {self._path.name, *(page.parent.filename for page in pages if page is not None)}

    def read(self, number: int) -> Deep:
        with refusing_bad_pictures(f"{self._path}, page {number + 1}"):
            listed = self._file.pages if self._series is None else self._series
            if number >= len(listed) and self._first.is_contiguous:
                return _as_shown(self._read_unlisted(number), self._first)
            page = listed[number]
            if page is None or (tags := page.keyframe) is None:
                raise ValueError("its file is missing")
            check_size(str(self._path), tags.imagewidth, tags.imagelength)
            if _needs_pillow(tags):
                return read_pixels(Path(page.parent.filehandle.path), page.index)
            if not (handle := page.parent.filehandle).closed:
                return _as_shown(page.asarray(), tags)
            with closing(handle):  # another file of the set
                handle.open()
                return _as_shown(page.asarray(), tags)

    def close(self) -> None:
        self._file.close()

    def _next_page_is_missing(self) -> bool:
        handle = self._file.filehandle
        handle.seek(self._file.pages.next_page_offset or 0)
        return handle.read(self._file.tiff.offsetsize) != bytes(self._file.tiff.offsetsize)

    def _frame_pages(self, assume_time: bool) -> Sequence[int]:
        file = self._file
        if self.is_cut and file.is_imagej and self._first.is_contiguous:
            return self._surviving_pages()
        if self.is_cut and not file.is_ome:
            return self._full_size_pages()
        series = microscopy.recording_in(file, str(self._path))
        if series is None:
            return self._full_size_pages()
        self._series = series
        axes, sizes = microscopy.page_axes(series)
        if series.is_multifile:
            self.warnings.append("the stack goes on in other files, which were read with it")
        time = microscopy.time_axis(axes, sizes, assume_time, str(self._path))
        if len(axes) > (time is not None):
            self.warnings.append("only the first channel and slice of the stack was read")
        if time is None:
            return range(1)
        if axes[time] in "ZC":
            self.warnings.append("the stack has no time axis, so its planes were taken for moments")
        stride = math.prod(sizes[time + 1 :])
        return range(0, sizes[time] * stride, stride)

    def _full_size_pages(self) -> list[int]:
        """Leave out thumbnails, whether or not they are marked as such."""
        self._file.pages.useframes = False
        areas = {}
        for number in range(len(self._file.pages)):
            try:
                page = self._file.pages[number]
                assert isinstance(page, TiffPage)
                if not page.is_reduced:
                    areas[number] = page.imagewidth * page.imagelength
            except (tifffile.TiffFileError, IndexError, ValueError):
                areas[number] = -1  # reading it will report the damage
        counts = Counter(areas.values())
        usual = max(counts, key=lambda area: area * counts[area], default=0)
        thumbnail = microscopy.THUMBNAIL_SHARE * usual
        return [number for number, area in areas.items() if not 0 < area <= thumbnail] or [0]

    def _surviving_pages(self) -> range:
        """Count a cut ImageJ stack's pages by its size, since their list was at the end."""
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
        layout = self._file.byteorder + first.dtype.char
        return self._file.filehandle.read_array(layout, first.size).reshape(first.shape)


def _needs_pillow(tags: TiffPage) -> bool:
    """tifffile gives these as they are stored, and not as RGB."""
    is_raw_ycbcr = tags.photometric == PHOTOMETRIC.YCBCR and tags.compression != COMPRESSION.JPEG
    return is_raw_ycbcr or tags.photometric in (PHOTOMETRIC.SEPARATED, PHOTOMETRIC.CIELAB)


def _as_shown(pixels: Deep, tags: TiffPage) -> Deep:
    """Upright grey or RGB, in which more is brighter."""
    if not pixels.size or tags.axes not in ("YX", "YXS", "SYX"):
        raise ValueError("not a flat picture")
    if tags.axes == "SYX":
        pixels = np.moveaxis(pixels, 0, -1)
    if tags.photometric == PHOTOMETRIC.PALETTE and tags.colormap is not None:
        colours = tags.colormap.T
        palette = (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)
        pixels = palette[pixels.astype(np.intp)]
    elif 1 < tags.bitspersample < 8:
        pixels = pixels * np.uint8(255 // (2**tags.bitspersample - 1))
    if tags.photometric == PHOTOMETRIC.MINISWHITE:
        pixels = -pixels if pixels.dtype.kind == "f" else ~pixels
    return without_alpha(upright(pixels, tags.tags.valueof("Orientation")))
