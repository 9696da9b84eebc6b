import cv2
import numpy as np
import pytest

from reprocs_video.commands.hotspots.run import ignore_picture
from reprocs_video.commands.hotspots.samples import COUNT, take_samples
from reprocs_video.commands.hotspots.search import find_hotspots
from reprocs_video.frame import Frame
from tests.commands.hotspots import scenes
from tests.commands.hotspots.scenes import CLOCK, LAMP, ROAD, SCREEN, inside


def search(frames):
    samples = take_samples(frames)
    hotspots = find_hotspots(samples)
    return hotspots, ignore_picture(hotspots, samples.example.size) > 0


def test_a_clock_a_screen_and_a_lamp_are_marked_and_nothing_else():
    others = scenes.lane(ROAD), scenes.person(3, 27)
    hotspots, marked = search(scenes.frames(*others, scenes.clock, scenes.screen, scenes.lamp))
    assert [hotspot.kind for hotspot in hotspots] == ["digits", "screen", "light"]
    for x, y, width, height in CLOCK, SCREEN, LAMP:
        assert inside(marked, (x, y, width, height)).mean() > 0.95
        inside(marked, (x - 4, y - 4, width + 8, height + 8))[:] = False
    assert not marked.any()


@pytest.mark.parametrize(
    "actors",
    [
        pytest.param([], id="still scene"),
        pytest.param([scenes.lane(ROAD, 26)], id="crowded lane"),
        pytest.param([scenes.lane(ROAD, alike=True)], id="identical cars"),
        pytest.param([scenes.lane((60, 90, 70, 14))], id="lane between two walls"),
        pytest.param([scenes.lane((60, 90, 70, 14), 26)], id="crowded lane between two walls"),
        pytest.param(
            [scenes.lane((60, 90, 70, 14), alike=True)], id="identical cars between walls"
        ),
        pytest.param([scenes.person(5, 25)], id="lingering person"),
        pytest.param([scenes.person(0, 30)], id="person who never leaves"),
        pytest.param([scenes.person(0, 30, plain=True)], id="person in plain clothes"),
        pytest.param([scenes.parcel], id="parcel"),
        pytest.param([scenes.flickering_daylight], id="flickering daylight"),
    ],
)
def test_what_is_not_a_fixture_is_not_marked(actors):
    assert search(scenes.frames(*actors))[0] == []


def test_a_lamp_over_a_lane_is_marked_without_the_lane():
    _, marked = search(scenes.frames(scenes.lane((0, 22, scenes.WIDTH, 24), 150), scenes.lamp))
    assert inside(marked, LAMP).all()
    assert marked.sum() <= 13 * 13


def test_a_change_of_colour_alone_is_seen():
    def signal(picture, time):
        inside(picture, LAMP)[:] = (255, 0, 0) if time % 2 < 1 else (0, 130, 0)  # equal in luma

    assert inside(search(scenes.frames(signal))[1], LAMP).all()


def test_a_lamp_is_found_in_a_clip_of_a_few_seconds():
    assert inside(search(scenes.frames(scenes.lamp, seconds=4))[1], LAMP).all()


def test_the_course_follows_the_lamp():
    samples = take_samples(scenes.frames(scenes.lamp))
    (hotspot,) = find_hotspots(samples)
    assert np.corrcoef(hotspot.course, samples.times % 1 < 0.5)[0, 1] > 0.99


def test_marks_are_in_pixels_of_a_large_input():
    size = 4 * scenes.WIDTH + 1, 4 * scenes.HEIGHT + 1
    large = (cv2.resize(picture, size) for picture in scenes.pictures(scenes.lamp, seconds=10))
    _, marked = search(Frame.from_array(picture, index / 10) for index, picture in enumerate(large))
    assert marked.shape == size[::-1]
    assert inside(marked, np.multiply(LAMP, 4)).all()
    assert marked.sum() < 46 * 46


def test_samples_are_bounded_in_order_and_from_all_over():
    frames = (Frame.from_array(np.full((2, 2), i // 8, np.uint8), i) for i in range(2000))
    samples = take_samples(frames)
    assert len(samples.times) == COUNT
    assert (np.diff(samples.times) > 0).all()
    assert np.histogram(samples.times, 4, (0, 2000))[0].min() > 60
    assert np.corrcoef(samples.times, samples.pictures[:, 0, 0, 0])[0, 1] > 0.999


def test_a_clock_is_found_within_ten_ticks():
    assert inside(search(scenes.frames(scenes.clock, seconds=10))[1], CLOCK).all()


@pytest.mark.parametrize(
    ("side", "speed", "frames"), [(10, 2, 30), (10, 2, 60), (16, 3, 30), (16, 5, 40), (20, 1, 30)]
)
def test_a_plain_square_that_crosses_a_short_clip_once_is_no_light(frames, side, speed):
    def square(picture, time):
        inside(picture, (4 + round(speed * time * scenes.RATE), 60, side, side))[:] = 240

    assert search(scenes.frames(square, seconds=frames / scenes.RATE))[0] == []


def test_a_slow_lamp_is_still_found():
    def slow(picture, time):
        scenes.lamp(picture, time / 6)

    assert inside(search(scenes.frames(slow))[1], LAMP).all()
