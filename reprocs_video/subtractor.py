"""The engine in the shape of OpenCV's background subtractors. It loads no PyAV."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from reprocs_video.engine.separator import Separator
from reprocs_video.frame import Bytes
from reprocs_video.settings import Settings


class BackgroundSubtractor:
    """Stands in for `cv2.createBackgroundSubtractorMOG2()`.

    MOG2's own arguments are accepted and have no effect. Shadows are always background.
    """

    def __init__(
        self,
        history: int | None = None,
        varThreshold: float | None = None,
        detectShadows: bool | None = None,
        *,
        settings: Settings | None = None,
    ) -> None:
        self._settings = settings or Settings()
        self._engine = Separator(self._settings)
        self._shape: tuple[int, ...] = ()

    def apply(self, image: Any, fgmask: Bytes | None = None, learningRate: float = -1) -> Bytes:
        """Return the mask of a BGR or grey `image`: 255 on the objects, and 0 elsewhere.

        A `learningRate` of 0 freezes the model, and 1 starts again from this image. With any other,
        the engine sets its own rates.
        """
        image = np.asarray(image)
        pixels = image[..., 2::-1] if image.ndim == 3 else image
        if learningRate >= 1 or image.shape != self._shape:
            self._engine, self._shape = Separator(self._settings), ()
        elif learningRate == 0 and self._engine.learning:  # what it has seen must do
            self._engine = Separator(self._settings, model=self._engine.model())
        freeze = self._settings.freeze or learningRate == 0
        if freeze != self._engine.settings.freeze:
            self._engine.settings = replace(self._settings, freeze=freeze)
        mask, self._shape = self._engine.step(pixels).mask_plane, image.shape
        if fgmask is None or np.shape(fgmask) != mask.shape:
            return mask
        fgmask[:] = mask
        return fgmask

    def getBackgroundImage(self) -> Bytes | None:
        """The empty scene, BGR or grey as the images were. None before the first."""
        if not self._shape:
            return None
        conversion = cv2.COLOR_RGB2BGR if self._shape[2:] in ((3,), (4,)) else cv2.COLOR_RGB2GRAY
        return np.asarray(cv2.cvtColor(self._engine.plate().rgb(), conversion), np.uint8)
