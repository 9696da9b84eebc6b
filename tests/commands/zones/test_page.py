"""The zones command, and what its page does to the file."""

import base64
import json
import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import imageio.v3 as iio
import numpy as np
import pytest

from reprocs_video.results.zones_file import read_zones
from tests import staging
from tests.commands.live.running import request
from tests.commands.zones.editing import (
    drag,
    draw,
    in_file,
    of_rows,
    open_editor,
    saved,
    wait_for_state,
)
from tests.tools import PATIENCE, posix_only

NAME = '=<img src=x> "nest"'
FROM_LABELME = {
    "version": "5.4.1",
    "flags": {"checked": True},
    "shapes": [
        {
            "label": "nest",
            "points": [[40, 60], [120, 120]],
            "group_id": 7,
            "description": "by the wall",
            "shape_type": "rectangle",
            "flags": {"warm": True},
        }
    ],
    "imagePath": "twice as large.png",
    "imageData": None,
    "imageHeight": 240,
    "imageWidth": 320,
}


@contextmanager
def running(*arguments):
    command = [sys.executable, "-m", "reprocs_video", "zones", "--no-browser", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            found = (re.search(r"page is at (\S+)", line) for line in process.stderr)
            yield process, next(filter(None, found))[1]
        finally:
            process.kill()


def test_what_is_drawn_on_the_empty_scene_is_what_separate_counts(cli, page, clip, path, tmp_path):
    with running(clip, "--out", path, "--start", "1") as (process, url):
        assert staging.psnr(iio.imread(request(url + "scene").body), staging.scenery()) > 30
        open_editor(page, url)
        draw(page, "line", [(80, 110), (80, 10)])
        page.type("gate")
        draw(page, "scale", [(20, 100), (120, 100)])
        wait_for_state(page, "unsaved")
        assert "Type its length" in page.text("li.unsaved")
        page.type("50 cm")
        assert page.box(".side")["x"] < page.box(".side + .side")["x"]
        assert page.text(".side + .side") == "right"
        page.click("#done")
        wait_for_state(page, "done")
        assert process.wait(PATIENCE) == 0 and f"--zones {path}" in process.stderr.read()
    picture = iio.imread(base64.b64decode(json.loads(path.read_text())["imageData"]))
    assert picture.shape == (120, 160, 3)

    out = tmp_path / "out"
    cli("separate", clip, "--out", out, "--zones", path, "--outputs", "tracks", "--start", 5)
    summary, (crossing,) = staging.read_summary(out), staging.read_table(out / "crossings.csv")
    assert (summary["unit"], summary["pixel_length"]) == ("cm", pytest.approx(0.5, rel=0.01))
    assert (crossing["line"], crossing["direction"]) == ("gate", "left")  # from x = 130 to 35


def test_shapes_are_drawn_named_moved_deleted_and_opened_again(page, server, path):
    open_editor(page, server.url)
    draw(page, "area", [(10, 10), (50, 40)])
    page.type(NAME)
    draw(page, "area", [(100, 10)], [(150, 10)], [(150, 50)], [(100, 10)])
    draw(page, "circle", [(40, 90), (60, 90)])
    draw(page, "ignore", [(120, 90), (200, 150)])
    draw(page, "line", [(80, 20)], [(80, 100)])
    shapes = {
        NAME: ("rectangle", [[10, 10], [50, 40]]),
        "area 1": ("polygon", [[100, 10], [150, 10], [150, 50]]),
        "area 2": ("circle", [[40, 90], [60, 90]]),
        "ignore": ("rectangle", [[120, 90], [160, 120]]),
        "line 1": ("line", [[80, 20], [80, 100]]),
    }
    assert saved(page, path) == shapes

    open_editor(page, server.url)
    assert page.evaluate("document.querySelector('li input').value") == NAME
    assert page.evaluate("document.images.length") == 1
    drag(page, (30, 25), (5, 35))  # which stops at the edge
    drag(page, (40, 50), (45, 55))
    shapes[NAME] = "rectangle", [[0, 20], [45, 55]]
    page.click("li.line .flip")
    page.press("ArrowRight")
    shapes["line 1"] = "line", [[81, 100], [81, 20]]
    drag(page, (40, 95))
    page.press("Delete")
    del shapes["area 2"]
    assert saved(page, path) == shapes

    page.click("li.ignore .delete")
    assert "ignore" not in saved(page, path)
    page.click("#undo")
    assert saved(page, path) == shapes
    assert page.errors == [] and all(url.startswith(server.url) for url in page.requests)


def test_four_clicks_make_the_ground_and_it_waits_for_its_lengths(editor, server, path):
    corners = [[20, 110], [140, 110], [100, 30], [60, 30]]
    draw(editor, "ground", *([corner] for corner in corners))
    wait_for_state(editor, "unsaved")
    assert "7 m x 30 m" in editor.text(".fault")
    editor.type("7 m x 30 m")
    assert saved(editor, path) == {"ground 7 m x 30 m": ("polygon", corners)}
    assert read_zones(path).scale.unit == "m"
    open_editor(editor, server.url)
    assert of_rows(editor, "li.ground input", "value") == ["7 m x 30 m"]


def test_a_line_s_directions_are_named_in_its_row(editor, server, path):
    draw(editor, "line", [(80, 110), (80, 10)])
    editor.type("door")
    for side, name in (("left", "out"), ("right", "in")):
        editor.click(f"input[name={side}]")
        editor.type(name)
    assert list(saved(editor, path)) == ["door (left=out, right=in)"]
    open_editor(editor, server.url)
    assert of_rows(editor, "li input", "value") == ["door", "out", "in"]
    assert of_rows(editor, "text.side") == ["out", "in"]
    editor.click("input[name=right]", 0.9)
    editor.type(", up")
    wait_for_state(editor, "unsaved")
    assert "comma" in editor.text(".fault")
    assert list(in_file(path)) == ["door (left=out, right=in)"]


def test_a_labelme_file_keeps_its_size_and_its_other_fields(page, server, path):
    path.parent.mkdir()
    path.write_text(json.dumps(FROM_LABELME), "utf-16")
    iio.imwrite(path.with_name(FROM_LABELME["imagePath"]), staging.scenery((320, 240)))
    open_editor(page, server.url)
    page.resize(340, 700)
    assert not page.scrolls_sideways
    drag(page, (40, 45), (60, 45))
    assert saved(page, path) == {"nest": ("rectangle", [[40, 30], [80, 60]])}
    stored = json.loads(path.read_text())
    stored["shapes"][0]["points"] = FROM_LABELME["shapes"][0]["points"]
    assert stored == FROM_LABELME


def test_shapes_from_other_programs_are_shown_in_their_roles_and_kept(page, server, path):
    path.parent.mkdir()
    corners = [[50, 10], [90, 50], [50, 90], [10, 50]]
    ruler = "scale bar 4 m", "line", [[0, 100], [90, 100]]
    staging.write_zones(
        path, ("nose", "point", [[140, 20]]), ("Ignore hedge", "rotation", corners), ruler
    )
    open_editor(page, server.url)
    assert of_rows(page, "li .role") == ["point", "ignore", "scale"]
    drag(page, (140, 20), (120, 30))
    assert saved(page, path) == {
        "nose": ("point", [[120, 30]]),
        "Ignore hedge": ("polygon", corners),
        ruler[0]: ruler[1:],
    }
    assert page.errors == []


def test_moving_one_shape_leaves_the_others_as_they_were_written(page, server, path):
    path.parent.mkdir()
    staging.write_zones(
        path,
        ("nest", "rectangle", [[100, 10], [140, 40]]),
        ("two  words", "line", [[10.123456789, 100.00049], [90.7654321, 110]]),
        ("box", "rectangle", [[10, 10], [50, 10], [50, 40], [10, 40]]),
        ("Ignored: hedge", "rotation", [[70, 50], [90, 70], [70, 90], [50, 70]]),
    )
    before = json.loads(path.read_text())["shapes"]
    open_editor(page, server.url)
    drag(page, (120, 25), (120, 45))
    assert saved(page, path)["nest"] == ("rectangle", [[100, 30], [140, 60]])
    assert json.loads(path.read_text())["shapes"][1:] == before[1:]


@pytest.mark.parametrize(
    ("stored_kind", "kind", "corners"),
    [
        ("rectangle", "rectangle", [[20, 5], [80, 5], [80, 50], [20, 50]]),
        ("rotation", "polygon", [[20, 20], [80, 5], [60, 50], [20, 50]]),
    ],
)
def test_four_corners_keep_their_type_while_it_is_true(
    page, server, path, stored_kind, kind, corners
):
    def stored():
        wait_for_state(page, "saved")
        (shape,) = json.loads(path.read_text())["shapes"]
        return shape["shape_type"], np.round(shape["points"]).tolist()

    path.parent.mkdir()
    staging.write_zones(path, ("box", stored_kind, [[10, 10], [50, 10], [50, 40], [10, 40]]))
    open_editor(page, server.url)
    drag(page, (30, 25), (40, 35))
    moved = stored_kind, [[20, 20], [60, 20], [60, 50], [20, 50]]
    assert stored() == moved
    drag(page, (60, 20), (80, 5))
    assert stored() == (kind, corners)
    page.click("#undo")
    assert stored() == moved


@pytest.mark.parametrize(
    ("tool", "name", "label"),
    [
        ("ignore", "hedge", "ignore hedge"),
        ("ignore", "Ignore the tree", "Ignore the tree"),
        ("ignore", "scale 4 m", "ignore scale 4 m"),
        ("scale", "about 4 m", "scale about 4 m"),
        ("area", "fish scale", "fish scale"),
    ],
)
def test_a_shape_keeps_its_role_under_any_name(editor, path, tool, name, label):
    draw(editor, tool, [(10, 10), (50, 40)])
    editor.click("li input")
    editor.evaluate("document.activeElement.select()")
    editor.type(name)
    assert list(saved(editor, path)) == [label]
    assert [shape.role for shape in read_zones(path).shapes] == [tool]
    assert of_rows(editor, "li .role") == [tool]


@pytest.mark.parametrize(
    ("tool", "name", "fault"),
    [
        ("area", "ignore me", "the word 'ignore'"),
        ("area", "hedge (ignored)", "the word 'ignore'"),
        ("line", "scale 4 m", "the word 'scale'"),
        ("scale", "long", "such as 40 cm"),
        ("scale", "1,250 m", "thousands or decimals"),
    ],
)
def test_a_name_that_would_be_misread_is_refused_in_its_row(editor, path, tool, name, fault):
    draw(editor, "circle", [(100, 60), (120, 60)])
    draw(editor, tool, [(10, 10), (50, 40)])
    editor.type(name)
    wait_for_state(editor, "unsaved")
    assert of_rows(editor, "li.unsaved > input", "value") == [name]
    assert fault in editor.text("li.unsaved")
    assert of_rows(editor, "li .role") == ["area", tool]
    assert {shape.role for shape in read_zones(path).shapes} <= {"area", tool}


def test_a_row_that_is_not_saved_holds_back_no_other(editor, path):
    draw(editor, "scale", [(10, 100), (110, 100)])
    editor.type("4 m")
    old_scale = saved(editor, path)
    draw(editor, "scale", [(10, 110), (60, 110)])
    draw(editor, "area", [(10, 10), (50, 40)])
    editor.click("#done")
    wait_for_state(editor, "unsaved")
    assert in_file(path) == old_scale | {"area 1": ("rectangle", [[10, 10], [50, 40]])}

    editor.wait_for("document.activeElement.matches('li.unsaved input')")
    editor.type("2 m")
    assert list(saved(editor, path)) == ["scale 2 m", "area 1"]
    assert of_rows(editor, "li.unsaved") == []


@pytest.mark.parametrize(
    "fields",
    [{}, {"imageWidth": "320", "imageHeight": 240}, {"imagePath": "gone.png", "imageData": None}],
)
def test_a_saved_file_has_the_picture_that_labelme_needs(server, path, fields):
    path.parent.mkdir()
    path.write_text(json.dumps({"shapes": []} | fields))
    revision = server.site.load()["revision"]
    server.site.save([], revision)
    stored = json.loads(path.read_text())
    picture = iio.imread(base64.b64decode(stored["imageData"]))
    assert picture.shape == (stored["imageHeight"], stored["imageWidth"], 3)
    assert stored["imagePath"] == fields.get("imagePath", "scene.jpg")
    assert stored["imageHeight"] == fields.get("imageHeight", 120)


def test_what_cannot_be_saved_is_said_and_spoils_nothing(page, server, path):
    open_editor(page, server.url)
    draw(page, "area", [(10, 10), (50, 40)])
    before = saved(page, path)
    page.type(" ")
    page.click("#done")
    wait_for_state(page, "unsaved")
    assert "Type a name" in page.text("li.unsaved") and not server.site.is_done
    page.click("#undo")
    assert saved(page, path) == before

    path.write_text(json.dumps(FROM_LABELME))
    draw(page, "line", [(80, 20), (80, 100)])
    wait_for_state(page, "unsaved")
    assert "reload" in page.text("#notice") and json.loads(path.read_text()) == FROM_LABELME


def test_only_its_own_page_can_save(server, path):
    revision = json.loads(request(server.url + "zones").body)["revision"]
    url = f"{server.url}zones?revision={revision}"
    assert request(url, "POST", b"[]", Origin="http://site.example").status == 403
    assert request(url.replace(server.token, "x"), "POST", b"[]").status == 403
    assert request(url, "POST", b"[1]").status == request(url, "POST", b"{").status == 400
    assert not path.exists()
    assert request(url, "POST", b"[]").status == 200 and path.exists()


@posix_only
def test_a_result_gives_its_background_and_ctrl_c_writes_nothing(result, path):
    with running(result, "--out", path) as (process, url):
        shown = iio.imread(request(url + "scene").body)
        assert staging.psnr(shown, iio.imread(result / "background.png")) > 35
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 130 and "Nothing was drawn" in process.stderr.read()
    assert not path.parent.exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("my notes", "is not JSON"),
        ('{"name": "a package"}', "has no list"),
        (json.dumps(FROM_LABELME | {"imageWidth": 900}), "drawn on a 900x240 picture"),
    ],
)
def test_a_file_that_holds_anything_else_is_refused_and_kept(cli, clip, tmp_path, content, cause):
    (path := tmp_path / "other.json").write_text(content)
    done = cli("zones", clip, "--out", path, "--no-browser")
    assert done.exit_code == 1 and cause in done.stderr and path.read_text() == content
