"""Who is in an example, and where each one stands. Each cast is in order from back to front."""

import numpy as np

from training import shapes
from training.fields import SIDE, Planes, Random, between, chance
from training.subjects import Subject, draw_any_plain, draw_plain, draw_subject, plain_palette

# How far apart the members of a group stand, across and down, in their own size.
_SPACING = {shapes.person: (0.38, 0.15), shapes.vehicle: (0.65, 0.45)}


def anyone(random: Random, ground: Planes, sun: Planes) -> list[Subject]:
    """From nobody to seven, and from specks to giants that fill the picture."""
    count = random.choice(8, p=[0.15, 0.3, 0.21, 0.13, 0.08, 0.06, 0.04, 0.03])
    sizes = [(3, 12), (12, 150), (150, 450)][random.choice(3, p=[0.19, 0.66, 0.15])]
    usual = between(random, *sizes)
    own = np.sort(usual * np.exp(random.normal(0, 0.35, min(count, int(1 + 400 / usual)))))
    return [draw_subject(random, ground, sun, float(size)) for size in own]


def street(random: Random, ground: Planes, sun: Planes) -> list[Subject]:
    """People and vehicles that are well inside the picture, so that their shadows are too."""
    if chance(random, 0.2):  # someone close by, of whom there is more shadow in view than body
        size = between(random, 55, 130)
        feet = random.normal(SIDE / 2, 12, 2) - (sun * size / 2).clip(-35, 35)
        return [draw_subject(random, ground, sun, size, shapes.person, feet - (0, size / 2))]
    usual, subjects = between(random, 9, 110), []
    for _ in range(random.integers(1, 5)):
        shape = random.choice([shapes.person, shapes.vehicle, shapes.animal], p=[0.58, 0.35, 0.07])
        size = usual * random.uniform(0.7, 1.3)
        centre = random.uniform(4 + size / 4, SIDE - 4 - size / 4, 2)
        subjects.append(draw_subject(random, ground, sun, size, shape, centre))
    return sorted(subjects, key=lambda subject: subject.ground_row)


def group(random: Random, ground: Planes, sun: Planes) -> list[Subject]:
    """Subjects of one kind that touch or overlap."""
    shape = random.choice([shapes.person, shapes.vehicle, shapes.animal], p=[0.55, 0.35, 0.1])
    return _huddle(random, ground, sun, shape, between(random, 12, 95), random.integers(2, 6))


def lab_animals(random: Random, ground: Planes, sun: Planes) -> list[Subject]:
    """Plain animals that are all alike."""
    shape = random.choice(shapes.FROM_ABOVE, p=[0.14, 0.4, 0.2, 0.26])
    size = between(random, 15, 85) if shape is shapes.rodent else between(random, 10, 48)
    count = 1 if chance(random, 0.65 if shape is shapes.rodent else 0.1) else random.integers(2, 7)
    return _huddle(
        random, ground, sun, shape, size, count, plain_palette(random, ground.mean((1, 2)))
    )


def plain_things(random: Random, ground: Planes, sun: Planes) -> list[Subject]:
    """Boxes and ovals of one flat colour, which must not pass for lit windows or smeared rows."""
    size = between(random, 2.5, 90) if chance(random, 0.8) else between(random, 90, 400)
    return [draw_any_plain(random, size) for _ in range(1 + (size < 50) * random.integers(3))]


def plain_traffic(random: Random, ground: Planes, sun: Planes) -> list[Subject]:
    """Vehicles of flat colours: alone, abreast or in a queue."""
    radii = between(random, 7, 45) * random.permutation([1, random.uniform(0.25, 0.55)])
    radii = np.sort(radii)[::-1] if chance(random, 0.6) else radii
    way = np.eye(2)[random.integers(2)] * random.choice([-1, 1])
    first, pitch = random.uniform(10, SIDE - 10, 2), 2 * radii + between(random, 0.5, 12)
    centres = (
        first + index * way * pitch + random.normal(0, 0.4 * radii) * (way == 0)
        for index in range(random.integers(1, 4))
    )
    return [draw_plain(random, centre, radii, is_vehicle=True) for centre in centres]


def _huddle(
    random: Random,
    ground: Planes,
    sun: Planes,
    shape: object,
    size: float,
    count: int,
    palette: Planes | None = None,
) -> list[Subject]:
    middle = random.uniform(25, SIDE - 25, 2)
    spacing = np.multiply(_SPACING.get(shape, (0.6, 0.6)), size * random.uniform(0.8, 1.6))
    members = [
        draw_subject(random, ground, sun, size * random.uniform(0.82, 1.18), shape, centre, palette)
        for centre in random.normal(middle, spacing, (count, 2))
    ]
    return sorted(members, key=lambda member: member.ground_row)
