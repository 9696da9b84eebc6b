"""One training example: what the engine would know of a drawn moment, and the truth."""

from dataclasses import dataclass

import cv2
import numpy as np

from reprocs_video.engine.grid import as_bytes
from reprocs_video.engine.learning.noise import contrast_of
from reprocs_video.engine.stages.features import features
from training import casts, clocks, faults, light, scenery
from training.camera import Camera
from training.fields import SIDE, Planes, Random, between, chance, field, over, shifted
from training.subjects import Subject, draw_subject, draw_swarm, plain_palette

# The planes of an example, all bytes.
PICTURE, BACKGROUND, PREVIOUS, NOISE, CONTRAST = slice(0, 3), slice(3, 6), 6, slice(7, 10), 10
TRUTH = slice(11, 14)
"""Subjects; ghosts, which are subjects that only the model holds; and shadows."""
BOXES = slice(14, 18)
"""The left, top, right and bottom of the subject that each cell belongs to, or 0."""
PLANES = 18
_VARIANCES = (np.arange(256, dtype=np.float32) / 28) ** 4
"""What each byte of the noise stands for."""

MIN_VISIBLE = 4  # grey levels by which the subjects differ from the model, on average

# Shadows are the hardest thing to tell from subjects, so streets are common.
CASTS = {
    casts.anyone: 0.35,
    casts.street: 0.2,
    casts.group: 0.18,
    casts.lab_animals: 0.15,
    casts.plain_things: 0.06,
    casts.plain_traffic: 0.06,
}
MOTIONS = {scenery.still: 0.4, scenery.trees: 0.28, scenery.water: 0.2, scenery.drapes: 0.12}


@dataclass
class Moment:
    """What is drawn, before the camera films it. Each step of the drawing alters it in place."""

    pictures: list[Planes]
    """Now, and a picture ago."""
    model: Planes
    history: list[Planes]
    """The empty scene at the times that the model has seen."""
    truth: Planes
    """The opacity of subjects, of ghosts and of shadows."""
    boxes: Planes

    def lay_over_all(self, layers: list[Planes]) -> None:
        """`layers` are for now, for a picture ago and for the model. They hide the truth."""
        *self.pictures, self.model = map(over, [*self.pictures, self.model], layers)
        self.truth *= 1 - layers[0][3]

    def light_all(self, gain: Planes) -> None:
        self.pictures = [picture * gain for picture in self.pictures]
        self.history = [picture * gain for picture in self.history]
        self.model = self.model * gain


def draw_example(seed: tuple[int, int]) -> Planes:
    random = np.random.default_rng(seed)
    while not _shows_its_subjects(example := _drawn(random)):
        pass
    return example


def _shows_its_subjects(example: Planes) -> bool:
    """Dusk, fog and a crushed black may together leave nothing to learn from."""
    on_subject = example[TRUTH][0] > 127
    apart = cv2.absdiff(example[PICTURE], example[BACKGROUND])[:, on_subject]
    return apart.sum() >= MIN_VISIBLE * on_subject.sum()


