import cv2
import numpy as np
import pytest
from scipy import ndimage

from reprocs_video.engine import thresholds
from reprocs_video.engine.evidence import STEPS


@pytest.mark.parametrize("shape", [(16, 16), (37, 91)])
def test_the_fused_filters_agree_with_scipy(shape):
    blotches = np.random.default_rng(0).normal(20, 60, (shape[0] // 4, shape[1] // 4))
    score = cv2.resize(blotches, shape[::-1]).clip(0, 255).astype(np.uint8)
    padded = np.pad(score, 8, "edge").astype(float)
    sums = ndimage.convolve(padded.clip(0, thresholds.SCORE_CAP * STEPS), np.ones((3, 3)))
    above = sums > round(9 * thresholds.LOW * STEPS)
    voted = ndimage.median_filter(above, 5) | (above & (padded > thresholds.CERTAIN * STEPS))
    joined = ndimage.binary_closing(voted, np.ones((5, 5)))[8:-8, 8:-8]

    marks = thresholds.mark_cells(score, 1.0)

    assert 0 < joined.mean() < 1
    np.testing.assert_array_equal(marks.above, 255 * above[8:-8, 8:-8])
    np.testing.assert_array_equal(marks.joined, 255 * joined)
