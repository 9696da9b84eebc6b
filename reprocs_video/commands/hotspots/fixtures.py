"""Tell a fixture (a light, digits or a screen) from traffic, a visitor or a swaying twig."""

from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from reprocs_video.algorithms.vectors import Reals
from reprocs_video.commands.hotspots.changes import (
    HIGH,
    Changes,
    Mask,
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
    dilate,
    median_of,
    opened,
    widen,
)
from reprocs_video.frame import Floats

Kind = Literal["light", "digits", "screen"]

_SAMPLED_PIXELS, _SAMPLED_PAIRS = 200, 80
# Any fixture
_CONTRAST_PERCENTILE = 90  # among the patch's pixels
_MIN_CONTRAST = 16  # grey levels
_SMALL_SIDE = 5  # pixels; a smaller patch needs more contrast
_MAX_SURROUND_CHANGE, _MIN_CHANGE = 0.2, 1 / 3  # of the contrast
_MAX_SHIFT = 6  # pixels
# The least share of a fixture's change that a shift of the picture leaves unexplained. A whole
# shift can swap a lamp for a wall of middle grey, which leaves only a quarter.
_LEFT_BY_SUBPIXEL_SHIFT, _LEFT_BY_SHIFT, _LEFT_BY_SHIFT_OF_LIGHT = 0.92, 0.6, 0.2
# Lights
_MIN_SWITCHES = 5  # more than a visitor makes who comes and returns
_UNDECIDED = 1 / 6  # of a light's range, on each side of the middle: neither on nor off
# Digits and screens. A pixel is unusual while it is far from its median.
_MIN_SIDE = 3  # pixels
_FAR_PERCENTILE, _UNUSUAL = 98, 0.2  # the farthest distance, and the share of it that is unusual
_MIN_UNUSUAL, _MIN_UNUSUAL_SAMPLES = 0.1, 0.85  # a share of the pixels, in a share of the samples
_MIN_OVERLAP = 0.55  # of the parts that change in each third of the video
_MIN_SCREEN_SIDE, _MAX_SCREEN_ASPECT = 6, 3  # a thinner strip is a lane between walls
_MIN_SCREEN_FILL, _MIN_SCREEN_UNUSUAL, _MAX_TEXT_UNUSUAL = 0.8, 0.65, 0.7  # shares of the pixels
_MAX_TEXT_HEIGHT = 0.12  # of the picture
_MIN_TEXT_CONTRAST = 60  # grey levels
_MAX_MIDTONES, _MAX_THICK_STROKES = 0.4, 0.3  # shares of the changing pixels
_GRADUAL_STEP, _MAX_GRADUAL_STEPS = (0.2, 0.6), 0.08  # of the contrast; a share of the steps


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
        rows, columns = np.random.default_rng(0).permutation(pixels)[:_SAMPLED_PIXELS].T
        self.values = changes.samples.pictures[:, *patch.window][:, rows, columns].astype(np.int16)
        """(samples, pixels, YUV), for some of its pixels."""

    @cached_property
    def sizes(self) -> Reals:
        """The mean change of the patch's pixels in each pair."""
        earlier, later = self.changes.pairs.T
        return np.abs(self.values[later] - self.values[earlier]).mean(axis=(1, 2))

    @cached_property
    def pairs(self) -> np.ndarray:
        """The indices of some pairs in which the patch changed."""
        return sample_of_large(self.sizes)

    @cached_property
    def differences(self) -> Shorts:
        """(pairs, pixels, YUV), for those pairs."""
        earlier, later = self.changes.pairs[self.pairs].T
        return self.values[later] - self.values[earlier]

    @cached_property
    def contrast(self) -> float:
        """The usual change of the pixels that change most, in grey levels."""
        sizes = largest_channel(self.differences)
        return float(np.median(np.percentile(sizes, _CONTRAST_PERCENTILE, axis=1)))

    def stands_out(self) -> bool:
        """Whether the change is plain to see, and the surroundings usually keep still meanwhile."""
        if self.contrast < _MIN_CONTRAST * max(1, _SMALL_SIDE / np.sqrt(self.patch.mask.sum())):
            return False
        window = widen(self.patch.window, SURROUND, self.changes.shape)
        before, after = self.changes.windows(window, self.pairs)
        usual = np.zeros(self.changes.shape, np.float32)
        usual[window] = median_of(largest_channel(after - before))
        return busiest_side(self.patch, usual) < _MAX_SURROUND_CHANGE * self.contrast

    def kind(self) -> Kind | None:
        if self.patch.in_step:
            return "light" if has_one_pattern(self.differences) else None
        short, long = sorted(self.patch.mask.shape)
        if short < _MIN_SIDE:
            return None
        # A lane keeps returning to bare road. Screens and digits have no such usual picture.
        distances = largest_channel(self.values - median_of(self.values))
        unusual = distances > _UNUSUAL * np.percentile(distances, _FAR_PERCENTILE)
        if (unusual.mean(axis=1) > _MIN_UNUSUAL).mean() < _MIN_UNUSUAL_SAMPLES:
            return None
        if unusual.mean() < _MAX_TEXT_UNUSUAL and self._looks_like_digits():
            return "digits"
        is_wide = short >= max(_MIN_SCREEN_SIDE, long / _MAX_SCREEN_ASPECT)
        is_filled = self.patch.mask.sum() > _MIN_SCREEN_FILL * convex_hull(self.patch.mask).sum()
        return "screen" if is_wide and is_filled and unusual.mean() > _MIN_SCREEN_UNUSUAL else None

    def blinks(self) -> bool:
        """Whether it keeps switching on and off. A passing object does so only once."""
        steps = self.differences.reshape(len(self.differences), -1).astype(np.float32)
        pattern = steps[np.linalg.norm(steps, axis=1).argsort()[len(steps) // 2]]
        course = self.values.reshape(len(self.values), -1) @ pattern
        low, high = np.percentile(course, [1, 99])
        is_clear = np.abs(course - (low + high) / 2) > _UNDECIDED * (high - low)
        return int(np.diff(course[is_clear] > (low + high) / 2).sum()) >= _MIN_SWITCHES

    def stays_put(self) -> bool:
        """Whether the same parts change in each third of the video. A person drifts."""
        count = len(self.changes.pairs)
        changed = self._changed_pixels(np.arange(0, count, count // _SAMPLED_PAIRS + 1))
        nearby = np.array([dilate(mask, 1) for mask in changed])  # digits differ in their strokes
        rates = np.array([third.mean(axis=0) for third in np.array_split(nearby, 3)])
        return bool(rates.min(axis=0).sum() > _MIN_OVERLAP * rates.max(axis=0).sum())

    def _looks_like_digits(self) -> bool:
        """Whether it is small, has two contrasting levels, and changes abruptly in thin strokes."""
        height = len(self.patch.mask)
        if (
            height > _MAX_TEXT_HEIGHT * self.changes.shape[0]
            or self.contrast < _MIN_TEXT_CONTRAST
            or self._share_of_midtones() > _MAX_MIDTONES
            or self._share_of_gradual_steps() > _MAX_GRADUAL_STEPS
        ):
            return False
        changed, too_thick = self._changed_pixels(self.pairs), max(_MIN_SIDE, round(height / 3))
        thick_strokes = np.array([opened(mask, too_thick) for mask in changed])
        return bool(thick_strokes.sum() < _MAX_THICK_STROKES * changed.sum())

    def _changed_pixels(self, pairs: np.ndarray) -> Mask:
        """Return (pairs, height, width) for the patch's window."""
        before, after = self.changes.windows(self.patch.window, pairs)
        return largest_channel(after - before) > _MIN_CHANGE * self.contrast

    def _share_of_gradual_steps(self) -> float:
        """The share of steps between samples that are of middling size. Digits make few."""
        steps = np.percentile(largest_channel(np.diff(self.values, axis=0)), HIGH, axis=1)
        least, most = np.multiply(_GRADUAL_STEP, self.contrast)
        return float(((steps > least) & (steps < most)).mean())

    def _share_of_midtones(self) -> float:
        """How often the pixels that change most are in the middle half of their range."""
        luma = self.values[..., 0]
        low, high = np.percentile(luma, [100 - HIGH, HIGH], axis=0)
        is_midtone = np.abs(luma - (low + high) / 2) < (high - low) / 4
        return float(is_midtone[:, high - low >= (high - low).max() / 2].mean())

    def sways(self, kind: Kind) -> bool:
        """Whether shifting the picture a little explains the change."""
        inner = widen(self.patch.window, 1, self.changes.shape)
        outer = widen(inner, _MAX_SHIFT, self.changes.shape)
        views = *self.changes.windows(inner, self.pairs), *self.changes.windows(outer, self.pairs)
        pairs = zip(*(view.astype(np.float32) for view in views), strict=True)
        slight, far = np.median([_unexplained(*pair) for pair in pairs], axis=0)
        least = _LEFT_BY_SHIFT_OF_LIGHT if kind == "light" else _LEFT_BY_SHIFT
        return bool(slight < _LEFT_BY_SUBPIXEL_SHIFT or far < least)


def _unexplained(
    before: Floats, after: Floats, around_before: Floats, around_after: Floats
) -> tuple[float, float]:
    """Return the share of a change that the best subpixel shift leaves, and the best whole one."""
    change = (after - before).ravel()
    total = max(float(change @ change), 1.0)
    slopes = np.column_stack([g.ravel() for g in np.gradient(before + after, axis=(0, 1))])
    slight = np.square(change - slopes @ np.linalg.lstsq(slopes, change)[0]).sum()
    # Both ways, because a lamp that is off looks like the wall beside it.
    forth = cv2.matchTemplate(around_after, before, cv2.TM_SQDIFF).min()
    back = cv2.matchTemplate(around_before, after, cv2.TM_SQDIFF).min()
    return float(slight) / total, float(max(forth, back)) / total
