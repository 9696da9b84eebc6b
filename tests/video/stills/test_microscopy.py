"""TIFF as microscopes write it."""

import numpy as np
import pytest
import tifffile
from PIL import Image

from reprocs_video import ReprocsError
from reprocs_video.video import open_video, read_picture
from tests.video.clips import numbers, picture, read

GREY = np.stack([picture(n)[..., 1] for n in range(12)])
ALL = list(range(12))


def stack(folder, pages=GREY, name="a.tif", **options):
    tifffile.imwrite(folder / name, pages, **options)
    return folder / name


@pytest.mark.parametrize("name", ["a.btf", "a.ome.tf8", "no extension"])
def test_bigtiff_is_read_under_any_name(tmp_path, name):
    assert numbers(read(stack(tmp_path, name=name, bigtiff=True, ome=False))[0]) == ALL


@pytest.mark.parametrize(
    ("unit", "seconds"),
    [
        *[(unit, 1) for unit in ("s", "sec", "secs", "second", "Seconds")],
        *[(unit, 1e-3) for unit in ("ms", "msec", "milliseconds")],
        *[(unit, 1e-6) for unit in ("us", "usec", "\\u00B5s")],
        *[(unit, 60) for unit in ("min", "minutes")],
        *[(unit, 3600) for unit in ("h", "hr", "hours")],
        ("day", 86_400),
    ],
)
def test_imagej_time_units(tmp_path, unit, seconds):
    tags = {"axes": "TYX", "finterval": 4, "tunit": unit}
    with open_video(stack(tmp_path, imagej=True, metadata=tags)) as video:
        assert 1 / video.info.frame_rate == pytest.approx(4 * seconds)


def test_an_unknown_time_unit_is_named(tmp_path):
    tags = {"axes": "TYX", "finterval": 4, "tunit": "beats"}
    assert "'beats'" in read(stack(tmp_path, imagej=True, metadata=tags))[1].warnings[0]


@pytest.mark.parametrize(
    "tags",
    [
        {"TimeIncrement": 0.5},
        {"TimeIncrement": 500, "TimeIncrementUnit": "ms"},
        {"TimeIncrement": 500_000, "TimeIncrementUnit": "µs"},
        {"Plane": {"DeltaT": [3 + n / 2 for n in ALL]}},
        {"TimeIncrement": 0.1, "Plane": {"DeltaT": [n / 2 for n in ALL]}},
        {
            "TimeIncrement": 1,
            "Plane": {"DeltaT": [500 * n for n in ALL], "DeltaTUnit": ["ms"] * 12},
        },
        {"TimeIncrement": 0.5, "Plane": {"DeltaT": [0] * 12}},
        {"TimeIncrement": 0.5, "Plane": {"ExposureTime": [1] * 12}},
        {"TimeIncrement": 0.1, "Plane": {"DeltaT": [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5.5]}},
    ],
)
def test_ome_times(tmp_path, tags):
    frames, video = read(stack(tmp_path, ome=True, metadata={"axes": "TYX"} | tags))
    assert [frame.time for frame in frames] == pytest.approx([n / 2 for n in ALL])
    assert video.warnings == []


def test_a_pause_in_the_acquisition_is_kept_unless_a_rate_is_given(tmp_path):
    times = [n + 44 * (n >= 6) for n in ALL]
    planes = {"DeltaT": [7 + time + delay for time in times for delay in (0, 0.3)]}
    tags = {"axes": "TCYX", "TimeIncrement": 0.1, "Plane": planes}
    path = stack(tmp_path, np.stack([GREY, GREY[::-1]], 1), ome=True, metadata=tags)
    frames, video = read(path)
    assert [frame.time for frame in frames] == pytest.approx(times)
    assert (video.info.frame_rate, video.info.duration) == pytest.approx((1, 56))
    assert numbers(read(path, start=5, end=52)[0]) == [5, 6, 7]
    assert [frame.time for frame in read(path, fps=2)[0]] == [n / 2 for n in ALL]


