"""Films a drawn picture: lens, sensor and codec."""

from dataclasses import dataclass

import cv2
import numpy as np

from reprocs_video.engine.grid import as_bytes
from reprocs_video.frame import BLACK, NEUTRAL, WHITE
from training.fields import SIDE, Planes, Random, between, blurred, chance, field

_TO_YUV = np.float32([[0.299, 0.587, 0.114], [-0.169, -0.331, 0.5], [0.5, -0.419, -0.081]])


@dataclass(frozen=True)
class Camera:
    softness: float
    sharpening: float
    contrast: float
    haze: float
    black_level: float
    saturation: float
    colour_bleed: float
    grain: float
    grain_size: float
    colour_grain: float
    quality: int

    @classmethod
    def any(cls, random: Random) -> "Camera":
        contrast = between(random, 0.12, 1) if chance(random, 0.35) else 1.0
        grain = between(random, 0.3, 4) if chance(random, 0.92) else between(random, 4, 14)
        if chance(random, 0.07):  # an animation, a screen, or a camera that smooths all grain away
            return cls(
                0, 0, 1, 0, 0, 1, between(random, 0.5, 1.5), between(random, 0.01, 0.3), 1, 0.1, 100
            )
        return cls(
            softness=random.uniform(0, 1.0) if chance(random, 0.85) else random.uniform(1, 2),
            sharpening=random.uniform(0, 1.2) * chance(random, 0.35),
            contrast=contrast,
            haze=random.uniform(0, 200) * (1 - contrast) * chance(random, 0.7),
            black_level=random.uniform(0, 22) * chance(random, 0.3),
            saturation=random.uniform(0.4, 1.1) * chance(random, 0.78),
            colour_bleed=between(random, 0.5, 2.6),
            grain=grain * contrast**0.6,
            grain_size=float(random.choice([1, 1, 1.5, 2.5])),
            colour_grain=between(random, 0.1, 1.2),
            quality=int(random.uniform(100 - 70 * contrast, 100)) if chance(random, 0.6) else 100,
        )

    def expose(self, picture: Planes) -> Planes:
        """Limited-range YUV, as floats and without noise."""
        rgb = np.clip(picture * self.contrast + (self.haze - self.black_level), 0, 255)
        y, *chroma = (_TO_YUV @ rgb.reshape(3, -1)).reshape(3, SIDE, SIDE)
        y = blurred(y, self.softness)
        if self.sharpening:
            y = y + self.sharpening * (y - blurred(y, 1.2))
        u, v = (
            blurred(plane, self.colour_bleed) * self.saturation * 0.88 + NEUTRAL for plane in chroma
        )
        return np.array([BLACK + y * ((WHITE - BLACK) / 255), u, v])

    def record(self, random: Random, exposed: Planes) -> Planes:
        """Add the sensor's noise and the codec's."""
        luma = as_bytes(exposed[0] + field(random, self.grain_size) * self.grain)
        if self.quality < 100:
            coded = cv2.imencode(".jpg", luma, [cv2.IMWRITE_JPEG_QUALITY, self.quality])[1]
            luma = cv2.imdecode(coded, cv2.IMREAD_GRAYSCALE)
        speckle = self.grain * self.colour_grain * bool(self.saturation)
        return np.array([luma, *(as_bytes(p + field(random, 3.5) * speckle) for p in exposed[1:])])
