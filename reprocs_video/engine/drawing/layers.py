"""Draws the background and the foreground of one frame, at the input's size."""

from dataclasses import dataclass

import cv2
import numpy as np

from reprocs_video.engine.drawing.cutout import Cutout
from reprocs_video.engine.drawing.detail import sharpened
from reprocs_video.engine.drawing.outline import Outlines
from reprocs_video.engine.grid import Box, Grid, Plane, above, box_around, enlarged, grown
from reprocs_video.engine.stages.components import MARGIN, attached, mask_of
from reprocs_video.frame import BLACK, NEUTRAL, Bytes, Frame, Matrix

FEATHER = 7  # cells over which the model fades into the frame


@dataclass(frozen=True)
class FrameLayers:
    frame: Frame
    outlines: Outlines
    cutout: Cutout | None
    """None if the frame was not split."""

    def mask(self) -> Bytes:
        mask = np.zeros(self.frame.y.shape, np.uint8)
        for pixels, drawn in self.outlines.shapes:
            mask[pixels] |= drawn
        return mask

    def object_masks(self) -> Plane:
        masks = np.zeros((len(self.outlines.shapes), *self.frame.y.shape), bool)
        for mask, (pixels, drawn) in zip(masks, self.outlines.shapes, strict=True):
            mask[pixels] = drawn
        return masks

    def background(self, mask: Bytes) -> Frame:
        """l = m − s: the frame itself, with the model only where objects hide or shade it."""
        if self.cutout is None or not self.outlines.blobs:
            return self.frame
        opacity = _opacity(self.cutout, mask)
        contours = cv2.findContours(opacity, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        y, u, v = planes = [plane.copy() for plane in self.frame.planes]
        for contour in contours:
            box = box_around(cv2.boundingRect(contour), 1, opacity.shape)
            rows, columns = (slice(span.start // 2 * 2, span.stop) for span in box)
            for channel, plane in enumerate(planes):
                _paint(self.cutout, plane, channel, (rows, columns), opacity)
        return Frame(y, u, v, self.frame.time, self.frame.matrix)

    def foreground(self, mask: Bytes) -> Frame:
        frame = self.frame
        y, u, v = (
            np.full(plane.shape, level, np.uint8)
            for plane, level in zip(frame.planes, (BLACK, NEUTRAL, NEUTRAL), strict=True)
        )
        left, top, width, height = cv2.boundingRect(mask)
        if width:
            box = np.s_[top // 2 * 2 : top + height, left // 2 * 2 : left + width]
            cv2.copyTo(frame.y[box], mask[box], y[box])
            share = enlarged(mask[box], 1, chroma=True)
            half = np.s_[top // 2 : top // 2 + len(share), left // 2 : left // 2 + share.shape[1]]
            inside = cv2.threshold(share, 127, 255, cv2.THRESH_BINARY)[1]
            cv2.copyTo(frame.u[half], inside, u[half])
            cv2.copyTo(frame.v[half], inside, v[half])
        return Frame(y, u, v, frame.time, frame.matrix)


def _opacity(cutout: Cutout, mask: Bytes) -> Plane:
    """Where the model replaces the frame. An object that is not masked stays in the background."""
    masked = above(cutout.grid.reduce_luma(mask), 0)
    cover = grown(masked, MARGIN)
    patches = *cutout.subjects.values(), *cutout.others
    unmasked = mask_of((cutout.as_seen(patch).region for patch in patches), masked.shape)
    unmasked &= ~grown(masked, 2)
    widened = grown(attached(cover, cutout.differing & ~unmasked), FEATHER // 2)
    return cv2.blur(widened, (FEATHER, FEATHER)) & ~unmasked


def _paint(cutout: Cutout, plane: Bytes, channel: int, box: Box, opacity: Plane) -> None:
    pixels = cutout.grid.pixels_of(box, chroma=channel > 0)
    seen = cutout.frame.planes[channel][pixels]
    if not seen.size:
        return
    cells = cutout.background[channel][box]
    if channel == 0:
        cells = sharpened(cells, cutout.ripples[box])
    model, weight = (cutout.grid.enlarge_box(p, box, channel > 0) for p in (cells, opacity[box]))
    if channel == 0:
        model = sharpened(model, cutout.detail[pixels])
    plane[pixels] = cv2.add(
        cv2.multiply(model, weight, scale=1 / 255), cv2.multiply(seen, ~weight, scale=1 / 255)
    )


def plate_of(cells: Bytes, detail: Plane, grid: Grid, matrix: Matrix) -> Frame:
    """The model alone, as a frame."""
    u, v = (np.ascontiguousarray(grid.enlarge(plane, chroma=True)) for plane in cells[1:])
    return Frame(sharpened(grid.enlarge(cells[0]), detail), u, v, matrix=matrix)
