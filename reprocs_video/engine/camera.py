"""Follows a camera that shakes, is knocked, pans or zooms.

A *pose* is a 2 x 3 affine map from the model's cells to the picture's.
"""

import cv2
import numpy as np

from reprocs_video.engine.clock import Every, rate
from reprocs_video.engine.grid import Plane
from reprocs_video.frame import Bytes, Floats

HOME = np.eye(2, 3)

TILES = 9  # to a side: the best corner of each tile is tracked
LEAST_CORNER = 6.0  # squared grey levels a cell: the weaker slope of a corner worth tracking
LEAST_CORNERS = 8  # that must agree on a pose
AGREEING_SHARE = 0.22  # of the tracked corners, that must agree
AGREEMENT = 1.5  # cells within which a corner agrees with a pose
WINDOW, LEVELS = 15, 3  # Lucas-Kanade's window in cells, and its pyramid
CALMER = 0.95  # a new pose must leave at most this share of the misfit
STILL_MISFIT = 0.17  # share of the texture around the corners that a still camera may miss
LEAST_MOVE = 0.5  # cells: a pose nearer than this to home is home
EXCUSE_MEMORY = 0.3  # seconds for which corners that were merely hidden raise that share
UPSET_SHARE = 0.12  # of the corners, that must differ from the model before we look for a move
ALERT = 1.0  # seconds for which a camera that moved is tracked on every frame
LOOK_PERIOD = 0.4  # seconds between looks for a drift too slight to cross the threshold
RISE, USUAL_LOOKS = 1.25, 8  # times the usual misfit that suggests one, and the looks that set it
CORNER_PERIOD = 2.0  # seconds between choices of corners
DRIFT_MEMORY = 0.7  # seconds over which the camera's resting place is averaged
LASTING_DRIFT = 3.0  # cells of lasting offset, after which the model moves to the new view
LARGEST_SHIFT, LARGEST_ZOOM = 0.12, 0.03  # shares of the picture at which it moves at once


class Camera:
    def __init__(self, luma: Floats, noise: Floats, shaky: bool) -> None:
        self.pose: Plane = HOME
        self._alert = ALERT if shaky else 0.0
        self._resting_place: Plane = HOME
        self._excused = 0.0  # upset corners that we looked into lately
        self._usual_misfit: float | None = None
        self._shape = luma.shape
        self._choose_corners(luma, noise)
        self._pace, self._looks, self._look_due = Every(CORNER_PERIOD), Every(LOOK_PERIOD), False

    @property
    def at_home(self) -> bool:
        return self.pose is HOME

    @property
    def restless(self) -> bool:
        return self._alert > 0

    def may_have_moved(self, model: Bytes, luma: Bytes, above: Plane) -> bool:
        """Whether many corners differ from the model, or a closer look finds a slow drift."""
        if self._look_due and self._misfit_has_risen(model, luma):
            return True
        upset = np.count_nonzero(above.take(self._corner_cells)) / max(len(self._corners), 1)
        if upset < UPSET_SHARE + self._excused:
            return False
        self._excused = upset
        return True

    def _misfit_has_risen(self, model: Bytes, luma: Bytes) -> bool:
        """Water never fits well, so a misfit counts only against the usual one."""
        if len(self._corners) < LEAST_CORNERS:
            return False
        misfit, usual = _misfit(model, luma, self._corners, self.pose), self._usual_misfit
        self._usual_misfit = misfit if usual is None else usual + (misfit - usual) / USUAL_LOOKS
        return misfit > max(STILL_MISFIT, RISE * (usual or 0))

    def follow(self, model: Bytes, luma: Bytes) -> bool:
        """Find the pose of `luma` against the model's luma. Return whether it changed."""
        pose = find_pose(model, luma, self._corners, self.pose)
        if pose is self.pose:
            return False
        self.pose, self._alert = pose, ALERT
        return True

    def steadied(self, picture: Bytes, model: Bytes) -> Bytes:
        """`picture` in the model's view, with the model where it has nothing to show."""
        return picture if self.at_home else warped(picture, self.pose, to_model=True, beyond=model)

    def tick(self, luma: Floats, noise: Floats, elapsed: float) -> None:
        self._alert = max(self._alert - elapsed, 0.0)
        self._excused *= 1 - rate(elapsed, EXCUSE_MEMORY)
        if not self.at_home or self._resting_place is not HOME:
            change = rate(elapsed, DRIFT_MEMORY) * (self.pose - self._resting_place)
            self._resting_place = self._resting_place + change
        self._look_due = bool(self._looks.due(elapsed))
        if self._pace.due(elapsed):
            self._choose_corners(luma, noise)

    def _choose_corners(self, luma: Floats, noise: Floats) -> None:
        self._corners = find_corners(luma, noise)
        self._corner_cells = self._corners.astype(int) @ (1, luma.shape[1])

    def has_left(self) -> bool:
        """Whether the view has moved for good, rather than swaying around the model's."""
        if self.at_home:
            return False
        drift = distance(self._resting_place, HOME, self._shape)
        sway = distance(self.pose, self._resting_place, self._shape)
        return (
            drift > max(LASTING_DRIFT, 2 * sway)
            or abs(zoom_of(self.pose) - 1) > LARGEST_ZOOM
            or distance(self.pose, HOME, self._shape) > LARGEST_SHIFT * max(self._shape)
        )


