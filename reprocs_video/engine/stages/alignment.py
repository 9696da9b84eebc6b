"""Follows a camera that shakes, is knocked, pans or zooms.

A *pose* is a 3 x 3 homography from the scene's cells to the picture's. *Home* is the identity.
"""

from typing import NamedTuple

import cv2
import numpy as np

from reprocs_video.compiling import kernel
from reprocs_video.engine.clock import Tick, rate
from reprocs_video.engine.grid import Plane, above, box_around
from reprocs_video.engine.stages.components import MARGIN, Region
from reprocs_video.frame import Bytes, Floats

HOME = np.eye(3)

TILES = 9  # to a side: the best corner of each tile is tracked
MIN_CORNER = 6.0  # squared grey levels a cell: the weaker slope of a corner worth tracking
MIN_QUALITY = 0.2  # the same over its noise. Waves leave weaker ones in the mean
MIN_CORNERS, MIN_AGREEING = 8, 0.22  # the number, and the share, that must agree on a pose
STILL_MISFIT = 0.17  # share of the texture around the corners that a still camera may miss
MIN_TURN = 0.05  # share of the picture by which a camera must move for perspective to show
MAX_STRETCH = 0.25  # by which a pose can scale or shear from one frame to the next
MAX_FEATURES, MIN_MATCHES = 500, 25  # that are matched across a wide turn, and that must agree
RIM = 3  # cells along the edge that are left behind when a picture is moved
MIN_MOVE = 0.5  # cells: a pose nearer than this to home is home
MEMORY = 0.7  # seconds for which a camera that moved is tracked, and over which it comes to rest
MAX_DRIFT = 3.0  # cells of lasting offset, after which the scene moves to the new view
MAX_SHIFT, MAX_ZOOM = 0.12, 0.03  # shares of the picture at which it moves at once


class CameraMotion(NamedTuple):
    corners: Floats
    pose: Plane = HOME
    resting_pose: Plane = HOME
    """The recent mean of the pose."""
    usual_misfit: float = 0.0
    moved_at: float = 0.0
    has_left: bool = False
    """Whether the view has moved for good, and does not just shake around home."""


def align(
    picture: Bytes, camera: CameraMotion, background: Bytes, tick: Tick
) -> tuple[Bytes, CameraMotion]:
    """Return `picture` as it would look from home, where `background` fills what it lacks.

    A still camera is tracked only when its corners fit worse than usual, and now and then.
    """
    if len(camera.corners) < MIN_CORNERS:
        return picture, camera._replace(pose=HOME, has_left=False)
    model, luma, pose = background[0], picture[0], camera.pose
    misfit = _misfit(model, luma, camera.corners, pose)
    is_suspect = misfit > STILL_MISFIT and (
        misfit > 1.2 * camera.usual_misfit or tick.is_due(MEMORY)
    )
    if is_suspect or tick.time - camera.moved_at < MEMORY:
        pose = find_pose(model, luma, camera.corners, pose)
    share = rate(tick.elapsed, MEMORY)
    resting_pose = camera.resting_pose + share * (pose - camera.resting_pose)
    camera = CameraMotion(
        camera.corners,
        pose,
        resting_pose,
        camera.usual_misfit + share * (misfit - camera.usual_misfit),
        camera.moved_at if pose is camera.pose else tick.time,
        not is_home(pose) and _has_left(pose, resting_pose, model.shape),
    )
    steady = picture if is_home(pose) else warped(picture, pose, to_model=True, beyond=background)
    return steady, camera


def is_home(pose: Plane) -> bool:
    return pose is HOME or np.array_equal(pose, HOME)


def has_turned(pose: Plane, shape: tuple[int, ...]) -> bool:
    return distance(pose, HOME, shape) >= MIN_TURN * max(shape)


