import cv2
import numpy as np
import pytest

from reprocs_video import Separator
from reprocs_video.engine.clock import Tick
from reprocs_video.engine.delay import Delay
from reprocs_video.engine.stages.detection import detect
from reprocs_video.engine.stages.recovery import Fit
from reprocs_video.engine.stages.support import Support
from reprocs_video.engine.tracking.follow import follow
from reprocs_video.engine.tracking.population import FixedCount, OpenScene
from reprocs_video.engine.tracking.track import Tracks
from reprocs_video.frame import Frame
from sample_clips.staging import Clip, paint, texture

RATE, SHAPE = 25, (120, 240)
GREY = np.full((3, *SHAPE), 128, np.uint8)
FIT = Fit(GREY, GREY, None, contrast=1)


def spot(x, y=50, side=4):
    """A square, by its corner."""
    cells = np.zeros(SHAPE, bool)
    cells[round(y) : round(y) + side, round(x) : round(x) + side] = True
    return cells


def fish(x, y, degrees=0):
    cells = np.zeros(SHAPE, np.uint8)
    return cv2.ellipse(cells, (round(x), round(y)), (12, 4), degrees, 0, 360, 1, -1) > 0


def history(*frames, count=None, arena=None, anchors=None):
    """There are no votes, so the tracker alone must tell subjects that touch apart."""
    arena = np.ones(SHAPE, bool) if arena is None else arena
    population = FixedCount(count, arena) if count else OpenScene(SHAPE)
    tracks, tick = Tracks(), Tick()
    for index, shapes in enumerate(frames):
        logits = np.where(sum(shapes, np.zeros(SHAPE)), 4, -4).astype(np.float32)
        tick = tick.after(1 / RATE)
        detections = detect(Support(logits, logits, None), FIT, anchors and anchors[index])
        tracks = follow(tracks, detections, tick, population)
        yield tracks


def identities(*frames, count=None):
    """For each frame, its subjects from left to right."""
    ordered = (sorted(t.seen, key=lambda t: t.place.real) for t in history(*frames, count=count))
    return [tuple(track.number for track in tracks if track.is_subject) for tracks in ordered]


def areas(tracks):
    return sorted(track.detection.area for track in tracks.seen if track.is_subject)


def confirmed_at(*frames):
    return next((index for index, numbers in enumerate(identities(*frames)) if numbers), None)


def delayed(*frames):
    """For each frame, the subjects that a file's results hold."""
    delay, picture, out = Delay(), np.zeros(SHAPE, np.uint8), []
    for index, tracks in enumerate(history(*frames)):
        out += delay.push(index, Frame.from_array(picture, index / RATE), tracks)
    return [set(subjects.values()) for _, subjects in [*out, *delay.flush()]]


def test_a_large_component_is_an_object_at_once():
    assert confirmed_at([spot(50, side=20)]) == 0


def test_a_small_one_is_an_object_once_it_has_gone_somewhere():
    assert 3 <= confirmed_at(*([spot(50 + 1.5 * i)] for i in range(20))) <= 8


def test_one_that_goes_several_lengths_in_a_frame_is_an_object_too():
    assert confirmed_at(*([spot(10 + 38 * i, side=11)] for i in range(6))) == 3


def test_a_small_still_one_is_an_object_once_it_has_lasted():
    assert confirmed_at(*[[spot(50, side=8)]] * 40) == pytest.approx(RATE, abs=2)


def test_a_speck_that_never_moves_is_a_subject_only_where_one_is_expected():
    frames = [[spot(50)]] * 60

    assert confirmed_at(*frames) is None
    assert identities(*frames, count=1)[-1] == (1,)


def test_what_flutters_briefly_is_rejected():
    frames = [[spot(50 + 3 * (i % 2))] for i in range(15)] + [[]] * 10

    assert confirmed_at(*frames) is None


def test_an_object_that_breaks_for_a_moment_stays_one():
    whole = [spot(50, side=20)]
    broken = [whole[0] & ~spot(58, 40, 40) | whole[0] & spot(62, 40, 40)]

    assert set(identities(*[whole] * 5, *[broken] * 10, *[whole] * 5)) == {(1,)}


