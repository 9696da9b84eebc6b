"""The one learner: a robust PCA of samples, in which the masks and the model improve each other."""

from typing import NamedTuple

import numpy as np

from reprocs_video.engine.executor import Executor, share_work
from reprocs_video.engine.grid import Plane, above, as_bytes, flat, grown
from reprocs_video.engine.learning.appearance import steadiest_appearance, swaying
from reprocs_video.engine.learning.contest import MIN_OUTLINE, MIN_WITNESSES, contest
from reprocs_video.engine.learning.light import changing_light
from reprocs_video.engine.learning.low_rank import LowRank, masked_mean, masked_median, masked_pca
from reprocs_video.engine.learning.noise import contrast_of, mean_noise, typical_noise
from reprocs_video.engine.learning.samples import Sample
from reprocs_video.engine.stages.attention import busy_tiles, tile_peaks
from reprocs_video.engine.stages.components import MARGIN, attached
from reprocs_video.engine.stages.judging import judge, refined
from reprocs_video.engine.stages.recovery import Fit, brighten
from reprocs_video.engine.stages.support import threshold
from reprocs_video.frame import Bytes, Floats
from reprocs_video.sampling import spread
from reprocs_video.settings import Settings

SAMPLES_PER_DIRECTION = 4  # fewer would teach the basis their noise
RIVALS = 7  # samples that are each compared with the first guess, in a contest
MAX_ROUNDS = 3  # of masking and learning
# The rounds end once fewer than this share of the cells move by this many grey levels.
SETTLED_SHARE, SETTLED_LEVEL = 0.002, 8.0
NEARBY = 4  # cells: an outlier must exceed the highest noise within this distance
SURE = 1.5  # the logit that some cell of a subject must reach, for it to be left out
GHOST_SHARE = 0.15  # of the samples, that must still find a ghost for a place to be in doubt


class Previous(NamedTuple):
    """What a scene passes on to its successor, in the view of the first sample."""

    background: Bytes
    spared: Plane
    """True under the subjects that are being tracked, which must not become scenery."""


class Training(NamedTuple):
    mean: Floats
    directions: Floats
    """(rank, h, w), each scaled by its spread."""
    noise: Floats
    showing: Plane
    """(count, h, w): where each sample shows the empty scene."""
    doubtful: Plane
    """(h, w): where the mean seems to hold a subject, which never quite left."""


def train(
    samples: list[Sample], settings: Settings, previous: Previous | None, executor: Executor
) -> Training:
    """Guess the empty scene. Then mask the samples and learn from the rest, until that settles."""
    learner = _Learner(samples, settings, previous, executor)
    for index in spread(range(len(samples)), RIVALS):
        sample = np.where(learner.seen[index], learner.steady[index], as_bytes(learner.model.mean))
        learner.challenge(sample, MIN_OUTLINE)
    suspect = np.ones_like(learner.seen)
    for _ in range(MAX_ROUNDS):
        before = learner.model.mean[0].copy()
        covered, ghosts = learner.mask(suspect)
        clear = learner.seen & ~covered
        differing = learner.seen & _differing(covered, ghosts)
        won = learner.challenge(
            masked_median(learner.steady, differing, as_bytes(learner.model.mean))
        )
        learner.learn(np.where(won, learner.showing, clear))
        moved = np.abs(learner.model.mean[0] - before) > SETTLED_LEVEL * learner.contrast
        if moved.mean() < SETTLED_SHARE:
            break
        suspect = covered | ghosts | moved
    model, doubtful = learner.model, (ghosts.mean(0) > GHOST_SHARE) & ~won
    return Training(model.mean, model.directions, learner.noise, learner.showing, doubtful)


