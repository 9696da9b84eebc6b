"""Folders of pictures and TIFF stacks."""

import cv2
import imageio.v3 as iio
import numpy as np
import pytest
import tifffile
from PIL import Image

from reprocs_video import ReprocsError
from reprocs_video.video import open_video, read_picture
from tests.video.clips import numbers, picture, read, times
from tests.video.coded.test_damage import read_or_refuse, spoil

COLOUR = np.stack([picture(n) for n in range(12)])
GREY = COLOUR[..., 1]


@pytest.fixture
def folder(tmp_path):
    for number, pixels in enumerate(COLOUR):
        iio.imwrite(tmp_path / f"Cam2_{number}.{'PNG' if number % 2 else 'jpg'}", pixels)
    return tmp_path


def test_stills_come_in_natural_order_without_the_litter(folder):
    for name in ("._Cam2_1.PNG", "Thumbs.db", "notes.txt"):
        (folder / name).write_bytes(bytes(99))
    iio.imwrite(folder / "background.png", picture(99))
    frames, video = read(folder, fps=2)
    assert numbers(frames) == list(range(12))
    assert times(frames) == [number / 2 for number in range(12)]
    assert video.damage is None and "background.png" in video.warnings[0]


def test_start_end_and_samples_of_stills(folder):
    with open_video(folder, fps=10, start=0.3, end=1) as video:
        assert numbers(video.preview(0.3, 99, 3)) == [3, 6, 9]
        assert numbers(video) == list(range(3, 10))
        assert video.info.expected_frames == 7


def test_a_broken_still_is_named_and_leaves_a_gap(folder):
    (folder / "Cam2_4.jpg").write_bytes((folder / "Cam2_4.jpg").read_bytes()[:900])
    frames, video = read(folder, fps=1)
    assert numbers(frames) == times(frames) == [n for n in range(12) if n != 4]
    assert "Cam2_4.jpg" in video.damage


def test_a_folder_without_pictures_points_to_batch(tmp_path):
    with pytest.raises(ReprocsError, match=r"no pictures.*batch"):
        open_video(tmp_path)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGBA", "CMYK"])
def test_any_kind_of_picture_is_read_as_rgb(tmp_path, mode):
    drawn = np.zeros((16, 24, 3), np.uint8)
    drawn[:8, :8] = 255
    path = tmp_path / ("a.jpg" if mode == "CMYK" else "a.png")
    Image.fromarray(drawn).convert(mode).save(path)
    np.testing.assert_allclose(read_picture(path), drawn, atol=3)


def test_what_is_transparent_is_black(tmp_path):
    iio.imwrite(tmp_path / "a.png", np.uint8([[[255, 255, 255, 0], [255, 255, 255, 255]]]))
    assert read_picture(tmp_path / "a.png").tolist() == [[[0, 0, 0], [255, 255, 255]]]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_photographs_come_upright_as_opencv_reads_them(tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(picture(5)).save(tmp_path / "a.jpg", exif=exif)
    expected = cv2.imread(str(tmp_path / "a.jpg"))[..., ::-1]
    np.testing.assert_allclose(read_picture(tmp_path / "a.jpg"), expected, atol=6)


@pytest.mark.parametrize(
    ("pages", "options"),
    [
        (GREY, {}),
        (COLOUR, {"compression": "zlib"}),
        (np.moveaxis(COLOUR, -1, 1), {"planarconfig": "separate", "photometric": "rgb"}),
        (255 - GREY, {"photometric": "miniswhite"}),
        (GREY * np.uint16(257), {"byteorder": ">", "bigtiff": True}),
        (GREY, {"imagej": True, "truncate": True, "metadata": {"axes": "TYX"}}),
        (np.stack([GREY, GREY[::-1]], 1), {"imagej": True, "metadata": {"axes": "TCYX"}}),
    ],
    ids=["grey", "deflate", "planar", "inverted", "big", "one listed page", "two channels"],
)
def test_stacks_give_a_frame_for_each_moment(tmp_path, pages, options):
    tifffile.imwrite(tmp_path / "a.tif", pages, **options)
    frames, video = read(tmp_path / "a.tif")
    assert numbers(frames) == list(range(12)) and video.damage is None


def test_an_lzw_stack_from_another_writer(tmp_path):
    first, *rest = map(Image.fromarray, GREY)
    first.save(tmp_path / "a.tif", save_all=True, append_images=rest, compression="tiff_lzw")
    assert numbers(read(tmp_path / "a.tif")[0]) == list(range(12))


def test_a_recording_split_over_stacks_is_joined_at_its_own_rate(tmp_path):
    for name, pages in (("run.tif", GREY[:7]), ("run_1.tif", GREY[7:])):
        tags = {"axes": "TYX", "finterval": 0.5}
        tifffile.imwrite(tmp_path / name, pages, imagej=True, metadata=tags)
    frames, video = read(tmp_path)
    assert numbers(frames) == list(range(12)) and video.info.frame_rate == 2


@pytest.mark.parametrize("imagej", [False, True])
def test_a_cut_stack_gives_the_pages_that_are_left(tmp_path, imagej):
    path = tmp_path / "a.tif"
    if imagej:  # which lists its pages after all their pixels
        tifffile.imwrite(path, GREY, imagej=True)
    else:
        for page in GREY:
            tifffile.imwrite(path, page, append=True, metadata=None)
    path.write_bytes(path.read_bytes()[: round(7.8 * GREY[0].size)])
    frames, video = read(path)
    assert numbers(frames) == list(range(7)) and "cut short" in video.damage


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_spoiled_stack_is_read_or_refused(tmp_path):
    path, rng = tmp_path / "a.tif", np.random.default_rng(1)
    tifffile.imwrite(path, GREY[:, :8, :8])
    data, outcomes = path.read_bytes(), []
    for _ in range(60):
        path.write_bytes(spoil(data, rng))
        outcomes.append(read_or_refuse(path))
    assert any(outcomes)