def _drawn(random: Random) -> Planes:
    camera, sun = Camera.any(random), _sun(random)
    cast = random.choice(list(CASTS), p=list(CASTS.values()))
    is_arena = cast is casts.lab_animals and chance(random, 0.85)
    ground = scenery.draw_floor(random) if is_arena else _ground(random, sun)
    motion = random.choice(list(MOTIONS), p=list(MOTIONS.values()))
    if cast is not casts.anyone and (is_arena or chance(random, 0.8)):
        motion = scenery.still
    moment, on_water = _empty(random, ground, motion), motion is scenery.water
    if not is_arena and chance(random, 0.09):
        _add_sky(random, moment)
    elif not is_arena:
        _switch_lamps(random, moment)
    _drift_light(random, moment, 0.2 if is_arena else 1)
    is_microscope = is_arena and chance(random, 0.2)
    subjects = [] if is_microscope else cast(random, moment.model, sun)
    past_wall = _add_wall(random, moment, subjects[0]) if is_arena and subjects else None
    fur = plain_palette(random, ground.mean((1, 2))) if is_arena else None
    moment.model, moment.truth[1] = faults.haunted(random, moment.model, sun, subjects, fur)
    is_plain = cast in (casts.plain_things, casts.plain_traffic)
    if chance(random, 0.3 if on_water or is_plain or is_arena else 0.85):
        _shade(random, moment, sun, subjects)
    _reflect(random, moment, subjects, on_water, past_wall)
    _add_subjects(random, moment, subjects, is_microscope)
    is_night = cast in (casts.plain_traffic, casts.street)
    is_night = is_night and chance(random, 0.5 if is_plain else 0.12)
    dimming = between(random, 0.15, 0.5) if is_night else 1
    if is_night:
        _turn_to_night(random, moment, subjects, dimming)
    if is_arena and subjects and chance(random, 0.25):
        moment.pictures = list(map(over, moment.pictures, light.tether_of(random, subjects[0])))
    elif subjects and not is_arena and chance(random, 0.5 if is_plain or is_night else 0.17):
        # At night it may cut the pool of light ahead of a vehicle.
        through = random.normal(subjects[0].middle, subjects[0].size * (0.8 if is_night else 0.2))
        post = scenery.draw_post(random, through)
        post[:3] *= dimming
        moment.lay_over_all([post] * 3)
    is_repeated = chance(random, 0.17)  # or it is a sample, which has no picture before it
    if not is_repeated and chance(random, 0.12):
        _veil(random, moment)
    _spoil(random, moment)
    return _filmed(random, moment, camera, is_repeated)


def features_of(example: Planes) -> Planes:
    noise, contrast = _VARIANCES.take(example[NOISE]), example[CONTRAST, 0, 0] / 255
    return features(example[PICTURE], example[BACKGROUND], example[PREVIOUS], noise, contrast)


def _sun(random: Random) -> Planes:
    turn = random.uniform(0, 2 * np.pi)
    return between(random, 0.35, 3) * np.array(
        [np.cos(turn), np.sin(turn) * random.uniform(0.15, 0.9)]
    )


def _ground(random: Random, sun: Planes) -> Planes:
    ground = scenery.draw_ground(random)
    for _ in range(random.choice(4, p=[0.6, 0.2, 0.1, 0.1])):  # parked cars are scenery
        ground = over(ground, draw_subject(random, ground, sun, between(random, 10, 120)).layer)
    return ground


def _empty(random: Random, ground: Planes, motion: object) -> Moment:
    draw, show = motion(random, ground)
    now, gust, kept = draw(), between(random, 0.7, 2.6), random.uniform(0.2, 0.99)
    before = kept * now + (1 - kept**2) ** 0.5 * draw()
    history = [show(draw()) for _ in range(1 if motion is scenery.still else 6)]
    truth, boxes = (np.zeros((planes, SIDE, SIDE), np.float32) for planes in (3, 4))
    return Moment(
        [show(now * gust), show(before * gust)], np.mean(history, 0), history, truth, boxes
    )


def _add_sky(random: Random, moment: Moment) -> None:
    layers = scenery.draw_sky(random)
    moment.lay_over_all(layers)
    moment.history = [over(picture, layers[2]) for picture in moment.history]


def _add_wall(random: Random, moment: Moment, beside: Subject) -> Planes | None:
    """Return each cell's distance past the wall's foot, if one is in view."""
    if chance(random, 0.3):
        return None
    gain, past = scenery.draw_wall(random, beside.middle, beside.size * random.uniform(0.1, 0.55))
    moment.light_all(gain)
    return past


