"""What is wrong with a real model or a real recording, and is no subject."""

import cv2
import numpy as np

from reprocs_video.engine.learning.noise import noise_features
from training.camera import Camera
from training.fields import (
    SIDE,
    Planes,
    Random,
    between,
    blurred,
    chance,
    displaced,
    field,
    mapped,
    over,
    patches,
)
from training.subjects import Subject, draw_any_plain, draw_subject


def haunted(
    random: Random, model: Planes, sun: Planes, subjects: list[Subject], palette: Planes | None
) -> tuple[Planes, Planes]:
    """Put ghosts into the model: subjects that the picture lacks. Return it, and where they are."""
    layers = []
    for _ in range(random.choice(3, p=[0.64, 0.28, 0.08])):  # something that has left
        size = between(random, 6, 170)
        if chance(random, 0.12):
            layer = draw_any_plain(random, size / 2).layer
        else:
            layer = draw_subject(random, model, sun, size, palette=palette).layer
        if chance(random, 0.3):
            layer = layer * patches(random, between(random, 8, 40), 0.2, 8)
        if chance(random, 0.35):
            layer = blurred(layer, random.uniform(0, 4)) * random.uniform(0.15, 0.8)
        layers.append(layer)
    are_distant = bool(subjects) and subjects[0].size < 28  # and so they seem slow
    if chance(random, 0.36 if are_distant else 0.16):
        layers += [_left_by(random, subject) for subject in subjects]
    ghosts = np.zeros((SIDE, SIDE), np.float32)
    for layer in layers:
        model, ghosts = over(model, layer), np.maximum(ghosts, np.minimum(2 * layer[3], 1))
    return model, ghosts


def _left_by(random: Random, subject: Subject) -> Planes:
    """What the model holds of a slow subject: one pose close by, or a streak along its way."""
    way = random.normal(0, 1, 2) * (1, 0.6)
    way *= max(2.5, subject.size * between(random, 0.08, 0.8)) / np.hypot(*way)
    shares = [1] if chance(random, 0.55) else np.linspace(-1.5, 1.5, 6) + random.uniform(-1.5, 1.5)
    poses = [
        mapped(subject.layer, [[1, 0, x], [0, 1, y]], cv2.BORDER_CONSTANT)
        for x, y in np.outer(shares, way)
    ]
    layer = blurred(sum(poses) / len(poses), random.uniform(0, 2))
    return layer * min(random.uniform(0.4, 1.6), 1)


def misaligned(random: Random, model: Planes, before: Planes) -> tuple[Planes, Planes]:
    """The camera is never followed exactly, and a model that has been moved is softer."""
    slip = between(random, 0.15, 1.4) if chance(random, 0.85) else random.uniform(1.4, 2.6)
    model, before = (
        displaced(planes, *(own * (random.normal() + 0.5 * field(random, 60)) for _ in range(2)))
        for planes, own in ((model, slip), (before[:1], slip * random.uniform(0.1, 1)))
    )
    return blurred(model, random.uniform(0, 1.2) * slip), before


def fitted_to_a_giant(
    random: Random, model: Planes, now: Planes, noise: Planes
) -> tuple[Planes, Planes]:
    """With little else in view, the fit takes some of a subject for a change of light and noise."""
    seen, expected = (cv2.merge(list(planes)) for planes in (now, model))
    seen, expected = (np.array(cv2.split(cv2.blur(p, (75, 75)))) for p in (seen, expected))
    share, fitted = random.uniform(0.1, 0.8), model.copy()
    fitted[0] *= (seen[0] / expected[0]) ** share
    fitted[1:] += share * (seen - expected)[1:]
    return fitted, noise * between(random, 1, 16)


def misfitted_highlights(random: Random, model: Planes) -> Planes:
    """What is burnt out or lit by the sky stays bright, though the fit dims it with the rest."""
    threshold = max(np.quantile(model[0], random.uniform(0.6, 0.98)), 150)
    share = np.clip((model[0] - threshold) / between(random, 3, 30), 0, 1)
    dimmed = model.copy()
    dimmed[0] *= 1 - random.uniform(0.05, 0.35) * share
    return dimmed


def smeared(random: Random, picture: Planes) -> tuple[Planes, int]:
    """After lost data, a decoder repeats the last good row. Return also the first bad one."""
    row = random.integers(SIDE - 8) * chance(random, 0.7)
    picture = picture.copy()
    # If the last good row is above this picture, it has nothing to do with what is under it.
    picture[:, row:] = (
        picture[:, row, None] if row else picture[:, random.integers(SIDE), None, ::-1]
    )
    if chance(random, 0.3):
        picture[:, row:] = blurred(picture, random.uniform(0.5, 2))[:, row:]
    return picture, row


def learned_noise(
    random: Random, camera: Camera, history: list[Planes], truth: Planes, residual: Planes
) -> Planes:
    """The engine's three variances, as it might have learned them."""
    exposed = [camera.expose(picture) for picture in history]
    mean = np.mean(exposed, 0)
    total = sum(noise_features(camera.record(random, picture) - mean) for picture in exposed)
    noise = blurred(total / len(exposed), random.uniform(0.8, 2) if len(exposed) > 1 else 2.5)
    if len(history) > 1 and chance(random, 0.35):  # the widest swings were masked, and not learned
        noise *= 1 - random.uniform(0.4, 0.9) * patches(random, between(random, 15, 60), 0, 3)
    edges = blurred(cv2.Laplacian(mean[0], -1) ** 2, 0.8) * between(random, 0.001, 0.06)
    noise[::2] += edges
    if chance(random, 0.25):  # passers-by and their shadows have raised it
        worn = np.maximum(field(random, between(random, 6, 40), 2), 0)
        worn *= between(random, 2, 140) * camera.contrast**2
        noise += worn * np.float32([1, 0.15 * camera.saturation, 0.2])[:, None, None]
    if chance(random, 0.2):  # or the very subjects that are there now, in the places they haunt
        missed = noise_features(residual * truth[:2].max(0))
        noise += blurred(missed, between(random, 1.5, 5)) * between(random, 0.02, 0.5)
    return noise * np.exp(0.3 * field(random, 8)) * between(random, 0.35, 1.8)
