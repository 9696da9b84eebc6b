"""The matte of drawn subjects, whose true alpha is known, against their hard mask."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from reprocs_video.frame import Frame
from reprocs_video.results.writing.matte import solve_matte
from tests.staging import COLOUR, pacing, psnr, read_video

SIZE, FINE = (320, 240), 4
LEGS = np.s_[156:200, 156:164]
"""The floor between the legs, below the body."""


def texture(rng, cells, low, high):
    coarse = rng.uniform(low, high, (cells * 3 // 4, cells, 3)).astype(np.float32)
    return cv2.resize(coarse, SIZE, interpolation=cv2.INTER_CUBIC)


def walker(rng, hairs=0, blur=1):
    """The true alpha of a figure, drawn finely and then reduced."""
    fine = np.zeros((SIZE[1] * FINE, SIZE[0] * FINE), np.uint8)
    head = np.array([160, 50]) * FINE
    cv2.circle(fine, head, 18 * FINE, 255, -1)
    cv2.ellipse(fine, (160 * FINE, 108 * FINE), (26 * FINE, 44 * FINE), 0, 0, 360, 255, -1)
    for side in (-1, 1):
        hip, foot = np.array([[160 + 14 * side, 130], [160 + 22 * side, 210]]) * FINE
        cv2.line(fine, hip, foot, 255, 15 * FINE)
    for angle in rng.uniform(0, np.pi, hairs):
        tip = head + rng.uniform(20, 27) * FINE * np.array([np.cos(angle), -np.sin(angle)])
        cv2.line(fine, head, tip.astype(int), 255, 1)
    return cv2.blur(
        cv2.resize(fine / np.float32(255), SIZE, interpolation=cv2.INTER_AREA), (blur, 1)
    )


def shoot(seed, **shape):
    """Return the frame, its background, and the subject's true alpha and RGB."""
    rng = np.random.default_rng(seed)
    scene = texture(rng, 40, 110, 220)
    colour = texture(rng, 20, -25, 25) + rng.uniform(40, 130, 3)
    alpha = walker(rng, **shape)
    mixed = scene + alpha[..., None] * (colour - scene) + rng.normal(0, 2, scene.shape)
    return (
        *(Frame.from_array(p.clip(0, 255).astype(np.uint8)) for p in (mixed, scene)),
        alpha,
        colour,
    )


def errors(seed, **shape):
    """The summed errors of (alpha, the subject on black), for the matte and for a perfect mask."""
    frame, background, alpha, colour = shoot(seed, **shape)
    mask = (alpha > 0.5) * np.uint8(255)
    matte = solve_matte(frame, background, mask)
    luma = Frame.from_array(colour.clip(0, 255).astype(np.uint8)).y
    return [
        (np.abs(a / 255 - alpha).sum(), np.abs(a / 255 * y - alpha * luma).sum())
        for a, y in ((matte.alpha, matte.colour[..., 0]), (mask, frame.y))
    ]


@pytest.mark.parametrize(
    ("shape", "most"),
    [({}, (0.28, 0.55)), ({"hairs": 150}, (0.42, 0.6)), ({"blur": 9}, (0.35, 0.4))],
    ids=str,
)
def test_the_matte_is_nearer_the_truth_than_a_perfect_mask(shape, most):
    soft, hard = np.sum([errors(seed, **shape) for seed in range(8)], axis=0)
    print(f"error of alpha, and of the picture, as shares of the mask's: {(soft / hard).round(2)}")
    assert (soft / hard < most).all()


def test_a_faint_object_is_not_taken_for_floor():
    scene, mask = (
        texture(np.random.default_rng(0), 40, 110, 220),
        walker(np.random.default_rng(0)) > 0.5,
    )
    frame, background = (
        Frame.from_array(p.astype(np.uint8)) for p in (scene - 8 * mask[..., None], scene)
    )
    assert solve_matte(frame, background, mask * np.uint8(255)).alpha[mask].mean() > 200


@pytest.mark.parametrize("matrix", ["bt601", "bt709"])
def test_a_backdrop_has_its_colour_and_the_object_its_own(matrix):
    frame, background, alpha, _ = shoot(0)
    frame = replace(frame, matrix=matrix, original=None)
    picture = solve_matte(frame, background, (alpha > 0.5) * np.uint8(255)).over((0, 177, 64)).rgb()
    assert picture[5, 5].tolist() == pytest.approx((0, 177, 64), abs=2)
    assert psnr(picture[90:120, 150:170], frame.rgb()[90:120, 150:170]) > 40


def test_the_command_takes_a_backdrop(cli, clip, tmp_path):
    command = ["separate", clip, "--out", tmp_path, "--end", 3, "--outputs", "foreground"]
    refused = cli(*command, "--backdrop", "greenish")
    assert (refused.exit_code, "not a colour" in refused.stderr) == (2, True)
    assert cli(*command, "--backdrop", "white").exit_code == 0
    picture, (x, y) = read_video(tmp_path / "foreground.mp4")[1][20], pacing(2)
    assert picture[5, 5].min() > 250
    assert picture[y + 10, x + 10].tolist() == pytest.approx(COLOUR, abs=10)


def test_the_floor_between_the_legs_is_dropped():
    frame, background, alpha, _ = shoot(0)
    mask = cv2.morphologyEx((alpha > 0.5) * np.uint8(255), cv2.MORPH_CLOSE, np.ones((35, 35)))
    matte = solve_matte(frame, background, mask)
    assert mask[LEGS].all()
    assert matte.alpha[LEGS].mean() < 5
    assert matte.alpha[alpha == 1].mean() > 250
