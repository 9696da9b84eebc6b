"""Tell a fixture (a light, digits or a screen) from traffic, a visitor or a swaying twig."""

from functools import cached_property
from typing import Literal

import cv2
import numpy as np
from scipy.ndimage import binary_opening, maximum_filter

from reprocs_video.algorithms.vectors import Reals
from reprocs_video.commands.hotspots.changes import (
    Changes,
    Shorts,
    has_one_pattern,
    keeps_changing,
    largest_channel,
    sample_of_large,
)
from reprocs_video.commands.hotspots.patches import (
    SURROUND,
    Patch,
    busiest_side,
    convex_hull,
    median_of,
    widen,
)
from reprocs_video.frame import Floats

Kind = Literal["light", "digits", "screen"]

_PIXELS = 200
_MIN_SWITCHES = 5  # more than a visitor makes who comes and returns
_SWAY = 6  # pixels
_TALLEST_TEXT = 0.12  # of the picture
_MIN_CONTRAST, _MIN_TEXT_CONTRAST = 16, 60  # grey levels
_SMALL_SIDE = 5  # pixels; a smaller patch needs more contrast
_CALM = 0.2  # of the contrast, that the change of the surroundings stays under
_MIN_OVERLAP = 0.55  # of the parts that change in each third of the video
# The least share of a fixture's change that a shift of the picture leaves unexplained. A whole
# shift can swap a lamp for a wall of middle grey, which leaves only a quarter.
_LEFT_BY_SUBPIXEL_SHIFT, _LEFT_BY_SHIFT, _LEFT_BY_SHIFT_OF_LIGHT = 0.92, 0.6, 0.2


def classify(patch: Patch, changes: Changes) -> Kind | None:
    """Return what sort of fixture the patch is, or None if it is not one."""
    if not patch.is_solid:
        return None
    candidate = _Candidate(patch, changes)
    kind = candidate.kind() if keeps_changing(candidate.sizes) else None
    if kind is None or not candidate.stands_out() or candidate.sways(kind):
        return None
    return kind if (candidate.blinks() if kind == "light" else candidate.stays_put()) else None


