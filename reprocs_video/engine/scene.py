"""One view of one camera, and the stages that each of its pictures goes through."""

import cv2
import numpy as np

from reprocs_video.engine.background import Background
from reprocs_video.engine.camera import HOME, Camera, warped
from reprocs_video.engine.clock import Every
from reprocs_video.engine.directions import DirectionLearner
from reprocs_video.engine.evidence import Evidence
from reprocs_video.engine.finding import Finding
from reprocs_video.engine.ghosts import GHOST_RATIO, MOVING_GHOST_RATIO, is_ghost, is_relit
from reprocs_video.engine.grid import Plane, as_bytes, square
from reprocs_video.engine.noise import learn_mean_and_noise
from reprocs_video.engine.rest import Rest
from reprocs_video.engine.shadows import HardShadows
from reprocs_video.engine.support import (
    Piece,
    Support,
    find_support,
    mask_of,
    with_margins,
    with_shadows,
)
from reprocs_video.engine.sway import is_sway
from reprocs_video.engine.switches import light_was_switched, relit_mean
from reprocs_video.engine.views import same_view
from reprocs_video.frame import Bytes, Floats
from reprocs_video.settings import Settings

LEARNING_PERIOD = 0.16  # seconds between updates of the model
REVIEW_PERIOD = 0.24  # seconds between looks for ghosts and settled scenery
REFRESH_PERIOD = 1.0  # seconds between rebuilds of the light's directions
WORSE_FIT = 1.2  # times the last residual, at which the model has not followed the light
CROWDED = 0.08  # share of the cells over the threshold, at which we ask if the view has changed


