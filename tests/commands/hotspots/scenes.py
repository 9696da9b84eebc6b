"""Small drawn clips. An actor paints on the frame at a time, and has a box (x, y, w, h)."""

import av
import cv2
import numpy as np

from reprocs_video.frame import Frame

WIDTH, HEIGHT, RATE = 192, 144, 10
CLOCK, SCREEN, LAMP = (4, 4, 66, 15), (140, 24, 30, 22), (100, 30, 7, 7)
ROAD = 0, 90, WIDTH, 40


def inside(picture, box):
    x, y, width, height = box
    return picture[y : y + height, max(x, 0) : max(x + width, 0)]


def texture(seed, width, height, low=60, high=170):
    coarse = np.random.default_rng(seed).integers(low, high, (height // 6, width // 6, 3), np.uint8)
    return cv2.resize(coarse, (width, height))


def clock(picture, time):
    inside(picture, CLOCK)[:] = 0
    text = f"09:{14 + int(time) // 60}:{int(time) % 60:02d}"
    cv2.putText(picture, text, (7, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (255,) * 3, 1, cv2.LINE_AA)


def screen(picture, time):
    inside(picture, SCREEN)[:] = texture(int(3 * time), *SCREEN[2:], 0, 255)


def lamp(picture, time):
    inside(picture, LAMP)[:] = (255, 230, 90) if time % 1 < 0.5 else (50, 40, 30)


def lane(box, spacing=45, alike=False):
    def draw(picture, time):
        road = inside(picture, box)
        road[:] = 100
        travelled = int(57 * time)
        for slot in range(-1, box[2] // spacing + 1):
            car = np.random.default_rng(0 if alike else 1000 + travelled // spacing - slot)
            x = slot * spacing + travelled % spacing
            inside(road, (x, 2, 20, box[3] - 4))[:] = car.integers(0, 255, 3)

    return draw


def person(arrives, leaves, plain=False):
    """Walks in, stands about shifting from foot to foot, and walks off."""
    look = np.full((42, 18, 3), 230, np.uint8) if plain else texture(5, 18, 42, 0, 255)

    def draw(picture, time):
        away = max(arrives - time, time - leaves, 0)
        x = round(60 + 40 * away + 2 * np.sin(2.3 * time) + np.sin(0.7 * time))
        if x + 18 <= WIDTH:
            inside(picture, (x, 36, 18, 42))[:] = look

    return draw


def parcel(picture, time):
    if 8 < time < 20:
        inside(picture, (30, 60, 12, 10))[:] = 240


def flickering_daylight(picture, time):
    picture[:] = picture * (0.8 + 0.2 * np.sin(5 * time))


def pictures(*actors, seconds=30):
    rng, background = np.random.default_rng(0), texture(0, WIDTH, HEIGHT)
    noise = rng.normal(scale=2, size=(2 * HEIGHT, WIDTH, 1)).astype(np.int16)
    for index in range(int(seconds * RATE)):
        picture = background.copy()
        for actor in actors:
            actor(picture, index / RATE)
        yield np.clip(picture + noise[rng.integers(HEIGHT) :][:HEIGHT], 0, 255).astype(np.uint8)


def frames(*actors, seconds=30):
    for index, picture in enumerate(pictures(*actors, seconds=seconds)):
        yield Frame.from_array(picture, index / RATE)


def save(path, *actors, seconds=30):
    """Encode with a keyframe each second, as cameras do."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", RATE, {"g": str(RATE), "preset": "ultrafast"})
        stream.width, stream.height = WIDTH, HEIGHT
        for picture in pictures(*actors, seconds=seconds):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
        container.mux(stream.encode())
    return path
