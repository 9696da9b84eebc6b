"""The clips that are timed, and how often."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.tools import derived

SMALL_SCENES = ("highway", "office", "busStation", "canoe", "traffic")
LARGE_SCENE = "PETS2006"
FULL_HD = 1920, 1080


@dataclass(frozen=True)
class Bench:
    footage: Path
    clips: Path
    dvr_scan: Path
    rounds: int
    most_frames: int | None
    """Cuts every clip short, for a quick trial."""

    def clip(
        self, scene: str, frames: int | None = None, size: tuple[int, int] | None = None
    ) -> Path:
        """A CDnet scene, or its first frames, at its own size or scaled."""
        source = (self.footage / f"cdnet-{scene}" / "video.mp4").resolve()
        limits = [limit for limit in (frames, self.most_frames) if limit]
        options = ["-frames:v", str(min(limits))] if limits else []
        if size:
            options += ["-vf", f"scale={size[0]}:{size[1]},setsar=1"]
        return derived(source, *options, "-crf", "18", "-preset", "veryfast") if options else source
