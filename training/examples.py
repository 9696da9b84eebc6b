"""One training example: what the engine would know of a drawn moment, and the truth."""

import cv2
import numpy as np

from reprocs_video.engine.grid import as_bytes
from reprocs_video.engine.learning.noise import noise_features
from training import light, scenery, shapes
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
    shifted,
)
from training.subjects import Subject, draw_subject, draw_swarm

# The planes of an example, all bytes.
PICTURE, BACKGROUND, PREVIOUS, NOISE = slice(0, 3), slice(3, 6), 6, slice(7, 10)
TRUTH = slice(10, 13)
"""Subjects; ghosts, which are subjects that only the model holds; and shadows."""
PLANES = 13
VARIANCES = (np.arange(256, dtype=np.float32) / 28) ** 4
"""What each byte of the noise stands for."""


def draw_example(seed: tuple[int, int]) -> Planes:
    random = np.random.default_rng(seed)
    camera, sun = Camera.any(random), _sun(random)
    ground = scenery.draw_ground(random)
    for _ in range(random.choice(4, p=[0.6, 0.2, 0.1, 0.1])):  # parked cars are scenery
        ground = over(ground, draw_subject(random, ground, sun, between(random, 10, 120)).layer)
    # Shadows are the hardest thing to tell from subjects, so many examples are about them.
    is_street = chance(random, 0.25)
    odds = [1, 0, 0] if is_street else [0.5, 0.29, 0.21]
    motion = random.choice([scenery.still, scenery.trees, scenery.water], p=odds)
    pictures, history = _moments(random, motion(random, ground), motion is not scenery.still)
    model = np.mean(history, 0)
    pictures = _relit(random, pictures, model)
    subjects = (_street if is_street else _cast)(random, model, sun)
    model, ghosts = _haunted(random, model, sun, subjects)
    pictures, shadows = _shaded(random, pictures, model, sun, subjects, motion is scenery.water)
    pictures, truth = _peopled(random, pictures, subjects, motion is scenery.water)
    is_repeated = chance(random, 0.14)  # or it is a training sample, which has no neighbour
    if not is_repeated:
        pictures, model = _veiled(random, pictures, model)
    if chance(random, 0.06):  # a jolt smears the whole picture
        jolt = random.normal(0, 1.5, 2)
        pictures[0] = (
            sum(shifted(pictures[0], *jolt * share) for share in (-1, -0.5, 0, 0.5, 1)) / 5
        )
    now, before, model = (camera.expose(picture) for picture in (*pictures, model))
    noise = _noise(random, camera, history)
    if chance(random, 0.35):
        model, before = _misaligned(random, model, before)
    picture, previous = camera.record(random, now), camera.record(random, before[:1])[0]
    if is_repeated:
        previous = picture[0]
    if chance(random, 0.3):  # a young model still has grain of its own
        model[0] += field(random, 1.2) * camera.grain * random.uniform(0.2, 0.8)
    truths = 255 * truth, 255 * ghosts * (1 - truth), 255 * shadows * (1 - truth)
    return as_bytes(np.array([*picture, *model, previous, *28 * noise**0.25, *truths], np.float32))


def _sun(random: Random) -> Planes:
    turn = random.uniform(0, 2 * np.pi)
    return between(random, 0.35, 3) * np.array(
        [np.cos(turn), np.sin(turn) * random.uniform(0.15, 0.9)]
    )


def _moments(
    random: Random, motion: scenery.Motion, restless: bool
) -> tuple[list[Planes], list[Planes]]:
    """The empty scene now and a picture ago, and at the times that the model has seen."""
    draw, show = motion
    now, gust, kept = draw(), between(random, 0.7, 2.6), random.uniform(0.2, 0.99)
    before = kept * now + (1 - kept**2) ** 0.5 * draw()
    return [show(now * gust), show(before * gust)], [
        show(draw()) for _ in range(6 if restless else 1)
    ]


def _relit(random: Random, pictures: list[Planes], model: Planes) -> list[Planes]:
    if chance(random, 0.35):
        gain = light.drifting_light(random, model)
        pictures = [picture * gain for picture in pictures]
    if chance(random, 0.1):
        pictures = [
            picture * gain for picture, gain in zip(pictures, light.lamp(random), strict=True)
        ]
    return pictures


def _cast(random: Random, ground: Planes, sun: Planes) -> list[Subject]:
    count = random.choice(8, p=[0.12, 0.3, 0.22, 0.14, 0.09, 0.06, 0.04, 0.03])
    usual = between(
        random, *[(3, 12), (12, 170), (170, 500)][random.choice(3, p=[0.17, 0.75, 0.08])]
    )
    sizes = np.sort(usual * np.exp(random.normal(0, 0.35, min(count, int(1 + 400 / usual)))))
    return [draw_subject(random, ground, sun, float(size)) for size in sizes]


def _street(random: Random, ground: Planes, sun: Planes) -> list[Subject]:
    usual, count = between(random, 18, 90), random.integers(1, 5)
    kinds = random.choice(
        [shapes.person, shapes.vehicle, shapes.animal], count, p=[0.58, 0.35, 0.07]
    )
    subjects = [
        draw_subject(random, ground, sun, usual * random.uniform(0.7, 1.3), k, 0.25) for k in kinds
    ]
    return sorted(subjects, key=lambda subject: subject.ground_row)


