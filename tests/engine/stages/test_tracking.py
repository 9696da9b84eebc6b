import numpy as np
import pytest

from reprocs_video import Separator
from reprocs_video.engine.clock import Tick
from reprocs_video.engine.stages.components import MARGIN, Component, Region
from reprocs_video.engine.stages.tracking import Tracks, follow
from sample_clips.staging import Clip, paint, texture

RATE = 25


def spot(x, y=50, side=4, peak=4.0, changed=None):
    x, y, area = round(x), round(y), side * side
    box = np.s_[y - MARGIN : y + side + MARGIN, x - MARGIN : x + side + MARGIN]
    changed = area if changed is None else changed
    return Component(Region(box, None), area, complex(x, y), peak, peak * area, changed, None)


def history(*frames):
    tracks, tick = Tracks(), Tick()
    for components in frames:
        tick = tick.after(1 / RATE)
        tracks = follow(tracks, components, tick)
        yield tracks


def confirmed_at(*frames):
    found = (
        i for i, tracks in enumerate(history(*frames)) if any(t.confirmed for t in tracks.seen)
    )
    return next(found, None)


def test_a_large_component_is_an_object_at_once():
    assert confirmed_at([spot(50, side=20)]) == 0


def test_a_small_one_is_an_object_once_it_has_gone_somewhere():
    assert 3 <= confirmed_at(*([spot(50 + 1.5 * i)] for i in range(20))) <= 8


def test_a_small_still_one_is_an_object_once_it_has_lasted():
    assert confirmed_at(*[[spot(50)]] * 40) == pytest.approx(RATE, abs=2)


def test_what_flutters_briefly_is_rejected():
    frames = [[spot(50 + 3 * (i % 2))] for i in range(15)] + [[]] * 10

    assert confirmed_at(*frames) is None
    assert sum(len(tracks.rejected) for tracks in history(*frames)) == 1


def test_a_piece_that_comes_off_an_object_is_an_object():
    *_, last = history([spot(50, side=20)], [spot(50, side=15), spot(66, 60)])

    assert [track.confirmed for track in last.seen] == [True, True]


def test_tracks_keep_their_numbers_as_they_pass_and_through_a_brief_hiding():
    frames = [[spot(20 + 3 * i), spot(110 - 3 * i, 55)] for i in range(30)]
    frames[20:24] = [[]] * 4

    numbers = {tuple(t.number for t in tracks.seen) for tracks in history(*frames)}

    assert numbers == {(0, 1), ()}


def test_one_slight_stir_of_a_resting_object_is_no_motion():
    def moving(*changes):
        frames = ([spot(50, side=20, changed=changed)] for changed in changes)
        return any(tracks.seen[0].moving for tracks in history(*frames))

    assert not moving(0, 0, 20, 0, 0)
    assert moving(0, 0, 20, 20, 0)


def test_a_file_masks_a_doubtful_object_from_its_first_frame_and_a_camera_once_it_is_sure():
    def draw(time):
        return paint(texture(), 40 + 12 * time if time >= 6 else -50, 60, (190, 170, 150), (2, 2))

    clip = Clip(draw, 8)
    waiting, prompt = clip.run(), map(Separator().step, clip)

    first_waiting, first_prompt = (next(r.index for r in rs if r.blobs) for rs in (waiting, prompt))

    assert first_waiting == 60
    assert 60 < first_prompt <= 70
