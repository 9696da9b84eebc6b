"""Small staged clips whose truth is known, and ways to read results back."""

import csv
import json
from dataclasses import dataclass
from fractions import Fraction

import av
import cv2
import numpy as np

from reprocs_video.frame import BLACK, NEUTRAL, Frame
from reprocs_video.separation import Blob, Figures, Separation

SIZE = (160, 120)
SIDE = 20
COLOUR = (235, 60, 40)
TONE_RATE = 16_000


def scenery(size=SIZE):
    coarse = np.random.default_rng(1).integers(50, 150, (12, 16, 3), np.uint8)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


def pacing(time, y=50):
    """The corner of a box that goes to and fro at 50 pixels a second."""
    return 10 + round(abs((time * 50 + 110) % 220 - 110)), y


def draw(corners, size=SIZE):
    """Return the picture and true mask for boxes at `corners`."""
    mask = np.zeros(size[::-1], bool)
    for x, y in corners:
        mask[y : y + SIDE, x : x + SIDE] = True
    return np.where(mask[..., None], np.uint8(COLOUR), scenery(size)), mask


def visits(*spans):
    """A script: the box paces during each (start, end), and is otherwise absent."""
    return lambda time: [pacing(time)] if any(a <= time < b for a, b in spans) else []


TWO_VISITS = visits((1, 3), (6.5, 8.5))


def write_zones(path, *shapes, size=SIZE):
    """Each shape is its label, its kind and its points."""
    entries = [dict(zip(("label", "shape_type", "points"), s, strict=True)) for s in shapes]
    path.write_text(json.dumps({"imageWidth": size[0], "imageHeight": size[1], "shapes": entries}))
    return path


def write_clip(
    path,
    script,
    seconds,
    rate=10,
    size=SIZE,
    sound=None,
    beep=(0, 0),
    tags=None,
    scene=None,
    seed=2,
):
    """Film `script(time) -> corners`. `sound` names a codec; it is silent but for `beep`.

    `scene` may change each picture, as another light or camera would. `seed` is that of the noise.
    """
    rng = np.random.default_rng(seed)
    with av.open(f"file:{path}", "w") as container:
        container.metadata.update(tags or {})
        # With its macroblock tree, x264 writes other bytes from run to run on some processors.
        options = {"crf": "14", "preset": "veryfast", "g": "20", "mbtree": "0"}
        video = container.add_stream("libx264", rate, options)
        video.width, video.height = size
        if sound:
            _add_sound(container, sound, seconds, beep)
        for index in range(round(seconds * rate)):
            pixels = draw(script(index / rate), size)[0]
            pixels = (scene(pixels) if scene else pixels) + rng.integers(0, 3, (*size[::-1], 1))
            picture = av.VideoFrame.from_ndarray(pixels.astype(np.uint8), "rgb24")
            container.mux(video.encode(picture))
        container.mux(video.encode())
    return path


def _add_sound(container, codec, seconds, beep):
    audio = container.add_stream(codec, TONE_RATE, layout="mono")
    times = np.arange(round(seconds * TONE_RATE)) / TONE_RATE
    tone = np.sin(times * 2 * np.pi * 440) * ((beep[0] <= times) & (times < beep[1])) * 16_000
    for start in range(0, len(tone), 800):
        part = tone[None, start : start + 800].astype(np.int16)
        samples = av.AudioFrame.from_ndarray(part, "s16", "mono")
        samples.sample_rate, samples.pts = TONE_RATE, start
        samples.time_base = Fraction(1, TONE_RATE)
        container.mux(audio.encode(samples))
    container.mux(audio.encode())


@dataclass
class TrueLayers:
    frame: Frame
    truth: np.ndarray

    def mask(self):
        return self.truth * np.uint8(255)

    def background(self, _mask):
        return Frame.from_array(scenery(self.frame.size))

    def foreground(self, mask):
        u, v = (np.where(mask[::2, ::2], p, np.uint8(NEUTRAL)) for p in self.frame.planes[1:])
        return Frame(np.where(mask, self.frame.y, np.uint8(BLACK)), u, v)


def true_separation(index, time, corners, size=SIZE):
    """What a perfect engine would say, so that the writers are tested alone."""
    pixels, mask = draw(corners, size)
    frame = Frame.from_array(pixels, time)
    blobs = tuple(
        Blob(x, y, SIDE, SIDE, x + 9.5, y + 9.5, SIDE**2, True, 1 + i)
        for i, (x, y) in enumerate(corners)
    )
    return Separation(index, frame, blobs, Figures(1.5, 2, 3, 0.25, 0), TrueLayers(frame, mask))


def read_video(path, pixel_format="rgb24"):
    """Return the times and pictures of a video."""
    with av.open(f"file:{path}") as container:
        frames = list(container.decode(video=0))
    return [f.time for f in frames], [f.to_ndarray(format=pixel_format) for f in frames]


def read_masks(folder):
    return np.array(read_video(folder / "mask.mkv", "gray")[1]) > 0


def beep_span(path):
    """When the sound of `path` is loud, as (start, end); None if it has no sound."""
    with av.open(f"file:{path}") as container:
        if not container.streams.audio:
            return None
        loud = [f.time for f in container.decode(audio=0) if np.abs(f.to_ndarray()).max() > 0.2]
    return loud[0], loud[-1]


def read_table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def read_summary(folder):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads((folder / "summary.json").read_text(), parse_constant=refuse)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def psnr(one, other):
    return 10 * np.log10(255**2 / np.mean((np.float64(one) - np.float64(other)) ** 2))


def f_measure(found, truth):
    return 2 * np.sum(found & truth) / (np.sum(found) + np.sum(truth))