def _haunted(
    random: Random, model: Planes, sun: Planes, subjects: list[Subject]
) -> tuple[Planes, Planes]:
    """Put into the model what it should not hold. Return it, and where that is."""
    layers = []
    for _ in range(random.choice(3, p=[0.72, 0.22, 0.06])):  # something that has left
        layer = draw_subject(random, model, sun, between(random, 8, 260)).layer
        if chance(random, 0.3):
            layer = layer * patches(random, between(random, 8, 40), 0.2, 8)
        if chance(random, 0.35):
            layer = blurred(layer, random.uniform(0, 4)) * random.uniform(0.15, 0.8)
        layers.append(layer)
    for subject in subjects:
        if chance(random, 0.07):  # a subject that has only begun to move, or moves on the spot
            offset = random.normal(0, 1, 2) * (1, 0.4)
            offset *= max(3, subject.size * between(random, 0.06, 0.4)) / np.hypot(*offset)
            layer = mapped(
                subject.layer, [[1, 0, offset[0]], [0, 1, offset[1]]], cv2.BORDER_CONSTANT
            )
            layers.append(blurred(layer, random.uniform(0, 2)) * min(random.uniform(0.4, 1.6), 1))
    ghosts = np.zeros((SIDE, SIDE), np.float32)
    for layer in layers:
        model, ghosts = over(model, layer), np.maximum(ghosts, np.minimum(2 * layer[3], 1))
    return model, ghosts


def _shaded(
    random: Random,
    pictures: list[Planes],
    ground: Planes,
    sun: Planes,
    subjects: list[Subject],
    on_water: bool,
) -> tuple[list[Planes], Planes]:
    """Add the subjects' shadows, and perhaps that of one out of view. Return also where."""
    if not chance(random, 0.3 if on_water else 0.85):
        return pictures, np.zeros((SIDE, SIDE), np.float32)
    unseen = (
        [draw_subject(random, ground, sun, between(random, 40, 160))] if chance(random, 0.1) else []
    )
    gains = light.shade_of(random, subjects + unseen)
    shadows = np.clip(4 * (1 - gains[0][1]), 0, 1)
    return [picture * gain for picture, gain in zip(pictures, gains, strict=True)], shadows


def _peopled(
    random: Random, pictures: list[Planes], subjects: list[Subject], on_water: bool
) -> tuple[list[Planes], Planes]:
    """Add the subjects with their reflections. Return also the subjects' opacity."""
    moments = [(subject.layer, shifted(subject.layer, *-subject.step)) for subject in subjects]
    if chance(random, 0.13):
        moments.append(draw_swarm(random, pictures[0]))
    truth = np.zeros((SIDE, SIDE), np.float32)
    for layer, _ in moments:
        # What is too thin to fill a cell still counts, down to half of its own peak.
        truth += layer[3] / cv2.dilate(layer[3], np.ones((5, 5))).clip(0.4) * (1 - truth)
    moments = [_perhaps_translucent(random, pictures[0], layers) for layers in moments]
    if chance(random, 0.7 if on_water else 0.15):
        strength = random.uniform(0.1, 0.8 if on_water else 0.4)
        for subject in subjects:
            layer = light.reflection_of(random, subject, strength, 2.0 * on_water)
            moments.insert(0, (layer, shifted(layer, *-subject.step)))
    for layers in moments:
        pictures = [over(picture, layer) for picture, layer in zip(pictures, layers, strict=True)]
    return pictures, truth


def _perhaps_translucent(
    random: Random, ground: Planes, layers: tuple[Planes, Planes]
) -> tuple[Planes, Planes]:
    """Only a pale subject: a dark one that the ground shows through would be a shadow."""
    now, before = layers
    is_pale = now[:3].sum() > 1.15 * (ground * now[3]).sum()
    opacity = random.uniform(0.2, 0.8) if is_pale and chance(random, 0.12) else 1.0
    return now * opacity, before * opacity


def _veiled(random: Random, pictures: list[Planes], model: Planes) -> tuple[list[Planes], Planes]:
    if not chance(random, 0.14):
        return pictures, model
    veils = [*light.precipitation(random), 0] if chance(random, 0.8) else light.web(random)
    *pictures, model = (
        p + veil * (250 - p) for p, veil in zip([*pictures, model], veils, strict=True)
    )
    return pictures, model


def _misaligned(random: Random, model: Planes, before: Planes) -> tuple[Planes, Planes]:
    """The camera is never followed exactly, and a model that has been moved is softer."""
    slip = between(random, 0.15, 1.2)
    model, before = (
        displaced(planes, *(slip * (random.normal() + 0.5 * field(random, 60)) for _ in range(2)))
        for planes in (model, before[:1])
    )
    return blurred(model, random.uniform(0, 1.2) * slip), before


def _noise(random: Random, camera: Camera, history: list[Planes]) -> Planes:
    """The engine's three variances, as it might have learned them, faults included."""
    exposed = [camera.expose(picture) for picture in history]
    mean = np.mean(exposed, 0)
    total = sum(noise_features(camera.record(random, picture) - mean) for picture in exposed)
    noise = blurred(total / len(exposed), random.uniform(0.8, 2) if len(exposed) > 1 else 2.5)
    edges = blurred(cv2.Laplacian(mean[0], -1) ** 2, 0.8) * between(random, 0.001, 0.06)
    noise[::2] += edges
    if chance(random, 0.3):  # passers-by and their shadows have raised it
        worn = np.maximum(field(random, between(random, 6, 40), 2), 0) * between(random, 2, 120)
        noise += worn * np.float32([1, 0.15 * camera.saturation, 0.2])[:, None, None]
    return noise * np.exp(0.3 * field(random, 8)) * between(random, 0.35, 1.8)
