"""What a gap in the footage does to movement and events."""

from dataclasses import replace

import pytest

from reprocs_video.analysis.analyser import Analyser
from reprocs_video.analysis.events import Event, EventTracker
from reprocs_video.frame import Gap
from tests import staging
from tests.analysis.paths import analysis_of, only


def events(start, end, gap, has_model=False):
    """The events of an object that moves from `start` to `end`, with `gap` at 2 s."""
    analyser = Analyser(EventTracker(0, 2, 10), analysis_of(rate=10), lambda _: None, has_model)
    found = []
    for index in range(50):
        corners = [(10, 10)] * (start <= index / 10 < end)
        separation = staging.true_separation(index, index / 10, corners)
        if index == 20:
            separation = replace(separation, frame=replace(separation.frame, gap=gap))
        found += analyser.update(separation).findings
    return [(round(e.start, 1), round(e.end, 1)) for e in only(Event, found + analyser.finish())]


def test_an_event_goes_on_across_a_seam():
    assert events(1, 4, Gap.SEAM) == [(1, 4)]


@pytest.mark.parametrize("gap", [Gap.MISSING, Gap.CHANGED_SCENE, Gap.OTHER_VIEW])
def test_missing_footage_ends_an_event(gap):
    assert events(1, 4, gap) == [(1, 2), (2, 4)]


@pytest.mark.parametrize(("gap", "end"), [(Gap.SEAM, 2.3), (Gap.MISSING, 2.9)])
def test_a_jolt_at_a_gap_is_no_event(gap, end):
    assert events(2, end, Gap.NONE) == [(2, end)]
    assert events(2, end, gap) == []


def test_a_scene_that_was_learned_again_needs_no_time_to_settle():
    assert events(2, 4, Gap.CHANGED_SCENE) == [(2, 4)]
    assert events(2, 4, Gap.CHANGED_SCENE, has_model=True) == [(3, 4)]
