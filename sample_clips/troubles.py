"""What happens to real cameras. Each draws a walker at `time`; the trouble starts at `ONSET`."""

import cv2
import numpy as np

from sample_clips.staging import HEIGHT, WIDTH, pacing, paint, texture, walker

ONSET = 6.0  # seconds: later than a piped clip looks ahead
GROUND, OTHER_GROUND, WIDE_GROUND = texture(), texture(1), texture(2, 3 * WIDTH, 3 * HEIGHT)
DOWN, ACROSS = np.mgrid[0 : 1 : HEIGHT * 1j, 0 : 1 : WIDTH * 1j].astype(np.float32)


def since(time):
    return max(time - ONSET, 0)


def cloud(time):
    picture, mask = walker(GROUND, time)
    shade = 1 + 0.3 * min(since(time), 1) * np.sin(3 * ACROSS + DOWN - time)
    return picture * shade[..., None], mask


def saturating_lamp(time):
    picture, mask = walker(GROUND, time)
    pool = np.exp(-((ACROSS - 0.3) ** 2 + (DOWN - 0.4) ** 2) / 0.15)[..., None]
    return picture * (1 + pool * (1.2, 1.0, 0.6) * (since(time) % 3 > 1.5)), mask


def small_lamp(time):
    picture, mask = walker(GROUND, time)
    pool = np.exp(-((ACROSS - 0.5) ** 2 + (DOWN - 0.1) ** 2) / 0.015)[..., None]
    return picture * (1 + 0.7 * pool * (time > ONSET - 0.7)), mask


def floodlight(time, period=100):
    """Half of a dark yard and a window are lit, for the first half of each `period`."""
    is_window = (abs(ACROSS - 0.22) < 0.1) & (abs(DOWN - 0.17) < 0.09)
    gain = np.where(is_window, 3.5, np.where(ACROSS > 0.5, 2.2, 1)) ** (
        0 < since(time) % period < period / 2
    )
    return walker(0.45 * GROUND * gain[..., None], time)


def switching_floodlight(time):
    return floodlight(time, period=4)


def banding(time, depth=0.14):
    """Mains flicker rolls through the picture, as bright as the faint walker."""
    mask = walker(GROUND, time)[1]
    picture = np.where(mask[..., None], OTHER_GROUND / 3 + GROUND * 2 / 3 + 36, GROUND)
    return picture * (1 + depth * np.sin(25 * DOWN + 9 * time))[..., None], mask


def late_banding(time):
    """The same, fading in only after a pipe's training."""
    return banding(time, 0.1 * np.clip((time - ONSET + 1) / 5, 0, 1))


def grain(time):
    """The camera turns up its gain."""
    picture, mask = walker(GROUND, time)
    specks = np.random.default_rng(round(time * 1000)).normal(0, 16, picture.shape)
    return picture + specks * (time >= ONSET), mask


def outage(time):
    """Grey frames for longer than a lost view is waited for, and someone who rests meanwhile."""
    if 0 < since(time) < 3:
        return np.full_like(GROUND, 128), np.zeros(GROUND.shape[:2], bool)
    return paint(GROUND, min(40 * time - 60, 100), 60)


def infrared(time):
    picture, mask = walker(GROUND, time)
    if time < ONSET:
        return picture, mask
    grey = 255 * (picture.clip(0, 255) @ (0.1, 0.8, 0.1) / 255) ** 0.7
    return np.dstack([grey * (1 - (ACROSS - 0.5) ** 2 - (DOWN - 0.5) ** 2)] * 3), mask


def darkness(time):
    picture, mask = walker(GROUND, time)
    fade = min(since(time) / 3, 1)
    grain = np.random.default_rng(round(time * 1000)).normal(0, 5 * fade, picture.shape)
    return picture * (1 - 0.8 * fade) + grain, mask


