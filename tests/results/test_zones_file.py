import json

import numpy as np
import pytest

from reprocs_video.analysis.scale import Scale
from reprocs_video.errors import ReprocsError
from reprocs_video.results.zones_file import document_of, read_zones, write_document
from tests import staging
from tests.staging import SIZE

NEST = ("Küche", "polygon", [[10, 10], [60, 10], [10, 60]])
GATE = ("gate", "line", [[80, 120], [80, 0]])
RULER = ("Scale: 40 cm", "line", [[0, 0], [60, 80]])
HEDGE = ("ignore", "rectangle", [[100, 0], [160, 30]])


@pytest.fixture
def path(tmp_path):
    return staging.write_zones(tmp_path / "zones.json", NEST, GATE, RULER, HEDGE)


def test_each_shape_gets_its_role(path):
    zones = read_zones(path, SIZE)
    assert [zone.name for zone in (*zones.areas, *zones.lines)] == ["Küche", "gate"]
    assert zones.scale == Scale("cm", pytest.approx(0.4))
    assert np.argwhere(zones.ignored())[[0, -1]].tolist() == [[0, 100], [30, 159]]


@pytest.mark.parametrize("label", ["ignore hedge", "Ignore_2", "ignore2", "__ignore__", "ignored"])
def test_a_label_that_begins_with_ignore_is_ignored(path, label):
    zones = read_zones(staging.write_zones(path, (label, *HEDGE[1:])), SIZE)
    assert zones.areas == [] and zones.ignored()[10, 120]


@pytest.mark.parametrize(
    "label",
    ["scale bar 0.4m", "scale about 0,4 m", "Scalebar (0.4 m)", "scale_.4m", "scale ca. 0.4 m."],
)
def test_a_scale_may_have_words_before_its_length(path, label):
    zones = read_zones(staging.write_zones(path, (label, *RULER[1:])), SIZE)
    assert (zones.lines, zones.scale) == ([], Scale("m", pytest.approx(0.004)))


@pytest.mark.parametrize("label", ["scales 2", "signore", "truck scale", "100 m", "7"])
def test_any_other_label_is_counted(path, label):
    zones = read_zones(staging.write_zones(path, (label, *NEST[1:]), (label, *GATE[1:])), SIZE)
    assert [zone.name for zone in (*zones.areas, *zones.lines)] == [label, label]


def test_names_that_would_share_a_cell_are_refused(path):
    staging.write_zones(path, ("=a", *GATE[1:]), ("=a", *GATE[1:]), ("'=a", *GATE[1:]))
    with pytest.raises(ReprocsError, match=r"shape 3, .* could not tell it from '=a'"):
        read_zones(path, SIZE)


@pytest.mark.parametrize("kind", ["rotation", "quadrilateral", "oriented_rectangle"])
def test_four_corners_under_any_name_are_a_polygon(path, kind):
    corners = [[50, 10], [90, 50], [50, 90], [10, 50]]
    (area,) = read_zones(staging.write_zones(path, ("a", kind, corners)), SIZE).areas
    assert (50 + 50j in area, 15 + 15j in area) == (True, False)


def test_a_file_in_a_windows_code_page_is_told_so(path):
    path.write_text('{"shapes": [\n{"label": "Küche"}]}', "cp1252")
    with pytest.raises(ReprocsError, match="line 2 is not UTF-8"):
        read_zones(path, SIZE)


def test_a_file_that_was_drawn_on_a_scaled_picture_is_scaled(path):
    zones = read_zones(path, (640, 480))
    assert zones.shapes[1].points == ((320, 480), (320, 0))
    assert zones.scale.per_pixel == pytest.approx(0.1)


def test_what_is_written_reads_back(path, tmp_path):
    write_document(tmp_path / "again.json", document_of(zones := read_zones(path, SIZE)))
    assert read_zones(tmp_path / "again.json", SIZE) == zones


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(path, encoding):
    clean, text = read_zones(path, SIZE), json.dumps(json.loads(path.read_text()), indent=1)
    path.write_text(text.replace("\\u00fc", "ü"), encoding, newline="\r\n")
    assert read_zones(path, SIZE) == clean


def test_a_typed_file_needs_no_size_and_a_rectangle_may_have_four_corners(path):
    corners = [[10, 10], [60, 10], [60, 40], [10, 40]]
    path.write_text(
        json.dumps({"shapes": [{"label": 7, "shape_type": "rectangle", "points": corners}]})
    )
    (area,) = read_zones(path, SIZE).areas
    assert (area.name, 55 + 35j in area, 65 + 35j in area) == ("7", True, False)


