"""Draw the README's picture: a frame of three videos that `separate` makes of each sample clip."""

import subprocess
import sys
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from matplotlib.figure import Figure

from reprocs_video import open_video
from reprocs_video.frame import Bytes

CLIPS = Path(__file__).parent
PICTURE = CLIPS.parent / "docs" / "images" / "separation.jpg"
SHOWN_FRAMES = {"street": 150, "arena": 140}
TITLES = {"overlay": "Tracks and counts", "background": "Background", "foreground": "Foreground"}


def outputs_at(clip: str, index: int) -> list[Bytes]:
    folder = CLIPS / clip
    with TemporaryDirectory() as out:
        command = [sys.executable, "-m", "reprocs_video", "separate", str(folder / "video.mp4")]
        options = ["--zones", str(folder / "zones.json"), "--outputs", ",".join(TITLES), "--quiet"]
        subprocess.run([*command, "--out", out, *options], check=True)
        return [picture_at(Path(out, f"{name}.mp4"), index) for name in TITLES]


def picture_at(path: Path, index: int) -> Bytes:
    with open_video(path) as video:
        return next(islice(video, index, None)).rgb()


def draw() -> Figure:
    figure = Figure(figsize=(12, 4.9), dpi=120, layout="constrained")
    grid = figure.subplots(len(SHOWN_FRAMES), len(TITLES))
    for row, (clip, index) in zip(grid, SHOWN_FRAMES.items(), strict=True):
        for axes, picture in zip(row, outputs_at(clip, index), strict=True):
            axes.imshow(picture)
            axes.set_axis_off()
    for axes, title in zip(grid[0], TITLES.values(), strict=True):
        axes.set_title(title, fontsize=15)
    return figure


if __name__ == "__main__":
    draw().savefig(PICTURE, pil_kwargs={"quality": 90})
    print(f"drew {PICTURE}")