class Scene:
    def __init__(
        self, mean: Floats, directions: Floats, noise: Floats, settings: Settings, shaky: bool
    ) -> None:
        self.learner = DirectionLearner(directions, settings)
        self.background = Background(mean, self.learner.directions())
        self.background.prediction = as_bytes(mean)
        self.evidence = Evidence(noise)
        self.camera = Camera(mean[0], noise[0], shaky)
        self.shadows = HardShadows()
        self.rest = Rest(mean.shape[1:])
        self.cover: Plane = np.zeros(mean.shape[1:], np.uint8)
        """The last picture's objects and a margin, in the model's view."""
        self.moved_by: Plane = HOME
        """The pose by which the last step moved the whole model."""
        self.rewritten = False
        """Whether the last step replaced a part of the mean outright."""
        self._solver_steps, self._missed = 0, 0.0
        self._lately_hidden = self.cover
        self._last_picture: Bytes | None = None
        self._learning, self._review = Every(LEARNING_PERIOD), Every(REVIEW_PERIOD)
        self._refresh = Every(REFRESH_PERIOD)

    def step(
        self, picture: Bytes, elapsed: float, settings: Settings, insist: bool = False
    ) -> Finding | None:
        """Split `picture` and learn from it. Return None if it is of another view, unless told."""
        self.moved_by, self.rewritten = HOME, False
        last_prediction, last_pose = self.background.prediction, self.camera.pose
        steady, support = self._align_and_explain(picture, settings)
        lost = self._is_upset(support) and not same_view(last_prediction[0], steady[0])
        learns = not (settings.freeze or lost)
        if learns and self._relight_if_switched(steady, support, elapsed):
            support = self._explain(steady, settings)
        finding = None
        if insist or not lost:
            finding = self._review_objects(support, steady, elapsed, settings, learns)
            if not self.camera.at_home:
                finding = finding.seen_from(self.camera.pose, picture)
            self.camera.tick(self.background.mean[0], self.evidence.noise[0], elapsed)
        if lost:
            self.background.prediction, self.camera.pose = last_prediction, last_pose
        elif learns and finding:
            self._learn(elapsed)
            if self.camera.has_left():
                self._move_to(finding, settings)
        return finding

    def hidden(self) -> Plane:
        """Where the last picture's objects hid or shaded the scene."""
        return with_shadows(self.cover, self.evidence.shade)

    def _align_and_explain(self, picture: Bytes, settings: Settings) -> tuple[Bytes, Support]:
        """A still camera is tracked only once the picture suggests that it has moved."""
        camera, model, tracked = self.camera, self.background.prediction, self.camera.restless
        if tracked:
            camera.follow(model[0], picture[0])
        steady = camera.steadied(picture, model)
        support = self._explain(steady, settings)
        if (
            not tracked
            and camera.may_have_moved(model[0], picture[0], support.above)
            and camera.follow(model[0], picture[0])
        ):
            steady = camera.steadied(picture, model)
            support = self._explain(steady, settings)
        return steady, support

    def _explain(self, picture: Bytes, settings: Settings) -> Support:
        background, evidence = self.background, self.evidence
        self._solver_steps = background.explain(
            picture, self.cover | self._lately_hidden, settings.solver_steps
        )
        prediction, moving = background.prediction, self.camera.restless or not self.camera.at_home
        evidence.weigh(prediction, background.residual, background.clear_cells, moving)
        self.shadows.erase(evidence.score, evidence.shade, picture, prediction, self.evidence.noise)
        return find_support(evidence.score, settings.sensitivity)

    def _is_upset(self, support: Support) -> bool:
        crowded = cv2.countNonZero(support.above) > CROWDED * support.above.size
        return crowded or self.evidence.unrest > 1

    def _relight_if_switched(self, picture: Bytes, support: Support, elapsed: float) -> bool:
        before, self._last_picture = self._last_picture, picture
        if before is None or self.camera.restless or not support.pieces:
            return False
        switched = light_was_switched(before, picture, support.pieces, self.cover, elapsed)
        switched = switched and self._fits_much_worse(support)
        if switched:
            self._restart_from(relit_mean(picture, self.background.prediction, self.cover, elapsed))
        return switched

    def _fits_much_worse(self, support: Support) -> bool:
        """Flicker that the model follows, or a new object, leaves the open scene's fit alone."""
        suspects = mask_of(support.pieces, self.cover.shape) | self.cover
        return self.background.missed(suspects) > WORSE_FIT * self._missed

    def _review_objects(
        self, support: Support, picture: Bytes, elapsed: float, settings: Settings, learns: bool
    ) -> Finding:
        """Drop sway, tell motion from rest, and give what has become scenery to the background."""
        background, noise, shade = self.background, self.evidence.noise, self.evidence.shade
        if due := self._review.due(elapsed):
            self.shadows.learn(picture, background.prediction, shade, due)
        moving: list[Piece] = []
        resting: list[Piece] = []
        for piece in support.pieces:
            if is_sway(piece, picture, background.prediction, noise, self.camera.restless):
                continue
            moves = self.rest.observe(piece, background.residual, noise, elapsed)
            if due and learns and self._is_scenery(piece, picture, moves, settings):
                self._absorb(piece)
            else:
                (moving if moves else resting).append(piece)
        self.cover = with_margins(moving + resting, shade.shape)
        self._missed = background.missed(self.cover)
        return Finding(
            picture, background.prediction, moving, resting, self.cover, shade.copy(),
            self._missed, len(background.directions), self._solver_steps,
        )  # fmt: skip

    def _is_scenery(self, piece: Piece, picture: Bytes, moves: bool, settings: Settings) -> bool:
        prediction = self.background.prediction
        if moves:
            return is_ghost(piece, picture, prediction, MOVING_GHOST_RATIO)
        return (
            self.rest.has_rested(piece, settings.hold)
            or is_ghost(piece, picture, prediction, GHOST_RATIO)
            or is_relit(piece, picture, prediction)
        )

    def _absorb(self, piece: Piece) -> None:
        inside = cv2.dilate(piece.cells, square(5)) > 0
        residual = self.background.residual[:, *piece.box]
        self.background.mean[:, *piece.box] += residual * inside
        residual *= ~inside
        self.rewritten = True

    def _learn(self, elapsed: float) -> None:
        """Only outside the objects and their shadows, so that a resting one stays foreground."""
        background = self.background
        if span := self._learning.due(elapsed):
            hidden = self._lately_hidden = self.hidden()
            self.learner.observe(background, hidden, span)
            learn_mean_and_noise(
                background.mean, self.evidence.noise, background.residual, hidden, span
            )
        if self._refresh.due(elapsed):
            background.refresh()
            self.rest.forget_outside(self.cover)

    def _restart_from(self, mean: Floats) -> None:
        self.background.restart_from(mean)
        self.evidence.unrest, self.rewritten = 1.0, True

    def _move_to(self, finding: Finding, settings: Settings) -> None:
        """Carry all that was learned over to the view of the camera's last picture."""
        background, evidence, pose = self.background, self.evidence, self.camera.pose
        directions = background.directions.reshape(-1, *self.cover.shape)
        self.learner.restart_from(warped(directions, pose).reshape(-1, self.cover.size), settings)
        background.use_directions(self.learner.directions())
        hidden = with_shadows(finding.cover, finding.shade)
        self._restart_from(np.where(hidden, finding.prediction, finding.picture).astype(np.float32))
        background.prediction, self.cover = finding.prediction, finding.cover
        evidence.noise = warped(evidence.noise, pose)
        self.rest.move(pose)
        self.camera = Camera(background.mean[0], evidence.noise[0], shaky=True)
        self.moved_by, self._last_picture = pose, finding.picture
