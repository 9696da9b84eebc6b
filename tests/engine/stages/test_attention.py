import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from reprocs_video.engine.clock import Tick
from reprocs_video.engine.stages.attention import (
    boxes_around,
    busy_tiles,
    clutter_after,
    tile_peaks,
)
from reprocs_video.engine.stages.recovery import Fit
from sample_clips.staging import Clip, paint, texture

BETWEEN_LOOKS, AT_A_LOOK = Tick(0.08, 0.04), Tick(0.64, 0.04)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 89), st.integers(0, 149)), max_size=12))
def test_boxes_hold_each_candidate_with_context_and_never_overlap(points):
    candidates, boxed = np.zeros((2, 90, 150), int)
    for point in points:
        candidates[point] = 1

    for box in boxes_around(tile_peaks(candidates) > 0):
        boxed[box] += 1

    assert boxed.max() == bool(points)
    for y, x in points:
        assert boxed[max(y - 8, 0) : y + 9, max(x - 8, 0) : x + 9].all()


def test_in_clutter_a_faint_candidate_waits_and_a_bold_one_does_not():
    nothing, faint, bold = np.full((3, 64, 64), -4, np.float32)
    faint[20, 20], bold[20, 20] = 1, 6
    clutter = clutter_after(None, busy_tiles(faint), nothing, 0.04)

    assert not busy_tiles(faint, clutter, BETWEEN_LOOKS).any()
    assert busy_tiles(faint, clutter, AT_A_LOOK).any()
    assert busy_tiles(bold, clutter, BETWEEN_LOOKS).any()


def test_quiet_frames_are_not_solved_and_a_newcomer_loses_no_frame():
    ground = texture()
    clip = Clip(lambda time: paint(ground, 80 if time > 3.06 else -50, 60), 3.4, rate=25)

    results = list(clip.run())

    assert sum(result.figures.solver_iterations > 0 for result in results[:75]) < 25
    assert [result.index for result in results if result.blobs] == list(range(77, 85))


def test_a_tile_at_the_edge_has_the_peak_of_the_cells_that_it_holds():
    plane = np.random.default_rng(0).normal(size=(21, 35)).astype(np.float32)
    padded = np.pad(plane, ((0, 3), (0, 5)), "edge")

    np.testing.assert_array_equal(tile_peaks(plane), padded.reshape(3, 8, 5, 8).max((1, 3)))


def test_a_fit_is_reused_while_a_subject_moves_but_not_once_the_light_changes():
    ground = texture()

    def draw(time):
        return paint(ground * (0.9 if time > 2.1 else 1), 40 + 20 * time, 60)

    solved = [result.figures.solver_iterations > 0 for result in Clip(draw, 3, rate=25).run()]

    assert sum(solved[:52]) < 20
    assert solved[53]


def test_a_fit_is_not_reused_while_a_subject_hides_all_of_the_scene():
    picture, hidden = np.zeros((3, 40, 40), np.uint8), np.ones((40, 40), np.uint8)
    fit = Fit(picture, picture, None, contrast=1)

    assert fit.reused_for(picture, 0 * hidden).background is picture
    assert fit.reused_for(picture, hidden) is None