@pytest.mark.parametrize(
    ("shape", "says"),
    [
        (("nest", "mask", [[1, 2], [9, 9]]), "'nest': a 'mask' is no area or line"),
        (("ignore", "point", [[1, 2]]), "only an area"),
        (("a", "rectangle", [[0.1, 0.1], [0.8, 1]]), "not in fractions"),
        (("hedge (ignore)", *NEST[1:]), "begin its label with 'ignore'"),
        (("do not ignore", *NEST[1:]), "begin its label with 'ignore'"),
        (("40cm scale", *GATE[1:]), "like 'scale 40cm'"),
        (("scale bar", *GATE[1:]), "no clear length"),
        (("scale ca.4m", *GATE[1:]), "no clear length"),
        (("scale 2 x 40cm", *GATE[1:]), "like 'scale 40cm'"),
        (("scale 1 000 mm", *GATE[1:]), "like 'scale 40cm'"),
        (("scale 1.000mm", *GATE[1:]), "thousands"),
        (("a", "polygon", [[1, 2], [3, 4]]), "needs 3 to"),
        (("a", "line", [[1, 2], [1, 2]]), "no length"),
        (("a", "circle", [[1, 2], [1, 2]]), "encloses nothing"),
        (("a", "rectangle", [[1, 2], [1, 20]]), "encloses nothing"),
        (("a", "line", [[1, 2], [3]]), "pairs of numbers"),
        (("a", "line", [[1, 2], [3, float("nan")]]), "pairs of numbers"),
        (("a", "line", None), "pairs of numbers"),
        (("a", "line", [[500, 2], [600, 9]]), "outside the 160x120 picture"),
        ((" ", *GATE[1:]), "shape 2 needs a label"),
        (("ignore", *GATE[1:]), "only an area"),
        (("scale 40", *GATE[1:]), "like 'scale 40cm'"),
        (("scale", *GATE[1:]), "like 'scale 40cm'"),
        (("scale 4m", *NEST[1:]), "must be a line"),
        (RULER, "more than one scale"),
    ],
)
def test_a_faulty_shape_is_named_in_one_line(path, shape, says):
    with pytest.raises(ReprocsError, match=rf"^\S*zones.json: .*{says}.*$"):
        read_zones(staging.write_zones(path, RULER, shape), SIZE)


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ("", "not JSON"),
        ("[" * 10**5, "not JSON"),
        ("[]", "LabelMe"),
        ('{"shapes": [], "imageWidth": 100}', "imageHeight"),
        ('{"shapes": [], "imageWidth": 120, "imageHeight": 160}', "drawn on a 120x160 picture"),
    ],
    ids=["empty", "deep", "list", "half a size", "another shape"],
)
def test_a_faulty_file_is_refused(path, content, says):
    path.write_text(content)
    with pytest.raises(ReprocsError, match=says):
        read_zones(path, SIZE)


SLANTED = [[20, 110], [140, 110], [100, 30], [60, 30]]
UPRIGHT = [[80, 110], [80, 10]]


@pytest.mark.parametrize(
    "label", ["ground 7m x 30m", "Ground: 7x30 m", "ground (7,0 m × 30 m)", "ground 7 m by 30 m"]
)
def test_the_ground_as_people_type_it_overrules_a_scale_line(tmp_path, label):
    path = staging.write_zones(tmp_path / "zones.json", RULER, (label, "polygon", SLANTED))
    zones = read_zones(path)
    assert (zones.areas, zones.scale.unit) == ([], "m")
    assert zones.scale.locate(0j, 100 + 30j)[0] == pytest.approx(7 + 30j)


@pytest.mark.parametrize("label", ["ground", "ground floor", "ground 2", "ground 2 left"])
def test_ground_without_a_length_is_an_ordinary_name(tmp_path, label):
    zones = read_zones(staging.write_zones(tmp_path / "zones.json", (label, "polygon", SLANTED)))
    assert [area.name for area in zones.areas] == [label]


@pytest.mark.parametrize(
    ("shapes", "cause"),
    [
        ([("ground 7m", "polygon", SLANTED)], "two lengths in one unit"),
        ([("ground 7 x 30", "polygon", SLANTED)], "two lengths in one unit"),
        ([("ground 70cm x 3m", "polygon", SLANTED)], "two lengths in one unit"),
        ([("ground 0m x 3m", "polygon", SLANTED)], "more than 0"),
        ([("ground 7m x 3m", "polygon", SLANTED[:3])], "four corners"),
        ([("ground 7m x 3m", "polygon", [SLANTED[i] for i in (0, 2, 1, 3)])], "in order"),
        ([("ground 7m x 3m", "line", UPRIGHT)], "four corners"),
        ([("ground 7m x 3m", "polygon", SLANTED)] * 2, "more than one ground"),
        ([("door (left=in, right=in)", "line", UPRIGHT)], "two different names"),
        ([("door (left=in; right=out)", "line", UPRIGHT)], "like .left=out, right=in"),
        ([(f"door (left={name})", "line", UPRIGHT) for name in "ab"], "have different names"),
    ],
)
def test_an_unclear_ground_or_direction_is_refused(tmp_path, shapes, cause):
    with pytest.raises(ReprocsError, match=cause):
        read_zones(staging.write_zones(tmp_path / "zones.json", *shapes))