def test_each_stack_of_a_folder_keeps_its_own_times(tmp_path):
    for name, times in (("1.tif", [0, 1, 2, 3, 4, 9]), ("2.tif", [0, 2, 4, 6, 8, 10])):
        tags = {"axes": "TYX", "Plane": {"DeltaT": times}}
        stack(tmp_path, GREY[:6], name, ome=True, metadata=tags)
    found = [frame.time for frame in read(tmp_path)[0]]
    assert found == pytest.approx([0, 1, 2, 3, 4, 9, 10, 12, 14, 16, 18, 20])


def test_an_assumed_rate_is_named(tmp_path):
    (stills := tmp_path / "stills").mkdir()
    for n in ALL:
        stack(stills, GREY[n], f"{n}.tif")
    for path in (stills, stack(tmp_path)):
        (warning,) = read(path)[1].warnings
        assert "25 frames a second is assumed" in warning
        assert read(path, fps=25)[1].warnings == []
    assert read(stills / "0.tif")[1].warnings == []


@pytest.mark.parametrize("axes", [{}, {"axes": "TYXC"}, {"axes": "TYXS"}])
def test_a_last_axis_of_one_channel_is_no_axis(tmp_path, axes):
    frames, video = read(stack(tmp_path, GREY[..., None], metadata=axes), fps=2)
    assert (numbers(frames), video.warnings) == (ALL, [])


@pytest.mark.parametrize("shape", [(1, 12, 64, 96), (12, 1, 64, 96), (1, 12, 64, 96, 1, 1)])
def test_nor_is_any_other_of_length_one(tmp_path, shape):
    frames, video = read(stack(tmp_path, GREY.reshape(shape)), fps=2)
    assert (numbers(frames), video.warnings) == (ALL, [])


@pytest.mark.parametrize(
    ("channels", "options"), [(1, {"metadata": None}), (1, {"ome": True}), (2, {})]
)
def test_rows_that_were_saved_as_pages_are_refused(tmp_path, channels, options):
    path = stack(tmp_path, np.stack([GREY] * channels, -1), **options)
    with pytest.raises(ReprocsError, match=f"pages are {channels}x96.*channels last"):
        open_video(path, fps=2)


@pytest.mark.parametrize("axes", ["TCYX", "CTYX", "TZYX"])
def test_ome_is_read_along_time(tmp_path, axes):
    pages = np.stack([GREY, GREY[::-1]], 1 - axes.index("T"))
    frames, video = read(stack(tmp_path, pages, ome=True, metadata={"axes": axes}))
    assert numbers(frames) == ALL and "first channel" in video.warnings[0]


@pytest.mark.parametrize("marked", [1, 0])
@pytest.mark.parametrize("places", [[0], [12], range(1, 24, 2)], ids=["first", "last", "each"])
def test_thumbnails_are_no_frames(tmp_path, marked, places):
    pages = list(GREY)
    for place in places:
        pages.insert(place, GREY[0, ::4, ::4])
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        for page in pages:
            file.write(page, subfiletype=marked * (page.size < GREY[0].size), metadata=None)
    frames, video = read(tmp_path / "a.tif", fps=2)
    assert (numbers(frames), frames[0].size, video.warnings) == (ALL, (96, 64), [])


@pytest.mark.parametrize("compression", [None, "lzw"])
@pytest.mark.parametrize(
    ("orientation", "store"),
    [(2, np.fliplr), (3, np.flip), (4, np.flipud), (5, np.transpose), (6, np.rot90)],
)
def test_the_orientation_is_applied_once(tmp_path, compression, orientation, store):
    tag = [(274, "H", 1, orientation, False)]
    path = stack(tmp_path, np.stack([*map(store, GREY)]), compression=compression, extratags=tag)
    assert numbers(read(path)[0]) == ALL
    np.testing.assert_array_equal(read_picture(path)[..., 0], GREY[0])


@pytest.mark.parametrize("mode", ["1", "P", "CMYK", "YCbCr", "RGBA"])
def test_any_colour_model(tmp_path, mode):
    first, *rest = (Image.fromarray(picture(n)).convert(mode) for n in ALL)
    first.save(tmp_path / "a.tif", save_all=True, append_images=rest, compression="tiff_lzw")
    assert numbers(read(tmp_path / "a.tif")[0]) == ALL


@pytest.mark.parametrize("compression", ["lzw", "packbits", "jpeg", "zstd"])
def test_a_compressed_stack_is_not_opened_again_for_each_page(tmp_path, monkeypatch, compression):
    monkeypatch.delattr(Image, "open")  # which would walk through all the pages before
    assert numbers(read(stack(tmp_path, compression=compression))[0]) == ALL