def find_corners(luma: Plane, noise: Plane | None = None) -> Floats:
    """The (x, y) of the corner in each tile that stands out most from its own noise."""
    half = cv2.pyrDown(luma.astype(np.float32))
    strength = cv2.cornerMinEigenVal(half, 3)
    quality = strength if noise is None else strength / (noise[::2, ::2] + 4)
    border = 3
    height, width = ((side - 2 * border) // TILES for side in half.shape)
    if min(height, width) < 1:
        return np.zeros((0, 2), np.float32)
    inner = quality[border : border + TILES * height, border : border + TILES * width]
    best = inner.reshape(TILES, height, TILES, width).swapaxes(1, 2).reshape(TILES, TILES, -1)
    down, across = np.divmod(best.argmax(2), width)
    y = (border + down + height * np.arange(TILES)[:, None]).ravel()
    x = (border + across + width * np.arange(TILES)).ravel()
    return (2 * np.column_stack([x, y])[strength[y, x] > LEAST_CORNER]).astype(np.float32)


def find_pose(model: Bytes, luma: Bytes, corners: Floats, last: Plane) -> Plane:
    """Return the pose that the corners agree on if it calms the whole picture, or else `last`."""
    if len(corners) < LEAST_CORNERS:
        return last
    guess = cv2.transform(corners[:, None], last)
    found, tracked, _ = cv2.calcOpticalFlowPyrLK(
        model, luma, corners[:, None], guess, winSize=(WINDOW, WINDOW), maxLevel=LEVELS,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )  # fmt: skip
    kept = tracked.ravel() > 0
    if np.count_nonzero(kept) < LEAST_CORNERS:
        return last
    pose, agreeing = cv2.estimateAffine2D(
        corners[kept], found[kept], ransacReprojThreshold=AGREEMENT, maxIters=500
    )
    if pose is None or agreeing.sum() < max(LEAST_CORNERS, AGREEING_SHARE * kept.sum()):
        return last
    if np.abs(pose[:, :2] - last[:, :2]).max() > 0.25:  # no camera changes so much in a frame
        return last
    if distance(pose, HOME, model.shape) < LEAST_MOVE:
        return HOME
    calmer = _misfit(model, luma, corners, pose) < CALMER * _misfit(model, luma, corners, last)
    return pose if calmer else last


def sits_still(model: Bytes, luma: Bytes, corners: Floats) -> bool:
    """A quick look, which spares most pictures the tracking."""
    return len(corners) < LEAST_CORNERS or _misfit(model, luma, corners, HOME) < STILL_MISFIT


def _misfit(model: Bytes, luma: Bytes, corners: Floats, pose: Plane) -> float:
    """The typical difference around the corners, brightness aside."""
    around = corners[:, None] + _NEIGHBOURS
    expected, seen = (
        cv2.remap(plane, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        for plane, places in ((model, around), (luma, cv2.transform(around, pose)))
    )
    left, both = (seen.astype(np.float32) - expected).std(1), seen.std(1) + expected.std(1)
    return float(np.mean(left / (both + 1)))


_NEIGHBOURS = (np.mgrid[-3:4:2, -3:4:2].reshape(2, -1).T).astype(np.float32)


def distance(pose: Plane, other: Plane, shape: tuple[int, ...]) -> float:
    """How far apart two poses put the picture's corners, at most, in cells."""
    height, width = shape
    ends = np.array([[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]])
    return float(np.abs((pose - other) @ ends).max())


def zoom_of(pose: Plane) -> float:
    return float(np.sqrt(abs(pose[0, 0] * pose[1, 1] - pose[0, 1] * pose[1, 0])))


def warped(
    planes: Plane, pose: Plane, *, to_model: bool = False, beyond: Plane | None = None
) -> Plane:
    """Move a stack of planes to the picture's view, or back. `beyond` fills what they lack."""
    flags = cv2.INTER_LINEAR | (cv2.WARP_INVERSE_MAP if to_model else 0)
    size = planes.shape[2], planes.shape[1]
    moved = np.empty_like(planes) if beyond is None else beyond.copy()
    border = cv2.BORDER_REPLICATE if beyond is None else cv2.BORDER_TRANSPARENT
    for plane, target in zip(planes, moved, strict=True):
        cv2.warpAffine(plane, pose, size, target, flags, border)
    return moved


def in_view(shape: tuple[int, ...], pose: Plane) -> Plane:
    """True on the model's cells that a picture at `pose` shows."""
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(np.ones(shape, np.uint8), pose, shape[::-1], flags=flags).view(bool)