def filmed(time, right=0.0, down=0.0, zoom=1.0):
    view = np.array([[1, 0, WIDTH + right], [0, 1, HEIGHT + down]], float)
    view[:, 2] += np.array([WIDTH, HEIGHT]) / 2 * (1 - 1 / zoom)
    view[:, :2] /= zoom
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    return walker(cv2.warpAffine(WIDE_GROUND, view, (WIDTH, HEIGHT), flags=flags), time)


def shake(time):
    jolt = np.random.default_rng(round(time * 1000)).uniform(-3, 3, 2)
    return filmed(time, *jolt * (time >= ONSET))


def knock(time):
    return filmed(time, *np.array([9, -5]) * (time >= ONSET))


def pan(time):
    return filmed(time, right=6 * since(time))


def zoom_in(time):
    return filmed(time, zoom=1 + 0.05 * since(time))


def zoom_out(time):
    return filmed(time, zoom=1 - 0.04 * since(time))


def cut(time):
    return walker(GROUND if time < ONSET else OTHER_GROUND, time)


def reconnect(time):
    if 1 < since(time) % 3 < 1.5:
        return np.full_like(GROUND, 128), np.zeros(GROUND.shape[:2], bool)
    return walker(GROUND, time)


def water(time):
    waves = np.sin(70 * DOWN + 9 * ACROSS - 5 * time) + np.sin(41 * DOWN - 23 * ACROSS + 3 * time)
    return walker(GROUND + (16 * waves * (DOWN > 0.3))[..., None], time)


def trees(time):
    leaves = np.where(OTHER_GROUND[..., 1:2] > 140, (30, 80, 25), (190, 205, 225))
    sway = 2.5 * np.sin(2.3 * time + 9 * ACROSS) * np.sin(0.7 * time + 5 * DOWN)
    x, y = ACROSS * (WIDTH - 1) + sway, DOWN * (HEIGHT - 1)
    crown = cv2.remap(
        leaves.astype(np.float32), x.astype(np.float32), y, 1, None, cv2.BORDER_REFLECT
    )
    return paint(np.where(DOWN[..., None] < 0.4, crown, GROUND), pacing(time), 85)


def _shadowed(time, light):
    shadow = np.ones(GROUND.shape[:2], np.float32)
    cv2.ellipse(shadow, (round(pacing(time)) + 20, 76), (24, 8), 0, 0, 360, light, -1)
    return paint(GROUND * cv2.blur(shadow, (2, 2))[..., None], pacing(time), 60)


def hard_shadow(time):
    return _shadowed(time, 0.35)


def soft_shadow(time):
    return _shadowed(time, 0.7)


def grey_video(time):
    picture, mask = walker(GROUND, time)
    return np.dstack([picture @ (0.3, 0.6, 0.1)] * 3), mask


def plain_subject(time):
    """As dark as a soft shadow, and of the ground's own hue."""
    mask = walker(GROUND, time)[1]
    return np.where(mask[..., None], (85, 92, 75), GROUND), mask


def sitter(time):
    """There from the first frame, and gone before the onset."""
    return paint(GROUND, min(30 + 150 * max(time - ONSET + 0.9, 0), 125), 60)


def parcel(time):
    """A plain box is taken off a patterned floor, whose pattern then looks like a subject."""
    ground = np.clip(128 + 2.5 * (OTHER_GROUND - 128), 0, 255)
    if time < ONSET - 0.9:
        ground[65:85, 71:99] = 100, 110, 90
    return walker(ground, time)


def crowd(time):
    """Two lanes, whose middles are hidden about three quarters of the time."""
    picture, hidden = GROUND, np.zeros(GROUND.shape[:2], bool)
    for index in range(10):
        x = (index * 53 + time * (31 + 3 * index)) % (WIDTH + 60) - 30
        colour = (40 + 18 * index, 40, 230 - 18 * index)
        picture, mask = paint(
            picture, x, 30 + 60 * (index % 2) + 3 * np.sin(3 * time + index), colour, (23, 30)
        )
        hidden |= mask
    return picture, hidden


