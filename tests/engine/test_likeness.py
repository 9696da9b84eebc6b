import cv2
import numpy as np
import pytest

from reprocs_video.engine.likeness import same_view


def smooth_wall(seed):
    patches = np.random.default_rng(seed).uniform(60, 160, (12, 16))
    return cv2.resize(patches, (160, 120)).astype(np.uint8)


@pytest.mark.parametrize("seed", range(2, 14))
def test_smooth_views_are_not_the_same_by_chance(seed):
    assert not same_view(smooth_wall(1), smooth_wall(seed))


def test_a_view_is_the_same_in_other_light_and_mostly_hidden():
    picture = smooth_wall(1) + 60
    picture[:, 48:] = smooth_wall(2)[:, 48:]

    assert same_view(smooth_wall(1), picture)