@pytest.mark.parametrize("kind", ["ome", "imagej"])
def test_a_stack_with_no_time_axis_is_refused_unless_given_a_rate(tmp_path, kind):
    path = stack(tmp_path, metadata={"axes": "ZYX"}, **{kind: True})
    with pytest.raises(ReprocsError, match=r"12 slices but no time axis.*--fps"):
        open_video(path)
    assert numbers(read(path, fps=2)[0]) == ALL


def test_a_file_of_channels_is_one_moment(tmp_path):
    for n in ALL:
        stack(tmp_path, GREY[[n, 0]], f"t{n}.tif", imagej=True, metadata={"axes": "CYX"})
    frames, video = read(tmp_path, fps=2)
    assert numbers(frames) == ALL and "first channel" in video.warnings[0]


@pytest.mark.parametrize("options", [{}, {"fps": 2}])
def test_several_positions_are_refused(tmp_path, options):
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as file:
        for _ in range(3):
            file.write(GREY, metadata={"axes": "TYX"})
    with pytest.raises(ReprocsError, match="3 positions"):
        open_video(tmp_path / "a.ome.tif", **options)


def test_pages_that_were_appended_one_by_one_are_one_recording(tmp_path):
    for page in GREY:
        stack(tmp_path, page, append=True)
    assert numbers(read(tmp_path / "a.tif")[0]) == ALL


def ome(uuid, content):
    space = "http://www.openmicroscopy.org/Schemas/OME/2016-06"
    return f'<?xml version="1.0"?><OME xmlns="{space}" UUID="urn:uuid:{uuid}">{content}</OME>'


def ome_set(folder, parts, channels=1):
    """`parts` are (first moment, channel, pages), a file each."""
    data = "".join(
        f'<TiffData FirstT="{first}" FirstC="{channel}" IFD="0" PlaneCount="{len(pages)}">'
        f'<UUID FileName="{n}.ome.tif">urn:uuid:{n}</UUID></TiffData>'
        for n, (first, channel, pages) in enumerate(parts)
    )
    sizes = f'SizeX="96" SizeY="64" SizeZ="1" SizeC="{channels}" SizeT="12"'
    image = (
        f'<Image ID="Image:0"><Pixels ID="Pixels:0" DimensionOrder="XYZTC" Type="uint8" {sizes}>'
        + "".join(f'<Channel ID="Channel:{c}" SamplesPerPixel="1"/>' for c in range(channels))
        + f"{data}</Pixels></Image>"
    )
    for n, (_, _, pages) in enumerate(parts):
        options = {"description": ome(n, image), "photometric": "minisblack"}
        stack(folder, pages, f"{n}.ome.tif", ome=False, metadata=None, **options)


@pytest.mark.parametrize("named", ["", "0.ome.tif", "1.ome.tif"])
@pytest.mark.parametrize(
    ("parts", "channels"),
    [
        ([(0, 0, GREY[:7]), (7, 0, GREY[7:])], 1),
        ([(0, 0, GREY), (0, 1, GREY[::-1])], 2),
        ([(n, 0, GREY[n : n + 1]) for n in ALL], 1),
    ],
    ids=["by time", "by channel", "by plane"],
)
def test_an_ome_set_is_read_once(tmp_path, parts, channels, named):
    ome_set(tmp_path, parts, channels)
    frames, video = read(tmp_path / named)
    assert (numbers(frames), video.damage) == (ALL, None)


def test_an_ome_set_that_lacks_a_file_is_damaged(tmp_path):
    ome_set(tmp_path, [(0, 0, GREY[:7]), (7, 0, GREY[7:])])
    (tmp_path / "1.ome.tif").unlink()
    frames, video = read(tmp_path)
    assert numbers(frames) == ALL[:7] and "cannot be read" in video.damage


def test_a_part_of_a_set_without_its_metadata_is_refused(tmp_path):
    part = ome(1, '<BinaryOnly MetadataFile="a.companion.ome" UUID="urn:uuid:0"/>')
    with pytest.raises(ReprocsError, match="metadata is in another file"):
        open_video(stack(tmp_path, description=part, metadata=None))
