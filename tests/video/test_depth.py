"""Footage of more than 8 bits."""

import av
import cv2
import numpy as np
import pytest
import tifffile

from reprocs_video import open_video, separate
from tests.video import clips
from tests.video.clips import read, write


def scene(count=30):
    """Grey frames from 0 to 1, with a bright square that moves, and their true masks."""
    rng = np.random.default_rng(3)
    masks = np.zeros((count, 64, 96), bool)
    for number, mask in enumerate(masks):
        mask[24:40, 2 * number + 4 : 2 * number + 20] = True
    frames = np.where(masks, 0.95, clips.SCENE[..., 0] / 400)
    return frames + rng.normal(0, 0.006, frames.shape), masks


def as_stack(folder, frames):
    tifffile.imwrite(folder / "a.tif", frames)
    return folder / "a.tif"


def as_colour_pngs(folder, frames):
    for number, frame in enumerate(frames):
        cv2.imwrite(str(folder / f"{number}.png"), np.dstack([frame] * 3))
    return folder


def as_video(layout):
    def save(folder, frames):
        with av.open(f"file:{folder / 'a.mkv'}", "w") as container:
            stream = container.add_stream("ffv1", 25, width=96, height=64, pix_fmt=layout)
            for pixels in frames:
                picture = av.VideoFrame(96, 64, layout)
                for at, plane in enumerate(picture.planes):
                    rows = np.frombuffer(plane, "<u2").reshape(plane.height, -1)
                    rows[:, : plane.width] = 512 if at and "yuv" in layout else pixels
                container.mux(stream.encode(picture))
            container.mux(stream.encode())
        return folder / "a.mkv"

    return save


@pytest.mark.parametrize(
    ("save", "dtype", "low", "span"),
    [
        (as_stack, np.uint16, 30_000, 400),
        (as_stack, np.int16, -900, 300),
        (as_stack, np.float32, 293.0, 4.0),
        (as_stack, np.float32, 0.0, 1e-4),
        (as_colour_pngs, np.uint16, 100, 200),
        (as_video("gray16le"), np.uint16, 7000, 500),
        (as_video("gray12le"), np.uint16, 2000, 150),
        (as_video("gbrp12le"), np.uint16, 2000, 150),
        (as_video("yuv420p10le"), np.uint16, 20, 80),
    ],
)
def test_a_narrow_range_is_separated_well(tmp_path, save, dtype, low, span):
    frames, masks = scene()
    with open_video(save(tmp_path, (low + span * frames).astype(dtype))) as video:
        found = np.array([separation.mask for separation in separate(video)])
    assert 2 * (found & masks).sum() / (found.sum() + masks.sum()) > 0.9
    assert "outputs have 8" in video.warnings[0] and "stretched" in video.warnings[0]


def test_one_curve_serves_the_clip_and_clips_no_rare_bright_subject(tmp_path):
    frames = np.tile(1000 + clips.SCENE[..., 0].astype(np.uint16), (200, 1, 1))
    frames[:, 0, 0] = 65535  # a hot pixel
    frames[101, 30:34, 10:14], frames[101, 30:34, 20:24] = 3000, 20_000
    found, _ = read(as_stack(tmp_path, frames))
    assert np.ptp(found[0].y[8:]) > 100
    assert np.array_equal(found[101].y[40:], found[0].y[40:])
    assert found[0].y[8:].max() < found[101].y[31, 11] < found[101].y[31, 21] < 235


def test_noise_alone_is_not_blown_up(tmp_path):
    frames = np.random.default_rng(0).normal(5000, 20, (9, 64, 96)).astype(np.uint16)
    assert 2 < read(as_stack(tmp_path, frames))[0][4].y.std() < 5


def test_values_that_are_not_numbers_are_dark(tmp_path):
    frames = scene(5)[0].astype(np.float32)
    frames[:, :4] = np.nan
    found, _ = read(as_stack(tmp_path, frames))
    assert (found[2].y[:4] == 16).all() and found[2].y[30, 12] > 200


@pytest.mark.parametrize("brightness", [1.0, 0.4])
def test_ordinary_ten_bit_video_keeps_its_look(tmp_path, brightness):
    pictures = [(clips.picture(n) * brightness).astype(np.uint8) for n in range(5)]
    frames, video = read(write(tmp_path / "a.mkv", pictures, "ffv1", layout="yuv420p10le"))
    assert np.abs(frames[3].rgb().astype(int) - pictures[3]).mean() < 3
    assert video.warnings == ["the input has 10 bits a sample and the outputs have 8"]