def test_two_that_came_together_get_an_identity_each_once_they_part():
    frames = [[spot(80 - max(i - 5, 0), side=14), spot(94, side=14)] for i in range(30)]

    found = identities(*frames)

    assert len(found[0]) == 1 and len(set(found[-1])) == 2


def test_one_that_has_just_appeared_keeps_its_identity_past_an_oncoming_one():
    frames = [
        [spot(190 - 2 * i, 30, 30), *[spot(56 + 2 * i, 60, 30)] * (i >= 22)] for i in range(55)
    ]

    found = identities(*frames)

    assert set(found[22:]) == {(2, 1), (1, 2)} and found[-1] == (1, 2)


def test_a_queue_keeps_its_numbers_for_longer_than_it_took_to_form():
    def car(place, frame):
        arriving = min(2 * frame - 30 * place + 70, 150 - 16 * place)
        return spot(arriving + max(2 * (frame - 250 - 8 * place), 0), side=16)

    found = identities(*([car(place, frame) for place in range(3)] for frame in range(285)))

    assert len(found[10]) == 3 and set(found[10:]) == {found[10]}


def test_one_who_vanishes_into_a_larger_subject_does_not_ride_along():
    def frame(index):
        driver = spot(min(40 + index, 105), 55, 8)
        return [spot(100 + max(index - 200, 0), 45, 30), *[driver] * (index < 200)]

    found = identities(*map(frame, range(240)))

    assert len(found[40]) == 2 and found[-1] == found[40][1:]


def test_a_subject_that_is_suddenly_half_hidden_is_no_new_one():
    frames = [[spot(20 + i, side=40 if i < 20 else 16)] for i in range(40)]

    assert set(identities(*frames)) == {(1,)}


def test_a_body_takes_the_number_of_the_headlamp_that_came_first():
    frames = [[spot(40 + 3 * i, side=7), *[spot(10 + 3 * i, 40, 30)] * (i > 12)] for i in range(50)]

    assert set(identities(*frames)) == {(), (1,)}


def test_neighbours_stay_apart():
    frames = [[fish(30 + 2 * i, 50), fish(31 + 2 * i, 61)] for i in range(50)]

    assert len(set(identities(*frames)[5:])) == 1 and len(identities(*frames)[-1]) == 2


@pytest.mark.parametrize("limit", [None, 2])
@pytest.mark.parametrize("slope", [0.1, 0.5, 1])
def test_subjects_that_cross_keep_their_identities(limit, slope):
    turn = np.degrees(np.arctan(slope))
    frames = [
        [fish(120 + 2 * i, 60 + slope * i, turn / 2), fish(120 - 2 * i, 60 + slope * i, -turn / 2)]
        for i in range(-40, 40)
    ]

    found = identities(*frames, count=limit)

    assert found[-1] == found[10][::-1] and len(found[-1]) == 2


@pytest.mark.parametrize("width", [6, 40, 70])
def test_a_subject_keeps_its_identity_behind_a_pillar(width):
    pillar = np.zeros(SHAPE, bool)
    pillar[:, 90 : 90 + width] = True
    frames = [[spot(20 + 1.5 * i, side=16) & ~pillar] for i in range(120)]

    assert set(identities(*frames)) - {()} == {(1,)}


def test_a_giant_that_passes_over_a_subject_does_not_take_its_identity():
    small = [spot(100, side=8)]
    frames = [small] * 40 + [[spot(60 + i, 10, 100)] for i in range(30)] + [small] * 30

    found = identities(*frames)

    assert found[39] == found[-1] != found[50]


@pytest.mark.parametrize("pause", [10, 30])
def test_one_who_comes_in_where_another_left_is_someone_else(pause):
    leaving = [[spot(180 + 2 * i, side=16)] for i in range(30)]

    found = identities(*leaving, *[[]] * pause, *leaving[::-1])

    assert found[0] != found[-1] != ()


def test_with_a_limit_subjects_that_touch_for_long_are_split():
    frames = [[fish(60 + min(i, 18), 50), fish(100, 52)] for i in range(150)]

    assert set(identities(*frames, count=2)[30:]) in ({(1, 2)}, {(2, 1)})


