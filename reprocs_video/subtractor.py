"""The engine in the shape of OpenCV's background subtractors. It loads no PyAV."""

from dataclasses import replace
from typing import Any, cast

import cv2
import numpy as np

from reprocs_video.engine.separator import Separator
from reprocs_video.settings import Settings


class BackgroundSubtractor:
    """Stands in for `cv2.createBackgroundSubtractorMOG2()`.

    MOG2's arguments and setters change only what its getters return. Shadows are background.
    """

    def __init__(
        self,
        history: int = 500,
        varThreshold: float = 16,
        detectShadows: bool = True,
        *,
        settings: Settings | None = None,
    ) -> None:
        self._mog2 = cv2.createBackgroundSubtractorMOG2(history, varThreshold, detectShadows)
        self._settings = settings or Settings()
        self._engine = Separator(self._settings)
        self._shape: tuple[int, ...] = ()

    def __getattr__(self, name: str) -> Any:
        """A real MOG2, which is never given an image, provides the getters and setters."""
        if not name.startswith(("get", "set")):
            raise AttributeError(f"BackgroundSubtractor has no attribute {name!r}")
        return getattr(self._mog2, name)

    def apply(self, image: Any, fgmask: Any = None, learningRate: float | None = None) -> Any:
        """Return the mask of a BGR or grey `image`: 255 on the objects, and 0 elsewhere.

        A `learningRate` of 0 freezes the model, and 1 starts again from this image. With any other,
        the engine sets its own rates. A `cv2.UMat` gets its mask as one.
        """
        if isinstance(image, cv2.UMat):
            mask = self.apply(image.get(), None, learningRate)
            return _copy_into(fgmask, cv2.UMat(mask))
        image = np.asarray(image)
        pixels = image[..., 2::-1] if image.ndim == 3 else image
        if (learningRate or 0) >= 1 or image.shape != self._shape:
            self._engine, self._shape = Separator(self._settings), ()
        elif learningRate == 0 and self._engine.learning:  # freeze what it has learned so far
            self._engine = Separator(self._settings, model=self._engine.model())
        freeze = self._settings.freeze or learningRate == 0
        if freeze != self._engine.settings.freeze:
            self._engine.settings = replace(self._settings, freeze=freeze)
        mask, self._shape = self._engine.step(pixels).mask_plane, image.shape
        return _copy_into(fgmask, mask)

    def getBackgroundImage(self, backgroundImage: Any = None) -> Any:
        """The empty scene, BGR or grey as the images were. None before the first."""
        if not self._shape:
            return None
        conversion = cv2.COLOR_RGB2BGR if self._shape[2:] in ((3,), (4,)) else cv2.COLOR_RGB2GRAY
        return cv2.cvtColor(self._engine.plate().rgb(), conversion, backgroundImage)


def _copy_into(target: Any, mask: Any) -> Any:
    """Fill `target` if it has the right size and type, as OpenCV's own functions do."""
    return cv2.copyTo(mask, mask=cast(Any, None), dst=target)
