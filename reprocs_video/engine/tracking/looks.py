"""What a subject looks like, by which two that have touched can be told apart again."""

from typing import NamedTuple

import cv2
import numpy as np

from reprocs_video.engine.grid import Plane
from reprocs_video.engine.stages.components import Component

MEMORY = 60.0  # seconds
MIN_VARIANCE = 0.03**2  # of a trait: no subject is measured better than this


class Looks(NamedTuple):
    """Traits are the logarithms of its area, its spread and its contrast."""

    usual: Plane = np.zeros(3)
    variance: Plane = np.zeros(3)
    seconds: float = 0.0
    """For which those were learned."""
    recent: Plane = np.zeros(3)
    clear_for: float = 0.0
    """Seconds since it last touched another. `recent` is the mean over those."""

    def after(self, component: Component, elapsed: float, doubt: float) -> "Looks":
        """It was seen alone. For `doubt` seconds after a contact, it may be someone else."""
        contrast = cv2.mean(np.abs(component.residual[0]), component.region.cells)[0]
        traits = np.log([component.area, component.spread, contrast + 1])
        clear_for = self.clear_for + elapsed
        recent = self.recent + (traits - self.recent) * elapsed / clear_for
        if clear_for < doubt:
            return self._replace(recent=recent, clear_for=clear_for)
        seconds = min(self.seconds, MEMORY) + elapsed
        usual = self.usual + (traits - self.usual) * elapsed / seconds
        variance = self.variance + ((traits - usual) ** 2 - self.variance) * elapsed / seconds
        return Looks(usual, variance, seconds, recent, clear_for)


def unlikeness(looks: list[Looks]) -> Plane:
    """(subjects now, subjects as usual): the log odds against each being the other.

    The traits go together, so their evidence is averaged and not summed.
    """
    apart = np.array([[look.recent] for look in looks]) - [look.usual for look in looks]
    return (apart**2 / (np.mean([look.variance for look in looks], 0) + MIN_VARIANCE)).mean(2) / 2