def _has_left(pose: Plane, resting_pose: Plane, shape: tuple[int, ...]) -> bool:
    shaking = distance(pose, resting_pose, shape)
    return (
        distance(resting_pose, HOME, shape) > max(MAX_DRIFT, 2 * shaking)
        or abs(zoom_of(pose, shape) - 1) > MAX_ZOOM
        or distance(pose, HOME, shape) > MAX_SHIFT * max(shape)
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
    is_firm = (strength[y, x] > MIN_CORNER) & (quality[y, x] > MIN_QUALITY)
    return (2 * np.column_stack([x, y])[is_firm]).astype(np.float32)


def find_pose(model: Bytes, luma: Bytes, corners: Floats, last: Plane) -> Plane:
    """Track the corners from the `last` pose. Return their pose if it fits better, or else that."""
    if len(corners) < MIN_CORNERS:
        return last
    guess = cv2.perspectiveTransform(corners[:, None], last)
    found, tracked, _ = cv2.calcOpticalFlowPyrLK(
        model, luma, corners[:, None], guess, winSize=(11, 11), maxLevel=3,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )  # fmt: skip
    kept = tracked.ravel() > 0
    if np.count_nonzero(kept) < MIN_CORNERS:
        return last
    poses = _poses_between(corners[kept], found[kept], model.shape)
    poses = [pose for pose in poses if np.abs(pose - last)[:2, :2].max() < MAX_STRETCH]
    if not poses:
        return last
    misfits = [_misfit(model, luma, corners, pose) for pose in poses]
    pose = poses[np.argmin(misfits)]
    if distance(pose, HOME, model.shape) < MIN_MOVE:
        return HOME
    return pose if min(misfits) < 0.95 * _misfit(model, luma, corners, last) else last


def _poses_between(corners: Floats, found: Plane, shape: tuple[int, ...]) -> list[Plane]:
    """An affine pose, which few corners suffice for, and after a wide turn a homography too."""
    affine, agreeing = cv2.estimateAffine2D(corners, found, ransacReprojThreshold=1.5, maxIters=500)
    if affine is None or agreeing.sum() < max(MIN_CORNERS, MIN_AGREEING * len(corners)):
        return []
    pose = np.vstack([affine, HOME[2]])
    if not has_turned(pose, shape):
        return [pose]
    homography, _ = cv2.findHomography(corners, found, cv2.RANSAC, 1.0, maxIters=500)
    return [pose] if homography is None else [pose, homography]


def match_features(model: Bytes, luma: Bytes, otherwise: Plane) -> Plane:
    """Find the pose by ORB features, for a camera that has turned too far to track its corners."""
    orb = cv2.ORB.create(MAX_FEATURES, nlevels=2, edgeThreshold=15, patchSize=15)
    (points, marks), (others, other_marks) = (orb.detectAndCompute(p, None) for p in (model, luma))
    if min(len(points), len(others)) < MIN_MATCHES:
        return otherwise
    pairs = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(marks, other_marks)
    if len(pairs) < MIN_MATCHES:
        return otherwise
    ends = np.array([(points[pair.queryIdx].pt, others[pair.trainIdx].pt) for pair in pairs])
    pose, agreeing = cv2.findHomography(ends[:, 0], ends[:, 1], cv2.USAC_FAST, 2.0)
    return pose if pose is not None and agreeing.sum() >= MIN_MATCHES else otherwise


def is_still(model: Bytes, luma: Bytes, corners: Floats) -> bool:
    """Whether the corners match without any move, which is far quicker than tracking them."""
    return len(corners) < MIN_CORNERS or _misfit(model, luma, corners, HOME) < STILL_MISFIT


@kernel
def _misfit(model: Bytes, luma: Bytes, corners: Floats, pose: Plane) -> float:
    """The typical difference around the corners, brightness aside."""
    total = 0.0
    expected, seen, left = np.empty(16), np.empty(16), np.empty(16)
    for corner in range(len(corners)):
        for point in range(16):
            x = corners[corner, 0] + 2 * (point % 4) - 3
            y = corners[corner, 1] + 2 * (point // 4) - 3
            depth = pose[2, 0] * x + pose[2, 1] * y + pose[2, 2]
            across = (pose[0, 0] * x + pose[0, 1] * y + pose[0, 2]) / depth
            down = (pose[1, 0] * x + pose[1, 1] * y + pose[1, 2]) / depth
            expected[point], seen[point] = _level_at(model, x, y), _level_at(luma, across, down)
            left[point] = seen[point] - expected[point]
        total += _spread(left) / (_spread(seen) + _spread(expected) + 1)
    return total / len(corners)


@kernel
def _spread(levels: Plane) -> float:
    """numba's own `std` takes far longer to compile."""
    mean = square = 0.0
    for level in levels:
        mean, square = mean + level / levels.size, square + level * level / levels.size
    return float(abs(square - mean * mean) ** 0.5)


@kernel
def _level_at(plane: Bytes, x: float, y: float) -> float:
    """Interpolated, and that of the nearest edge outside the plane."""
    x, y = min(max(x, 0), plane.shape[1] - 1.001), min(max(y, 0), plane.shape[0] - 1.001)
    column, row = int(x), int(y)
    right, below = x - column, y - row
    upper = (1 - right) * plane[row, column] + right * plane[row, column + 1]
    lower = (1 - right) * plane[row + 1, column] + right * plane[row + 1, column + 1]
    return float((1 - below) * upper + below * lower)


def distance(pose: Plane, other: Plane, shape: tuple[int, ...]) -> float:
    """How far apart two poses put the picture's corners, at most, in cells."""
    height, width = shape
    ends = np.array([(0, 0), (width, 0), (0, height), (width, height)])
    return float(np.abs(moved_points(ends, pose) - moved_points(ends, other)).max())


def moved_points(points: Plane, pose: Plane) -> Plane:
    """`points` has an x and a y in each row."""
    return cv2.perspectiveTransform(np.asarray(points, np.float64)[None], pose)[0]


def moved_place(place: complex, pose: Plane) -> complex:
    return complex(*moved_points(np.array([(place.real, place.imag)]), pose)[0])


def moved_region(region: Region, pose: Plane, shape: tuple[int, ...]) -> Region:
    rows, columns = region.box
    corners = [(x, y) for x in (columns.start, columns.stop) for y in (rows.start, rows.stop)]
    placed = moved_points(np.array(corners), pose).clip(0, np.array(shape[::-1]) - 1)
    rows, columns = box_around(cv2.boundingRect(placed.astype(np.int32)), MARGIN, shape)
    local = shift_by(-columns.start, -rows.start) @ pose @ shift_by(*corners[0])
    size = columns.stop - columns.start, rows.stop - rows.start
    return Region((rows, columns), above(cv2.warpPerspective(region.cells, local, size), 127))


def shift_by(x: float, y: float) -> Plane:
    return np.array([(1, 0, x), (0, 1, y), (0, 0, 1)], np.float64)


def zoom_of(pose: Plane, shape: tuple[int, ...]) -> float:
    """The scale halfway between the middles of the two views, where a turn alone leaves it at 1."""
    middle = complex(*shape[::-1]) / 2
    halfway = (middle + moved_place(middle, np.linalg.inv(pose))) / 2
    depth = pose[2] @ (halfway.real, halfway.imag, 1)
    return float(np.sqrt(abs(np.linalg.det(pose) / depth**3)))


def warped(
    planes: Plane, pose: Plane, *, to_model: bool = False, beyond: Plane | None = None
) -> Plane:
    """Move a stack of planes to the picture's view, or back. `beyond` fills what they lack."""
    flags = cv2.INTER_LINEAR | (cv2.WARP_INVERSE_MAP if to_model else 0)
    size = planes.shape[2], planes.shape[1]
    moved, is_affine = np.empty_like(planes), np.array_equal(pose[2], HOME[2])
    for plane, target in zip(planes, moved, strict=True):
        if is_affine:
            cv2.warpAffine(plane, pose[:2], size, target, flags, cv2.BORDER_REPLICATE)
        else:
            cv2.warpPerspective(plane, pose, size, target, flags, cv2.BORDER_REPLICATE)
    if beyond is not None:
        lacking = _outside(size, np.linalg.inv(pose) if to_model else pose)
        for plane, target in zip(beyond, moved, strict=True):
            cv2.copyTo(plane, lacking, target)
    return moved


def _outside(size: tuple[int, int], pose: Plane) -> Bytes:
    """255 where a moved picture does not reach. A rim is left out: many cameras have a dark one."""
    right, bottom = (side - 1 - RIM for side in size)
    corners = np.array([(RIM, RIM), (right, RIM), (right, bottom), (RIM, bottom)])
    outside = np.full(size[::-1], 255, np.uint8)
    cv2.fillConvexPoly(outside, np.rint(moved_points(corners, pose)).astype(np.int32), 0)
    return outside


def in_view(shape: tuple[int, ...], pose: Plane) -> Plane:
    """True on the model's cells that a picture at `pose` shows."""
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(np.ones(shape, np.uint8), pose, shape[::-1], flags=flags).view(bool)
