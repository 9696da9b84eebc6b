"""Finds the lamps that are switched among the samples, before anything else is known."""

import numpy as np

from reprocs_video.engine.grid import Plane, above, grown
from reprocs_video.engine.learning.low_rank import LowRank, masked_pca
from reprocs_video.engine.learning.noise import contrast_of, typical_noise
from reprocs_video.engine.stages.attention import busy_tiles
from reprocs_video.engine.stages.judging import judge
from reprocs_video.engine.stages.recovery import Fit
from reprocs_video.engine.stages.support import threshold
from reprocs_video.frame import Bytes

MIN_TRUST = 0.6  # share of a direction that must be more than chance
MAX_SUBJECT_SHARE = 0.6  # of its energy, that may lie on subjects


def changing_light(pictures: Bytes, seen: Plane, rank: int) -> LowRank:
    """The strong principal directions of the samples, without those that subjects make."""
    model = masked_pca(pictures, seen, pictures[0].astype(np.float32), rank)
    strong = np.flatnonzero(model.trust > MIN_TRUST).tolist()
    return model.with_only([j for j in strong if _is_light(pictures, seen, model, j)])


def _is_light(pictures: Bytes, seen: Plane, model: LowRank, index: int) -> bool:
    """Whether the network sees few subjects between the samples at the two ends of a direction."""
    weights = model.weights[:, index]
    order = np.argsort(weights)
    lowest, highest = pictures[order[[0, -1]]]
    alike = order[np.diff(weights[order]).argmin() :][:2]  # these two differ by noise alone
    noise = typical_noise(pictures[alike], pictures[alike].mean(0, dtype=np.float32), seen[alike])
    contrast, subjects = contrast_of(model.mean[0], noise[0]), np.zeros(seen.shape[1:], np.uint8)
    for picture, background in ((lowest, highest), (highest, lowest)):
        fit = Fit(picture, background, noise, contrast)
        sizes = threshold(fit, 1).sizes
        subjects |= above(judge(fit, sizes, busy_tiles(sizes)).subject, 0)
    energy = model.directions[index] ** 2
    return bool(energy[grown(subjects, 1) > 0].sum() < MAX_SUBJECT_SHARE * energy.sum())
