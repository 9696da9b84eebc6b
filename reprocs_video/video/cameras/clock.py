"""When, by our own clock, a camera's footage was taken."""

import math

_LATE_SECONDS = 0.5  # frames that stay this late for this long are not delayed, but mistimed
_CATCHING_UP = 0.2  # seconds of lateness made up in a second


class Origin:
    """Estimates the moment of the footage's time 0, by `time.monotonic`.

    Frames are only ever delayed, so the promptest tells the truth and a burst does not mislead.
    But a camera's clock may run slow, or stop with the camera, and then the origin must follow.
    """

    def __init__(self) -> None:
        self._origin = math.inf
        self._late_since: tuple[float, float] | None = None

    def update(self, time: float, arrived: float) -> float:
        implied = arrived - time
        self._origin = min(self._origin, implied)
        if implied - self._origin < _LATE_SECONDS:
            self._late_since = None
        elif self._late_since is None:
            self._late_since = arrived, implied
        elif (waited := arrived - self._late_since[0]) >= _LATE_SECONDS:
            if self._late_since[1] - implied < _CATCHING_UP * waited:
                self._origin = implied
            self._late_since = arrived, implied
        return self._origin