class _Learner:
    """The samples, and the estimates that each of its methods improves."""

    def __init__(
        self,
        samples: list[Sample],
        settings: Settings,
        previous: Previous | None,
        executor: Executor,
    ) -> None:
        self.pictures = np.array([sample.picture for sample in samples])
        self.seen = np.array([sample.seen for sample in samples])
        self.settings, self.executor = settings, executor
        self.rank = min(settings.rank, len(samples) // SAMPLES_PER_DIRECTION)
        light = changing_light(self.pictures, self.seen, self.rank)
        self.steady = _without_changes(self.pictures, light)
        """The pictures without the changes that the model's directions explain, as of lamps."""
        self.showing = steadiest_appearance(self.steady, self.seen)
        if previous is not None:
            self.seen &= ~previous.spared
            self.showing &= self.seen
        hidden = self.steady[0] if previous is None else previous.background
        self.model = light._replace(mean=masked_mean(self.steady, self.showing, hidden))
        self.noise = typical_noise(self.steady, self.model.mean, self.showing)
        self.contrast = contrast_of(self.model.mean[0], self.noise[0])

    def mask(self, suspect: Plane) -> tuple[Plane, Plane]:
        """Where each sample has subjects or their shadows, and where it finds ghosts.

        The network is asked only about each sample's `suspect` cells.
        """
        covered, ghosts = np.zeros((2, *self.seen.shape), bool)
        changes = self.model.changes()
        sensitivity = self.settings.sensitivity

        def mask_sample(index: int) -> None:
            background = _brightened(self.model.mean, changes[index], self.pictures[index])
            fit = Fit(self.pictures[index], background, self.noise, self.contrast)
            support = threshold(fit, sensitivity)
            if self.settings.support == "network":
                busy = busy_tiles(support.sizes) & (tile_peaks(suspect[index].view(np.uint8)) > 0)
                verdict = judge(fit, support.sizes, busy)
                support = refined(support, verdict, sensitivity)
                found = above(support.logits, 0) | above(verdict.shade, 0)
                ghosts[index] = grown(above(verdict.ghost, 0), MARGIN)
            else:
                found = above(support.logits, 0)
            covered[index] = grown(attached(above(support.logits, SURE), found), MARGIN)

        share_work(self.executor, mask_sample, len(self.pictures))
        return covered, ghosts

    def challenge(self, rival: Bytes, min_outline: float = -np.inf) -> Plane:
        """Replace the mean by `rival` where that is emptier. Return where."""
        fit = Fit(rival, as_bytes(self.model.mean), self.noise, self.contrast)
        won, showing = contest(fit, self.steady, self.seen, min_outline)
        np.copyto(self.model.mean, rival, where=won)
        np.copyto(self.showing, showing, where=won)
        return won

    def learn(self, clear: Plane) -> None:
        """Fit the model to the `clear` cells. Outliers are left out, since masks miss things."""
        typical = typical_noise(self.steady, self.model.mean, clear)
        nearby = np.array([grown(plane, NEARBY) for plane in typical])
        mean = as_bytes(self.model.mean)
        for shown, cells, picture in zip(self.showing, clear, self.steady, strict=True):
            sizes = threshold(Fit(picture, mean, nearby, self.contrast), 1).sizes
            shown[:] = cells & (grown(above(sizes, 0), 2) == 0)
        self.showing |= swaying(self.steady, mean, self.seen & ~self.showing)
        self.model = masked_pca(self.pictures, self.showing, self.model.mean, self.rank)
        self.steady = _without_changes(self.pictures, self.model)
        self.noise = mean_noise(self.steady, self.model.mean, self.showing)


def _differing(covered: Plane, ghosts: Plane) -> Plane:
    """The cells in which each sample may show the true background, if the model is wrong there.

    Where several samples find a ghost, those are the ones. Elsewhere, all that are masked.
    """
    return np.where(ghosts.sum(0, dtype=np.uint8) >= MIN_WITNESSES, ghosts, covered)


def _without_changes(pictures: Bytes, model: LowRank) -> Bytes:
    if not len(model.directions):
        return pictures
    mean, pairs = as_bytes(model.mean), zip(pictures, model.changes(), strict=True)
    return np.array([_brightened(picture, -change, mean) for picture, change in pairs])


def _brightened(picture: Plane, change: Floats, seen: Bytes) -> Bytes:
    planes = picture.astype(np.float32)
    brighten(*flat(planes), flat(change), *flat(seen)[1:])
    return as_bytes(planes)
