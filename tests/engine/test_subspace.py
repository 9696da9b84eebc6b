import numpy as np
import pytest

from reprocs_video.algorithms.subspace import SubspaceTracker, projection_pca
from sample_clips.staging import Clip
from sample_clips.troubles import ACROSS, GROUND

SIZE = 120
DIRECTIONS = np.linalg.qr(np.random.default_rng(0).normal(size=(SIZE, 5)))[0].T


def block(rng, spreads):
    return rng.normal(size=(40, 5)) * spreads @ DIRECTIONS + rng.normal(0, 0.01, (40, SIZE))


def test_projection_pca_finds_a_planted_direction_as_a_full_svd_does():
    samples, known = block(np.random.default_rng(1), [9, 7, 5, 1, 0]), DIRECTIONS[:3]
    _, values, expected = np.linalg.svd(samples @ (np.eye(SIZE) - known.T @ known))

    (found,), (variance,) = projection_pca(samples, known, 2, least_variance=0.1)

    assert abs(found @ DIRECTIONS[3]) > 0.999
    assert abs(found @ expected[0]) == pytest.approx(1)
    assert variance == pytest.approx(values[0] ** 2 / len(samples))


def test_the_tracker_detects_a_change_and_drops_the_weakest_direction():
    rng = np.random.default_rng(2)
    tracker = SubspaceTracker(DIRECTIONS[:3], [81, 1, 25], rounds=3, new_directions=1, max_rank=3)

    quiet = [tracker.update(block(rng, [9, 1, 5, 0, 0]), 0.1) for _ in range(3)]
    changed = [tracker.update(block(rng, [9, 0, 5, 4, 0]), 0.1) for _ in range(5)]

    assert quiet == [False] * 3
    assert changed == [True] * 3 + [False] * 2
    assert tracker.changes == 1
    np.testing.assert_allclose(
        np.abs(tracker.basis @ DIRECTIONS[[0, 2, 3]].T), np.eye(3), atol=0.01
    )


def test_the_engine_learns_a_pattern_that_starts_after_training():
    def draw(time):
        flicker = 7 * np.sin(40 * ACROSS) * np.sin(7 * time) * (time > 6)
        return GROUND + flicker[..., None], None

    clip = Clip(draw, 14)
    learned, fixed = ([r.figures for r in clip.run(True, rank=rank)][-20:] for rank in (6, 0))

    assert learned[-1].model_changes >= 1
    assert 1 <= learned[-1].rank <= 6
    assert np.mean([f.residual for f in learned]) < 0.7 * np.mean([f.residual for f in fixed])
