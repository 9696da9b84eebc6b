"""Draw every scene into its folder, as video.mp4 and truth.mkv."""

from pathlib import Path

import av

from sample_clips.scenes import FRAME_RATE, SCENES, SIZE, Scene


def write(scene: Scene, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    with av.open(folder / "video.mp4", "w") as video, av.open(folder / "truth.mkv", "w") as truth:
        pictures = video.add_stream("libx264", FRAME_RATE, {"crf": "20", "preset": "slow"})
        masks = truth.add_stream("ffv1", FRAME_RATE)
        pictures.width, pictures.height = masks.width, masks.height = SIZE
        masks.pix_fmt = "gray"
        for rgb, mask in scene.frames():
            video.mux(pictures.encode(av.VideoFrame.from_ndarray(rgb, "rgb24")))
            truth.mux(masks.encode(av.VideoFrame.from_ndarray(mask, "gray")))
        video.mux(pictures.encode())
        truth.mux(masks.encode())


if __name__ == "__main__":
    for name, build in SCENES.items():
        write(build(), Path(__file__).parent / name)
        print(f"drew {name}")
