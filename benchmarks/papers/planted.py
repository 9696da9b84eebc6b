"""Plant a clock, a screen and a lamp in labelled footage, and measure what `hotspots` marks."""

import argparse
import shutil
import tempfile
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.papers.figure import print_table
from reprocs_video.commands.hotspots.run import IGNORE, PICTURE, run_hotspots
from reprocs_video.frame import Bytes
from reprocs_video.video import open_video, read_picture

BOXES = {"clock": np.s_[4:22, 4:84], "screen": np.s_[60:82, 10:40], "lamp": np.s_[30:38, -24:-16]}


def plant(picture: Bytes, time: float) -> Bytes:
    clock, screen, lamp = (picture[box] for box in BOXES.values())
    clock[:] = 0
    minutes, seconds = divmod(int(time) + 17, 60)
    text = f"12:{34 + minutes}:{seconds:02d}"
    cv2.putText(picture, text, (8, 18), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255,) * 3, 1, cv2.LINE_AA)
    shown = np.random.default_rng(int(5 * time)).integers(0, 255, (4, 5, 3), np.uint8)
    screen[:] = cv2.resize(shown, screen.shape[1::-1])
    lamp[:] = (255, 40, 30) if time % 1 < 0.5 else (60, 10, 10)
    return picture


def search_planted(video: Path, folder: Path) -> None:
    """Encode the planted copy, so that the search meets coding noise, and write into `folder`."""
    planted = folder / "planted.mp4"
    with open_video(video) as source, av.open(str(planted), "w") as container:
        options = {"crf": "23", "preset": "veryfast"}
        stream = container.add_stream("libx264", round(source.info.frame_rate), options)
        stream.width, stream.height = source.info.width, source.info.height
        for frame in source:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(plant(frame.rgb(), frame.time))))
        container.mux(stream.encode())
    run_hotspots(planted, folder)


def draw_hotspots(folder: Path) -> None:
    street = Path(__file__).parents[2] / "sample_clips" / "street" / "video.mp4"
    with tempfile.TemporaryDirectory() as scratch:
        search_planted(street, Path(scratch))
        shutil.copyfile(Path(scratch) / PICTURE, folder / "hotspots.png")


def measure(scene: Path, scratch: Path) -> list[float]:
    """The hotspots in the scene as it is; then, once planted, the percentages marked."""
    unplanted = run_hotspots(scene / "video.mp4", scratch / "unplanted").hotspots
    search_planted(scene / "video.mp4", scratch)
    marked = read_picture(scratch / IGNORE)[..., 0] > 0
    travelled = np.zeros_like(marked)
    with open_video(scene / "truth.mkv") as truth:
        for frame in truth:
            travelled |= frame.y > 200
    for box in BOXES.values():
        travelled[box] = False
    parts = [*(marked[box] for box in BOXES.values()), marked[travelled]]
    return [len(unplanted), *(100 * part.mean() for part in parts)]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.papers.planted", description=__doc__)
    parser.add_argument("scenes", nargs="+", type=Path, help="folders of video.mp4 and truth.mkv")
    rows = {}
    for scene in parser.parse_args().scenes:
        with tempfile.TemporaryDirectory() as scratch:
            rows[scene.name] = measure(scene, Path(scratch))
    columns = ["marks when unplanted", *(f"{name} (%)" for name in (*BOXES, "where objects pass"))]
    print_table("scene", columns, rows)


if __name__ == "__main__":
    main()