def _falling(time, speed, streak, count):
    """The opacity of drops, each of which falls at its own pace."""
    rng, veil = np.random.default_rng(3), np.zeros((HEIGHT, WIDTH), np.float32)
    for x, y, pace in rng.uniform((0, 0, 0.7), (WIDTH, HEIGHT, 1.3), (count, 3)):
        laps, top = divmod(y + pace * speed * time, HEIGHT + streak)
        left = (x + 61 * laps + top / 7 + 2 * np.sin(3 * time + y)) % WIDTH
        ends = np.int32([(left, top - streak), (left + streak / 7, top)])
        cv2.polylines(veil, [ends], False, 0.5 * pace, 1 if streak > 5 else 2)
    return cv2.GaussianBlur(veil, (0, 0), 0.8)[..., None] * (time >= ONSET)


def _veiled(time, veil):
    picture, mask = walker(GROUND * 0.6, time)
    return picture + veil * (250 - picture), mask


def rain(time):
    return _veiled(time, _falling(time, 600, 18, 8))


def snow(time):
    return _veiled(time, _falling(time, 60, 2, 40))


def web(time):
    """Threads before the lens, which start to tremble."""
    sway = 0.03 * np.sin(7 * time) * np.sin(1.3 * time) * (time >= ONSET)
    threads = [ACROSS - 0.3 - 0.4 * DOWN + sway, DOWN - 0.2 - 0.3 * ACROSS - sway]
    return _veiled(
        time, sum(0.45 * np.exp(-((thread / 0.012) ** 2)) for thread in threads)[..., None]
    )


def headlights(time):
    picture, mask = walker(GROUND * 0.35, time)
    pool = np.exp(-(((ACROSS + 0.5 - 0.5 * since(time)) / 0.2) ** 2) - ((DOWN - 0.7) / 0.2) ** 2)
    return picture * (1 + 2.5 * pool)[..., None], mask


def caller(time):
    """Someone comes up to the lens and all but fills the view, while the exposure follows."""
    nearness = min(since(time) / 2, 1)
    axes = round(9 + 68 * nearness), round(16 + 100 * nearness)
    x = pacing(min(time, ONSET)) * (1 - nearness) + (80 + 3 * np.sin(3 * time)) * nearness
    picture, mask = paint(GROUND, x, 70, (45, 55, 100), axes)
    return picture * (1 + 0.6 * nearness), mask


def lorry(time):
    """Covers most of the view from one frame to the next."""
    picture, mask = walker(GROUND, time)
    side = (ACROSS < 0.65) & (1 < since(time) < 4)
    return np.where(side[..., None], OTHER_GROUND / 8 + (180, 170, 50), picture), mask | side


def swarm(time):
    starts, steps = np.random.default_rng(4).normal(0, [[[500]], [[12]]], (2, 70, 2))
    mask = np.zeros((HEIGHT, WIDTH), bool)
    for x, y in ((starts + steps * time) % (WIDTH, HEIGHT)).astype(int):
        mask[y : y + 4, x : x + 4] = True
    return np.where(mask[..., None], (30, 25, 20), GROUND), mask


def garbled(time):
    """Part of the picture is rubbish for two seconds, as after lost data. It ends at the onset."""
    picture, mask = walker(GROUND, time)
    if ONSET - 2 <= time < ONSET:
        picture[40:] = OTHER_GROUND[40::8, ::8].repeat(8, 0).repeat(8, 1)
    return picture, mask


ALL = [
    cloud, saturating_lamp, small_lamp, banding, infrared, darkness, shake, knock, pan, zoom_in,
    zoom_out, cut, reconnect, water, trees, hard_shadow, soft_shadow, grey_video,
    plain_subject, sitter, crowd, late_banding, grain, outage, rain, snow, web, headlights, caller,
    lorry, swarm, garbled, floodlight, switching_floodlight, parcel,
]  # fmt: skip