def _turn_to_night(random: Random, moment: Moment, subjects: list[Subject], dimming: float) -> None:
    """Dim everything. Wide subjects get lamps, which light the road ahead."""
    moment.light_all(dimming)
    for subject in subjects:
        left, top, right, bottom = subject.box
        if right - left > bottom - top:
            lit = light.vehicle_lamps(random, subject, moment.truth[0])
            moment.pictures = list(
                map(np.add, moment.pictures, (lit, shifted(lit, *-subject.step)))
            )


def _switch_lamps(random: Random, moment: Moment) -> None:
    """Light the picture and not the model, or the model and not the picture."""
    kind = random.choice(["none", "flood", "glare", "windows"], p=[0.855, 0.09, 0.03, 0.025])
    if kind == "none":
        return
    dusk, gain, added, built = between(random, 0.25, 1), 1, 0, 0
    if kind == "flood":
        gain = light.floodlight(random, moment.model)
    elif kind == "glare":
        added = light.glare(random)
    else:
        house, gain = light.windows(random, moment.model)
        dusk, built = dusk**0.5, house - moment.model
    was_lit, is_lit = (0, 1) if chance(random, 0.65) else (1, 0)
    was_lit += (is_lit - was_lit) * random.uniform(0, 0.7) * chance(random, 0.3)  # half learned

    def lit(picture: Planes, share: float) -> Planes:
        dark = np.maximum(picture + built, 0) * dusk
        return dark + share * (np.minimum(dark * gain + added, 300) - dark)

    shares = is_lit, is_lit if chance(random, 0.75) else was_lit
    moment.pictures = list(map(lit, moment.pictures, shares))
    moment.model, moment.history = (
        lit(moment.model, was_lit),
        [lit(p, was_lit) for p in moment.history],
    )


def _drift_light(random: Random, moment: Moment, strength: float) -> None:
    if chance(random, 0.35):
        gain = light.drifting_light(random, moment.model) ** strength
        moment.pictures = [picture * gain for picture in moment.pictures]
    if chance(random, 0.07 * strength):
        moment.pictures = list(map(np.multiply, moment.pictures, light.lamp(random)))


def _shade(random: Random, moment: Moment, sun: Planes, subjects: list[Subject]) -> None:
    """Add the subjects' shadows, and perhaps that of one out of view."""
    if chance(random, 0.12):
        subjects = [*subjects, draw_subject(random, moment.model, sun, between(random, 40, 160))]
    gains = light.shade_of(random, subjects)
    moment.truth[2] = np.clip(4 * (1 - gains[0][1]), 0, 1)
    moment.pictures = list(map(np.multiply, moment.pictures, gains))


def _reflect(
    random: Random,
    moment: Moment,
    subjects: list[Subject],
    on_water: bool,
    past_wall: Planes | None,
) -> None:
    """Add the subjects' mirror images, and their wakes. Like shadows, these count as shade."""
    has_wakes, strength = (
        on_water and chance(random, 0.4),
        random.uniform(0.1, 0.85 if on_water else 0.4),
    )
    is_glossy = chance(random, 0.85 if past_wall is not None else 0.75 if on_water else 0.13)
    for subject in subjects:
        if has_wakes:
            wake = light.wake_of(random, subject)
            moment.pictures = [picture * wake for picture in moment.pictures]
        if is_glossy:
            layer = (
                light.reflection_of(random, subject, strength, 2.0 * on_water)
                if past_wall is None
                else light.wall_reflection_of(random, subject, past_wall)
            )
            moment.pictures = list(
                map(over, moment.pictures, (layer, shifted(layer, *-subject.step)))
            )
            moment.truth[2] = np.maximum(moment.truth[2], np.minimum(4 * layer[3], 1))


