"""Draw the README's picture: a frame of each sample clip beside its background and foreground."""

from itertools import islice
from pathlib import Path

from matplotlib.figure import Figure

from reprocs_video import Separation, open_video, separate

CLIPS = Path(__file__).parent
PICTURE = CLIPS.parent / "docs" / "images" / "separation.jpg"
SHOWN_FRAMES = {"courtyard": 115, "street": 130, "arena": 140}


def separation_at(clip: str, index: int) -> Separation:
    with open_video(CLIPS / clip / "video.mp4") as video:
        return next(islice(separate(video), index, None))


def draw() -> Figure:
    figure = Figure(figsize=(12, 7.1), dpi=120, layout="constrained")
    grid = figure.subplots(len(SHOWN_FRAMES), 3)
    for row, (clip, index) in zip(grid, SHOWN_FRAMES.items(), strict=True):
        shown = separation_at(clip, index)
        pictures = shown.frame.rgb(), shown.background, shown.foreground
        for axes, picture in zip(row, pictures, strict=True):
            axes.imshow(picture)
            axes.set_axis_off()
    for axes, title in zip(grid[0], ("Input", "Background", "Foreground"), strict=True):
        axes.set_title(title, fontsize=15)
    return figure


if __name__ == "__main__":
    draw().savefig(PICTURE, pil_kwargs={"quality": 90})
    print(f"drew {PICTURE}")
