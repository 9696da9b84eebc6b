"""What a user can ask to have written. Each default lives here, once."""

import math
from dataclasses import dataclass

from reprocs_video.errors import SettingsError
from reprocs_video.settings import check_range

FILE_NAMES = {
    "background": "background.mp4",
    "foreground": "foreground.mp4",
    "mask": "mask.mkv",
    "metrics": "metrics.csv",
    "events": "events.csv",
    "plate": "background.png",
    "tracks": "tracks.csv",
    "paths": "paths.csv",
    "bouts": "bouts.csv",
    "bins": "bins.csv",
    "visits": "visits.csv",
    "crossings": "crossings.csv",
    "heatmap": "heatmap.png",
    "thumbnails": "thumbnails",
    "report": "report.html",
    "pngs": "masks",
    "overlay": "overlay.mp4",
    "side-by-side": "side-by-side.mp4",
    "alpha": "alpha.mov",
    "boxes": "boxes.csv",
    "motion": "motion.csv",
    "clips": "clips",
    "reel": "reel.mp4",
}
"""The file or folder of each output."""
WITH_ZONES = ("tracks", "visits", "crossings")
_IMPLIED = ("paths", "bouts", "bins", "visits", "crossings")
CHOICES = tuple(name for name in FILE_NAMES if name not in _IMPLIED)
"""The names in `--outputs`. The others come with the tracks, `--bin` or `--zones`."""
VIDEOS = ("background", "foreground", "mask", "overlay", "side-by-side", "alpha")
"""Those with a picture for each frame."""
FROM_INPUT = ("clips", "reel")
"""Those that are cut from the input afterwards, which pipes and cameras don't allow."""
QUALITIES = ("low", "medium", "high", "best")
_MIN_BIN, _MAX_BIN = 0.1, 1e9  # seconds


def parse_colour(text: str) -> tuple[int, ...]:
    """Return the red, green and blue of a colour as CSS writes it."""
    from PIL import ImageColor  # it may load NumPy, which --help must not wait for

    try:
        return tuple(bytes(ImageColor.getrgb(text.strip())[:3]))
    except ValueError:
        raise SettingsError(f"{text!r} is not a colour; write white or '#00b140'") from None


@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    """What goes into a result folder. Times are seconds of footage."""

    outputs: tuple[str, ...] = (
        *("background", "foreground", "mask"),
        *("metrics", "events", "plate", "tracks"),
        *("heatmap", "thumbnails", "report"),
    )
    quality: str = "medium"
    """Of the MP4s. Masks are always lossless."""
    backdrop: str | None = None
    """A colour behind the foreground, whose edges are then soft."""
    sound: bool = True
    """Whether every video but the mask keeps the input's sound."""
    min_duration: float = 0.1
    """The least movement that makes an event."""
    merge_gap: float = 2.0
    """A pause up to this long does not end an event."""
    clip_margin: float = 1.0
    """What a clip shows before and after its event."""
    still_speed: float = 0.1
    """In body lengths a second. A subject that is slower is still."""
    min_bout: float = 1.0
    """The shortest stillness that counts."""
    bin: float | None = None
    """The length of each stretch in `bins.csv`, which is written only with this."""

    def __post_init__(self) -> None:
        for name in self.outputs:
            if name not in FILE_NAMES:
                raise SettingsError(f"no output is called {name!r}; use {', '.join(CHOICES)}")
        if self.quality not in QUALITIES:
            raise SettingsError(f"quality must be {', '.join(QUALITIES)}, not {self.quality!r}")
        for name in ("min_duration", "merge_gap", "clip_margin", "still_speed", "min_bout"):
            check_range(name, getattr(self, name), 0, math.inf)
        if self.backdrop is not None:
            parse_colour(self.backdrop)
        if self.bin is not None:
            check_range("bin", self.bin, _MIN_BIN, _MAX_BIN)
        elif "bins" in self.outputs:
            raise SettingsError("bins need a length; add --bin SECONDS")
        # The order and repeats of the names must not make two requests differ.
        object.__setattr__(self, "outputs", tuple(n for n in FILE_NAMES if n in self.outputs))

    @property
    def written(self) -> list[str]:
        """The outputs, and those that come with them."""
        implied = ("paths", "bouts") if "tracks" in self.outputs else ()
        binned = ("bins",) if self.bin else ()
        return [name for name in FILE_NAMES if name in (*self.outputs, *implied, *binned)]

    @property
    def file_names(self) -> list[str]:
        return [FILE_NAMES[name] for name in self.written]