def _add_subjects(
    random: Random, moment: Moment, subjects: list[Subject], is_microscope: bool
) -> None:
    moments = [(subject.layer, shifted(subject.layer, *-subject.step)) for subject in subjects]
    for subject in subjects:
        moment.boxes[:, subject.layer[3] > 0.3] = np.array(subject.box)[:, None]
    if chance(random, 0.09 if subjects else 0.25) or is_microscope:
        swarm = draw_swarm(random, moment.pictures[0], is_microscope)
        moments.append(swarm.layers)
        if chance(random, 0.7 if is_microscope else 0.15):
            moment.model = over(moment.model, swarm.haunt * random.uniform(0.1, 0.6))
        for left, top, right, bottom in swarm.boxes:
            moment.boxes[:, top:bottom, left:right] = np.reshape(
                [left, top, right, bottom], (4, 1, 1)
            )
    for layers in moments:
        # What is too thin to fill a cell still counts, down to half of its own peak.
        opacity = layers[0][3] / cv2.dilate(layers[0][3], np.ones((5, 5))).clip(0.4)
        moment.truth[0] += opacity * (1 - moment.truth[0])
        layers = _perhaps_translucent(random, moment.pictures[0], layers)
        moment.pictures = list(map(over, moment.pictures, layers))


def _perhaps_translucent(
    random: Random, ground: Planes, layers: tuple[Planes, Planes]
) -> tuple[Planes, Planes]:
    """Only a pale subject: a dark one that the ground shows through would be a shadow."""
    now, before = layers
    is_pale = now[:3].sum() > 1.15 * (ground * now[3]).sum()
    opacity = random.uniform(0.2, 0.8) if is_pale and chance(random, 0.3) else 1.0
    return now * opacity, before * opacity


def _veil(random: Random, moment: Moment) -> None:
    veils = [*light.precipitation(random), 0] if chance(random, 0.8) else light.web(random)
    *moment.pictures, moment.model = (
        picture + veil * (250 - picture)
        for picture, veil in zip([*moment.pictures, moment.model], veils, strict=True)
    )


def _spoil(random: Random, moment: Moment) -> None:
    """What the camera and the recorder do to the picture."""
    if chance(random, 0.06):  # a jolt blurs all of it
        jolt, now = random.normal(0, 1.5, 2), moment.pictures[0]
        moment.pictures[0] = sum(shifted(now, *jolt * share) for share in (-1, -0.5, 0, 0.5, 1)) / 5
    if chance(random, 0.14):
        moment.lay_over_all(clocks.clock(random))
    if chance(random, 0.06):
        moment.pictures[0], row = faults.smeared(random, moment.pictures[0])
        moment.truth[:, row:] = 0
        if chance(random, 0.7):
            moment.pictures[1][:, row:] = moment.pictures[0][:, row:]


def _filmed(random: Random, moment: Moment, camera: Camera, is_repeated: bool) -> Planes:
    now, before, model = (camera.expose(picture) for picture in (*moment.pictures, moment.model))
    noise = faults.learned_noise(random, camera, moment.history, moment.truth, now - model)
    if moment.truth[0].mean() > 0.3 and chance(random, 0.5):
        model, noise = faults.fitted_to_a_giant(random, model, now, noise)
    if chance(random, 0.05):
        model = faults.misfitted_highlights(random, model)
    if chance(random, 0.35):
        model, before = faults.misaligned(random, model, before)
    picture = camera.record(random, now)
    previous = picture[0] if is_repeated else camera.record(random, before[:1])[0]
    # The engine takes the contrast from the whole scene, of which this is a part.
    elsewhere = min(camera.contrast * between(random, 0.5, 2.5), 1)
    contrast = np.full((SIDE, SIDE), 255 * max(contrast_of(model[0], noise[0]), elsewhere))
    if chance(random, 0.3):  # a young model still has grain of its own
        model[0] += field(random, 1.2) * camera.grain * random.uniform(0.2, 0.8)
    moment.truth[1:] *= 1 - moment.truth[0]
    moment.boxes *= moment.truth[0] > 0.4
    inputs = *picture, *model, previous, *28 * noise**0.25, contrast
    return as_bytes(np.array([*inputs, *255 * moment.truth, *moment.boxes], np.float32))
