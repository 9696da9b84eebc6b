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
from reprocs_video.engine.grid import Plane, square
from reprocs_video.engine.noise import Noise
from reprocs_video.engine.rest import Rest
from reprocs_video.engine.shadows import HardShadows
from reprocs_video.engine.support import Piece, Support, find_support, with_shadows
from reprocs_video.engine.sway import is_sway
from reprocs_video.engine.switches import light_was_switched, relit_mean
from reprocs_video.engine.views import same_view
from reprocs_video.frame import Bytes, Floats
from reprocs_video.settings import Settings

LEARNING_PERIOD = 0.16  # seconds between updates of the mean and the noise
REVIEW_PERIOD = 0.24  # seconds between looks for ghosts and settled scenery
REFRESH_PERIOD = 1.0  # seconds between rebuilds of the light's directions
CROWDED = 0.08  # share of the cells over the threshold, at which we ask if the view has changed


class Scene:
    def __init__(
        self, mean: Floats, directions: Floats, noise: Floats, settings: Settings, shaky: bool
    ) -> None:
        self.learner = DirectionLearner(directions, settings)
        self.background = Background(mean, self.learner.directions())
        self.background.prediction = np.clip(mean, 0, 255).astype(np.uint8)
        self.noise = Noise(noise)
        self.evidence = Evidence(self.noise)
        self.camera = Camera(mean[0], noise[0], shaky)
        self.shadows = HardShadows()
        self.rest = Rest(mean.shape[1:])
        self.cover: Plane = np.zeros(mean.shape[1:], np.uint8)
        self.moved_by: Plane = HOME
        """The pose by which the last step moved the whole model."""
        self.rewritten = False
        """Whether the last step replaced a part of the mean outright."""
        self._solver_steps = 0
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
        if lost and not insist:
            self.background.prediction, self.camera.pose = last_prediction, last_pose
            return None
        learns = not (settings.freeze or lost)
        if learns and self._relight_if_switched(steady, support, elapsed):
            support = self._explain(steady, settings)
        mask, moving = self._review_objects(support, steady, elapsed, settings)
        self.cover = with_shadows(mask, self.evidence.shade)
        finding = self._finding(picture, mask, moving)
        self.camera.tick(self.background.mean[0], self.noise.variance[0], elapsed)
        if learns:
            self._learn(support, elapsed)
            if self.camera.has_left():
                self._move_to(picture, finding, settings)
        return finding

    def _align_and_explain(self, picture: Bytes, settings: Settings) -> tuple[Bytes, Support]:
        """A still camera is tracked only once the picture suggests that it has moved."""
        model, tracked = self.background.prediction, self.camera.restless
        if tracked:
            self.camera.follow(model[0], picture[0])
        steady = self._steadied(picture, model)
        support = self._explain(steady, settings)
        if (
            not tracked
            and self.camera.may_have_moved(support.above)
            and self.camera.follow(model[0], picture[0])
        ):
            steady = self._steadied(picture, model)
            support = self._explain(steady, settings)
        return steady, support

    def _steadied(self, picture: Bytes, model: Bytes) -> Bytes:
        if self.camera.at_home:
            return picture
        return warped(picture, self.camera.pose, to_model=True, beyond=model)

    def _explain(self, picture: Bytes, settings: Settings) -> Support:
        background = self.background
        self._solver_steps = background.explain(picture, self.cover, settings.solver_steps)
        moving = self.camera.restless or not self.camera.at_home
        self.evidence.weigh(
            background.prediction, background.residual, background.clear_cells, moving
        )
        self.shadows.erase(
            self.evidence.score,
            self.evidence.shade,
            picture,
            background.prediction,
            self.noise.variance,
        )
        return find_support(self.evidence.score, settings.sensitivity)

    def _relight_if_switched(self, picture: Bytes, support: Support, elapsed: float) -> bool:
        before, self._last_picture = self._last_picture, picture
        if before is None or self.camera.restless:
            return False
        switched = light_was_switched(before, picture, support, self.cover, elapsed)
        if switched:
            self._restart_from(relit_mean(picture, self.background.prediction, self.cover, elapsed))
        return switched

    def _is_upset(self, support: Support) -> bool:
        crowded = cv2.countNonZero(support.above) > CROWDED * support.above.size
        return crowded or self.evidence.unrest > 1

    def _review_objects(
        self, support: Support, picture: Bytes, elapsed: float, settings: Settings
    ) -> tuple[Plane, Plane]:
        """Drop sway, mark what moves, and give what has become scenery to the background."""
        mask, moving = support.mask, np.zeros_like(support.mask)
        prediction, noise = self.background.prediction, self.noise.variance
        due = self._review.due(elapsed)
        if due:
            self.shadows.learn(picture, prediction, self.evidence.shade, due)
        for piece in support.pieces:
            if is_sway(piece, picture, prediction, noise[0], self.camera.restless):
                mask[piece.box] &= ~piece.cells
                continue
            moves = self.rest.observe(piece, self.background.residual, noise, elapsed)
            if due and not settings.freeze and self._is_scenery(piece, picture, moves, settings):
                self._absorb(piece)
                mask[piece.box] &= ~piece.cells
            elif moves:
                moving[piece.box] |= piece.cells
        return mask, moving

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

    def _finding(self, picture: Bytes, mask: Plane, moving: Plane) -> Finding:
        background, cover, prediction = self.background, self.cover, self.background.prediction
        missed = background.residual[0].take(background.cells[cover.take(background.cells) == 0])
        residual = float(np.sqrt(missed @ missed / max(len(missed), 1)))
        if not self.camera.at_home:
            marks = warped(np.array([mask, moving, cover]), self.camera.pose)
            mask, moving, cover = (cv2.compare(m, 127, cv2.CMP_GT) for m in marks)
            prediction = warped(prediction, self.camera.pose, beyond=picture)
        rank = len(background.directions)
        return Finding(picture, prediction, mask, moving, cover, residual, rank, self._solver_steps)

    def _learn(self, support: Support, elapsed: float) -> None:
        background = self.background
        self.learner.observe(background, self.cover, elapsed)
        if span := self._learning.due(elapsed):
            self.noise.learn(background.mean, background.residual, self.cover, support.above, span)
        if self._refresh.due(elapsed):
            background.refresh()
            self.rest.forget_outside(self.cover)

    def _restart_from(self, mean: Floats) -> None:
        self.background.restart_from(mean)
        self.evidence.unrest, self.rewritten = 1.0, True

    def _move_to(self, picture: Bytes, finding: Finding, settings: Settings) -> None:
        """Carry all that was learned over to the picture's view."""
        pose, shape = self.camera.pose, picture.shape[1:]
        directions = self.background.directions
        directions = warped(directions.reshape(-1, *shape), pose).reshape(directions.shape)
        self.learner.restart_from(directions, settings)
        self.background.use_directions(self.learner.directions())
        self._restart_from(np.where(finding.cover, finding.prediction, picture).astype(np.float32))
        self.background.prediction, self.cover = finding.prediction, finding.cover
        self.noise.variance = warped(self.noise.variance, pose)
        self.noise.blinking = warped(self.noise.blinking[None], pose)[0]
        self.rest.state = warped(self.rest.state, pose)
        self.camera = Camera(self.background.mean[0], self.noise.variance[0], shaky=True)
        self.moved_by, self._last_picture = pose, picture
