"""Containers, pixel layouts, geometry and names."""

import struct
from datetime import UTC, datetime
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from reprocs_video import ReprocsError
from reprocs_video.video import open_video
from reprocs_video.video.convert import Converter
from tests.tools import posix_files
from tests.video import clips
from tests.video.clips import numbers, picture, read, times, write


def error_of(frame, expected):
    return np.abs(frame.rgb().astype(int) - expected).mean()


@pytest.mark.parametrize("name", clips.KINDS)
def test_every_frame_comes_in_order_at_its_time(kind, name):
    frames, video = read(kind(name))
    assert numbers(frames) == list(range(100))
    assert times(frames) == pytest.approx(np.arange(100) / 25)
    assert (video.info.width, video.info.height, video.info.frame_rate) == (96, 64, 25)
    assert video.damage is None


def test_ordinary_frames_are_views_of_the_decoded_planes():
    decoded = av.VideoFrame.from_ndarray(picture(5)[:, :90].copy()).reformat(format="yuv420p")
    frame = Converter(decoded)(decoded, 0.0)
    assert [p.ctypes.data for p in frame.planes] == [p.buffer_ptr for p in decoded.planes]
    assert [p.shape for p in frame.planes] == [(64, 90), (32, 45), (32, 45)]


@pytest.mark.parametrize(
    "layout", ["bgr0", "yuv444p", "yuv422p10le", "yuv420p10le", "gbrp12le", "yuva420p"]
)
def test_pixel_layouts_keep_their_colours(tmp_path, layout):
    frames, _ = read(write(tmp_path / "a.mkv", 3, "ffv1", layout=layout))
    assert error_of(frames[2], picture(2)) < 3


def test_grey_video_keeps_its_levels(tmp_path):
    ramp = np.tile(np.arange(256, dtype=np.uint8), (8, 1))
    frames, _ = read(write(tmp_path / "a.mkv", [ramp], "ffv1", None, "gray", source_layout="gray"))
    assert np.abs(frames[0].rgb().astype(int) - ramp[..., None]).max() <= 1


@pytest.mark.parametrize("matrix", ["ITU601", "ITU709", "BT2020"])
@pytest.mark.parametrize("levels", ["MPEG", "JPEG"])
def test_range_and_matrix_tags_are_honoured(matrix, levels):
    green = np.full((16, 16, 3), (30, 200, 40), np.uint8)
    decoded = av.VideoFrame.from_ndarray(green).reformat(
        format="yuv420p", dst_colorspace=matrix, dst_color_range=levels
    )
    assert error_of(Converter(decoded)(decoded, 0.0), green) < 3  # a wrong tag costs 6 or more


@pytest.mark.parametrize(
    ("store", "matrix"),
    [
        (np.rot90, (0, 1, -1, 0)),
        (lambda pixels: np.rot90(pixels, 2), (-1, 0, 0, -1)),
        (lambda pixels: np.rot90(pixels, 3), (0, -1, 1, 0)),
        (np.fliplr, (-1, 0, 0, 1)),
        (np.flipud, (1, 0, 0, -1)),
        (lambda pixels: pixels.swapaxes(0, 1), (0, 1, 1, 0)),
    ],
)
def test_turned_and_mirrored_clips_come_upright(tmp_path, store, matrix):
    path = write(tmp_path / "a.mp4", [store(picture(n)) for n in range(5)])
    data = bytearray(path.read_bytes())
    for offset, value in zip((44, 48, 56, 60), matrix, strict=True):
        struct.pack_into(">i", data, data.rindex(b"tkhd") + offset, value << 16)
    path.write_bytes(data)
    with open_video(path) as video:
        assert numbers(video.preview(0, 9, 5)) == list(range(5))
        assert error_of(list(video)[3], picture(3)) < 5


def test_wide_pixels_are_made_square(tmp_path):
    def widen(_, stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    squeezed = [cv2.resize(picture(n), (64, 64)) for n in range(3)]
    frames, _ = read(write(tmp_path / "a.mp4", squeezed, prepare=widen))
    assert error_of(frames[1], picture(1)) < 5


def test_odd_sizes_are_kept(tmp_path):
    frames, _ = read(write(tmp_path / "a.mkv", [picture(0)[:63, :95]], "ffv1"))
    assert [plane.shape for plane in frames[0].planes] == [(63, 95), (32, 48), (32, 48)]


def test_a_change_of_size_is_scaled_away(tmp_path):
    small = write(tmp_path / "a.ts", 10)
    large = write(tmp_path / "b.ts", [cv2.resize(picture(n), (192, 128)) for n in range(10, 20)])
    small.write_bytes(small.read_bytes() + large.read_bytes())
    frames, video = read(small)
    assert numbers(frames) == list(range(20))
    assert {frame.size for frame in frames} == {(96, 64)}
    assert video.changes_size and video.damage is None


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.flv", "a.ts", "a.asf"])
def test_sound_that_outlasts_the_video_is_no_damage(tmp_path, name):
    codec = "wmv2" if name == "a.asf" else "libx264"
    frames, video = read(write(tmp_path / name, 25, codec, prepare=clips.add_sound(4)))
    assert (len(frames), video.damage, video.info.has_audio) == (25, None, True)


def test_a_timecode_track_is_passed_over_and_the_clock_is_read(tmp_path):
    def tag(container, _):
        container.metadata.update(timecode="01:00:00:00", creation_time="2021-03-04T05:06:07Z")

    frames, video = read(write(tmp_path / "a.mov", 5, prepare=tag))
    assert numbers(frames) == list(range(5))
    assert video.info.start_clock == datetime(2021, 3, 4, 5, 6, 7, tzinfo=UTC)


def test_a_title_that_is_not_utf8_is_harmless(tmp_path):
    path = write(
        tmp_path / "a.avi", 3, "mpeg4", prepare=lambda c, _: c.metadata.update(title="Z?Z")
    )
    path.write_bytes(path.read_bytes().replace(b"Z?Z", b"Z\xe9Z"))
    assert len(read(path)[0]) == 3


@pytest.mark.parametrize(
    "name",
    [
        "A.MP4",
        "bare",
        "a.avi",
        "é 🎥.mp4",
        "-a.mp4",
        "5%d.mp4",
        pytest.param("a:1.mp4", marks=posix_files),
    ],
)
def test_a_name_is_only_a_name(kind, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(kind("plain.mp4").read_bytes())
    assert len(read(name)[0]) == 100


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mp4", None, "no such file"),
        ("a.mp4", b"", "empty"),
        ("a.mp4", b"Some notes.\n" * 99, "not a video"),
        ("a.txt", b"Some notes.\n" * 999, "not a video"),
        ("a.png", b"Some notes.\n" * 99, "not a picture"),
        ("a.y4m", b"YUV4MPEG2 W12000 H9000 F25:1 C420\nFRAME\n" + bytes(999), "limit of 67"),
        ("a.pgm", b"P5 12000 9000 255\n" + bytes(999), "limit of 67"),
        ("a.pgm", b"P5 60000 60000 255\n" + bytes(999), "limit of 67"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.filterwarnings("ignore:Image size")
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(ReprocsError, match=f"{name}: .*{cause}"):
        open_video(tmp_path / name)


def test_sound_alone_is_refused(tmp_path):
    with av.open(f"file:{tmp_path / 'a.mp4'}", "w") as container:
        clips.add_sound(1)(container, None)
    with pytest.raises(ReprocsError, match="no video track"):
        open_video(tmp_path / "a.mp4")