def test_with_a_limit_subjects_that_turn_back_as_they_cross_are_told_apart_by_their_looks():
    def pair(apart):
        return [spot(120 - apart, 54, 12), spot(118 + apart, 52, 16)]

    frames = [pair(40)] * 50 + [pair(abs(i)) for i in range(-40, 41, 2)] + [pair(40)] * 10

    found = identities(*frames, count=2)

    assert found[-1] == found[40] and len(found[40]) == 2


def test_with_a_limit_a_subject_that_leaps_keeps_its_number_and_its_leg_does_not():
    frames = [[spot(20, side=20), spot(60, side=20)]] * 10
    frames += [[spot(20, side=20), spot(70, 60, 3), spot(180, side=24)]] * 10

    *_, last = history(*frames, count=2)

    assert areas(last) == [400, 576]


def test_with_a_limit_a_lost_subject_gets_its_number_back_anywhere():
    frames = [[spot(20, side=16)]] * 10 + [[]] * 200 + [[spot(200, 90, 16)]] * 10

    assert set(identities(*frames, count=1)) == {(1,), ()}


def test_with_a_limit_a_subject_takes_the_number_from_a_speck():
    frames = [[spot(20)] + [spot(30 + i, side=16)] * (i > 40) for i in range(60)]

    *_, last = history(*frames, count=1)

    assert areas(last) == [256]


def test_with_a_limit_what_is_off_the_stage_takes_no_number():
    frames = [[spot(20, side=30), spot(150, side=16)]] * 3

    *_, last = history(*frames, count=1, arena=spot(120, 0, 120))

    assert areas(last) == [256]


def test_with_a_limit_the_arm_that_puts_a_subject_down_is_not_the_subject():
    def arm(length):
        return spot(0, 40, length) & spot(0, 0, 240) & ~spot(0, 60, 240)

    frames = [[arm(10 + 3 * i)] for i in range(25)]
    frames += [[arm(max(82 - 3 * i, 0)), spot(84, 44, 14)] for i in range(50)]

    numbered = {area for tracks in history(*frames, count=1) for area in areas(tracks)}

    assert numbered == {14 * 14}


def test_a_file_drops_what_was_there_for_a_moment_and_went_nowhere():
    assert not any(delayed(*[[spot(50, side=20)]] * 4, *[[]] * 10))


def test_a_file_keeps_what_was_there_for_a_moment_and_went_far():
    assert (
        delayed(*([spot(10 + 15 * i, side=20)] for i in range(8)), [], [])
        == [{1}] * 8 + [set()] * 2
    )


def test_one_slight_stir_of_a_resting_object_is_no_motion():
    def moving(*stirs):
        anchors = [np.float32(100) * spot(50, side=4 * stir) for stir in stirs]
        frames = [[spot(50, side=20)]] * len(stirs)
        return any(tracks.seen[0].moving for tracks in history(*frames, anchors=anchors))

    assert not moving(0, 0, 1, 0, 0)
    assert moving(0, 0, 1, 1, 0)


def test_a_file_masks_a_doubtful_object_from_its_first_frame_and_a_camera_once_it_is_sure():
    def draw(time):
        return paint(texture(), 40 + 12 * time if time >= 6 else -50, 60, (190, 170, 150), (2, 2))

    clip = Clip(draw, 8)
    waiting, prompt = clip.run(), map(Separator().step, clip)

    first_waiting, first_prompt = (next(r.index for r in rs if r.blobs) for rs in (waiting, prompt))

    assert first_waiting == 60
    assert 60 < first_prompt <= 70


def test_a_hidden_speck_is_not_taken_for_a_scrap_that_votes_for_a_giant_box():
    *_, tracks = history(*([spot(20 + i)] for i in range(40)))
    (speck,) = tracks.seen
    scrap = speck.detection._replace(place=120 + 60j, size=220 + 110j)

    later = follow(tracks, [scrap], Tick(41 / RATE, 1 / RATE), OpenScene(SHAPE))

    assert [(track.number, track.place) for track in later.unseen] == [(1, speck.place)]