class _Candidate:
    """A patch, and the tests that a fixture passes."""

    def __init__(self, patch: Patch, changes: Changes) -> None:
        self.patch, self.changes = patch, changes
        pixels = np.argwhere(patch.mask)
        rows, columns = np.random.default_rng(0).permutation(pixels)[:_PIXELS].T
        self.values = changes.samples.pictures[:, *patch.window][:, rows, columns].astype(np.int16)
        """(samples, pixels, YUV), for some of its pixels."""

    @cached_property
    def sizes(self) -> Reals:
        """The mean change of the patch's pixels in each pair."""
        earlier, later = self.changes.pairs.T
        return np.abs(self.values[later] - self.values[earlier]).mean(axis=(1, 2))

    @cached_property
    def pairs(self) -> np.ndarray:
        return sample_of_large(self.sizes)

    @cached_property
    def differences(self) -> Shorts:
        """(pairs, pixels, YUV), for some pairs in which the patch changed."""
        earlier, later = self.changes.pairs[self.pairs].T
        return self.values[later] - self.values[earlier]

    @cached_property
    def contrast(self) -> float:
        """The usual change of the pixels that change most, in grey levels."""
        return float(np.median(np.percentile(largest_channel(self.differences), 90, axis=1)))

    def stands_out(self) -> bool:
        """Whether the change is plain to see, and the surroundings usually keep still meanwhile."""
        if self.contrast < _MIN_CONTRAST * max(1, _SMALL_SIDE / np.sqrt(self.patch.mask.sum())):
            return False
        window = widen(self.patch.window, SURROUND, self.changes.shape)
        before, after = self.changes.windows(window, self.pairs)
        usual = np.zeros(self.changes.shape, np.float32)
        usual[window] = median_of(largest_channel(after - before))
        return busiest_side(self.patch, usual) < _CALM * self.contrast

    def kind(self) -> Kind | None:
        mask = self.patch.mask
        if self.patch.in_step:
            return "light" if has_one_pattern(self.differences) else None
        if min(mask.shape) < 3:
            return None
        # A lane keeps returning to bare road. Screens and digits have no such usual picture.
        distances = largest_channel(self.values - median_of(self.values))
        unusual = distances > np.percentile(distances, 98) / 5
        if (unusual.mean(axis=1) > 0.1).mean() < 0.85:
            return None
        if unusual.mean() < 0.7 and self._looks_like_digits():
            return "digits"
        shaped = min(mask.shape) >= max(6, max(mask.shape) / 3)  # a strip is a lane between walls
        filled = mask.sum() > 0.8 * convex_hull(mask).sum()
        return "screen" if shaped and filled and unusual.mean() > 0.65 else None

    def blinks(self) -> bool:
        """Whether it keeps switching on and off. A passing object does so only once."""
        steps = self.differences.reshape(len(self.differences), -1).astype(np.float32)
        pattern = steps[np.linalg.norm(steps, axis=1).argsort()[len(steps) // 2]]
        course = self.values.reshape(len(self.values), -1) @ pattern
        low, high = np.percentile(course, [1, 99])
        is_clear = np.abs(course - (low + high) / 2) > (high - low) / 6
        return int(np.diff(course[is_clear] > (low + high) / 2).sum()) >= _MIN_SWITCHES

    def stays_put(self) -> bool:
        """Whether the same parts change in each third of the video. A person drifts."""
        count = len(self.changes.pairs)
        before, after = self.changes.windows(
            self.patch.window, np.arange(0, count, count // 80 + 1)
        )
        changed = largest_channel(after - before) > self.contrast / 3
        nearby = maximum_filter(changed, (1, 3, 3))  # each digit has strokes of its own
        rates = np.array([third.mean(axis=0) for third in np.array_split(nearby, 3)])
        return bool(rates.min(axis=0).sum() > _MIN_OVERLAP * rates.max(axis=0).sum())

    def _looks_like_digits(self) -> bool:
        """Whether it is small, has two contrasting levels, and changes abruptly in thin strokes."""
        height = len(self.patch.mask)
        if height > _TALLEST_TEXT * self.changes.shape[0] or self.contrast < _MIN_TEXT_CONTRAST:
            return False
        if self._share_between_extremes() > 0.4 or self._share_of_gradual_steps() > 0.08:
            return False
        before, after = self.changes.windows(self.patch.window, self.pairs)
        changed = largest_channel(after - before) > self.contrast / 3
        blot = np.ones((1, *[max(3, round(height / 3))] * 2), bool)
        return bool(binary_opening(changed, blot).sum() < 0.3 * changed.sum())

    def _share_of_gradual_steps(self) -> float:
        """The share of steps between samples that are of middling size. Digits make few."""
        steps = np.percentile(largest_channel(np.diff(self.values, axis=0)), 97, axis=1)
        return float(((steps > 0.2 * self.contrast) & (steps < 0.6 * self.contrast)).mean())

    def _share_between_extremes(self) -> float:
        luma = self.values[..., 0]
        low, high = np.percentile(luma, [3, 97], axis=0)
        between = np.abs(luma - (low + high) / 2) < (high - low) / 4
        return float(between[:, high - low >= (high - low).max() / 2].mean())

    def sways(self, kind: Kind) -> bool:
        """Whether shifting the picture a little explains the change."""
        inner = widen(self.patch.window, 1, self.changes.shape)
        outer = widen(inner, _SWAY, self.changes.shape)
        looks = *self.changes.windows(inner, self.pairs), *self.changes.windows(outer, self.pairs)
        pairs = zip(*(look.astype(np.float32) for look in looks), strict=True)
        slight, far = np.median([_unexplained(*pair) for pair in pairs], axis=0)
        least = _LEFT_BY_SHIFT_OF_LIGHT if kind == "light" else _LEFT_BY_SHIFT
        return bool(slight < _LEFT_BY_SUBPIXEL_SHIFT or far < least)


def _unexplained(
    before: Floats, after: Floats, around_before: Floats, around_after: Floats
) -> tuple[float, float]:
    """The share of a change that is left by the best shift: under a pixel, and of whole pixels."""
    change = (after - before).ravel()
    total = max(float(change @ change), 1.0)
    slopes = np.column_stack([g.ravel() for g in np.gradient(before + after, axis=(0, 1))])
    slight = np.square(change - slopes @ np.linalg.lstsq(slopes, change)[0]).sum()
    # Both ways, because a lamp that is off looks like the wall beside it.
    forth = cv2.matchTemplate(around_after, before, cv2.TM_SQDIFF).min()
    back = cv2.matchTemplate(around_before, after, cv2.TM_SQDIFF).min()
    return float(slight) / total, float(max(forth, back)) / total
