"""Staged blobs on paths whose length, stays and crossings are known."""

import numpy as np

from reprocs_video.analysis.stillness import StillnessRule
from reprocs_video.analysis.tracks import TrackAnalysis
from reprocs_video.analysis.zones import Shape, Zones
from reprocs_video.results.outputs import OutputOptions
from reprocs_video.separation import Blob

SIZE = (640, 480)
STILLNESS = StillnessRule(OutputOptions.still_speed, OutputOptions.min_bout)


def blob(place, track=1, side=20, moving=True):
    x, y = place.real, place.imag
    return Blob(int(x - side / 2), int(y - side / 2), side, side, x, y, side**2, moving, track)


def route(*stops):
    """A path through (time, place) stops, at an even pace between them."""
    times, places = zip(*stops, strict=True)
    return lambda time: complex(np.interp(time, times, np.array(places, complex)))


def walking(path, jitter=0.0, **facts):
    """A script for one subject, which is absent while `path` gives None."""
    rng = np.random.default_rng(5)

    def script(time):
        place = path(time)
        return [] if place is None else [blob(place + complex(*rng.normal(0, jitter, 2)), **facts)]

    return script


def analysis_of(*shapes, rate=25, objects=None, stillness=STILLNESS):
    zones = Zones(SIZE, tuple(Shape(label, kind, tuple(points)) for label, kind, points in shapes))
    return TrackAnalysis(zones, rate, objects, stillness)


def follow(script, seconds, *shapes, rate=25, **options):
    """All that is found in `script(time) -> blobs`."""
    analysis, times = analysis_of(*shapes, rate=rate, **options), range(round(seconds * rate))
    found = [f for index in times for f in analysis.update(index / rate, script(index / rate))]
    return found + analysis.finish()


def only(kind, findings):
    return [finding for finding in findings if isinstance(finding, kind)]
