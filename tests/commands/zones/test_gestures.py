"""The mouse, the keys and a finger on the drawing page."""

import pytest

from tests.commands.zones.editing import (
    drag,
    draw,
    in_file,
    of_rows,
    saved,
    shares,
    wait_for_state,
)

PHONE = 390, 800
BOX = [(10, 10), (50, 40)]
ONE_BOX = {"area 1": ("rectangle", [[10, 10], [50, 40]])}
CORNERS = [[100, 10], [150, 10], [150, 50]]
CLICKS = [[corner] for corner in CORNERS]
WARNS_ON_LEAVING = "!dispatchEvent(new Event('beforeunload', {cancelable: true}))"


def test_undo_and_redo_take_one_corner_of_an_open_polygon(editor, path):
    draw(editor, "area", BOX)
    draw(editor, "area", *CLICKS, [(120, 90)])
    editor.press("z", "Ctrl")
    editor.click("#undo")
    assert saved(editor, path) == ONE_BOX
    editor.press("Z", "Ctrl", "Shift")
    drag(editor, CORNERS[0])
    assert saved(editor, path) == ONE_BOX | {"area 2": ("polygon", CORNERS)}


def test_just_after_drawing_the_keys_act_on_the_shape(editor, path):
    draw(editor, "area", BOX)
    editor.press("z", "Ctrl")
    assert saved(editor, path) == {}
    editor.press("y", "Ctrl")
    assert saved(editor, path) == ONE_BOX

    draw(editor, "line", [(80, 20), (80, 100)])
    editor.press("ArrowRight")
    assert saved(editor, path)["line 1"] == ("line", [[81, 20], [81, 100]])
    editor.press("Delete")
    assert saved(editor, path) == ONE_BOX


def test_a_typed_name_is_one_step_and_keeps_the_delete_key(editor, path):
    draw(editor, "area", BOX)
    for letter in "nest":
        editor.type(letter)
    editor.press("Delete")
    assert list(saved(editor, path)) == ["nest"]
    editor.press("z", "Ctrl")
    assert saved(editor, path) == ONE_BOX and of_rows(editor, "li input", "value") == ["area 1"]
    editor.click("#redo")
    assert list(saved(editor, path)) == ["nest"]
    assert of_rows(editor, "#redo", "disabled") == [True]


def test_a_double_click_on_delete_removes_one_shape(editor, path):
    for left in (10, 60, 110):
        draw(editor, "area", [(left, 10), (left + 30, 40)])
    editor.double_click("li .delete")
    assert list(saved(editor, path)) == ["area 2", "area 3"]


@pytest.mark.parametrize("button", ["#done", ".tools [data-tool=line]"])
def test_an_open_polygon_is_closed_and_kept(editor, path, button):
    draw(editor, "area", *CLICKS)
    assert editor.evaluate(WARNS_ON_LEAVING)
    editor.click(button)
    wait_for_state(editor, "done" if button == "#done" else "saved")
    assert in_file(path) == {"area 1": ("polygon", CORNERS)}
    assert not editor.evaluate(WARNS_ON_LEAVING)


def test_done_waits_for_a_shape_with_too_few_corners(editor, server, path):
    draw(editor, "area", *CLICKS[:2])
    editor.click("#done")
    editor.wait_for("!document.querySelector('#notice').hidden")
    assert "not finished" in editor.text("#notice") and not server.site.is_done
    editor.double_click("#canvas", *shares(CORNERS[2])[0])
    assert saved(editor, path) == {"area 1": ("polygon", CORNERS)}
    assert of_rows(editor, "#notice", "hidden") == [True]


@pytest.mark.parametrize("keys", [["Escape"], ["z", "Ctrl"]])
def test_a_key_cancels_the_drag_under_way(editor, path, keys):
    draw(editor, "area", BOX)
    place = editor.box("#canvas .body")
    for start in [(50, 40), (30, 25)]:  # a corner, and the whole shape
        with editor.dragging("#canvas", *shares(start, (90, 90))):
            assert editor.box("#canvas .body") != place
            editor.press(*keys)
        assert editor.box("#canvas .body") == place

    editor.click(".tools [data-tool=line]")
    with editor.dragging("#canvas", *shares((80, 20), (120, 100))):
        editor.press(*keys)
    assert saved(editor, path) == ONE_BOX and len(of_rows(editor, "#canvas .body")) == 1


def test_a_shape_can_be_deleted_while_it_is_dragged(editor, path):
    draw(editor, "area", BOX)
    with editor.dragging("#canvas", *shares((30, 25), (90, 90))):
        editor.press("Delete")
    assert saved(editor, path) == {}
    editor.click("#undo")
    assert saved(editor, path) == ONE_BOX


def test_a_rectangle_is_resized_by_any_corner(editor, path):
    draw(editor, "area", BOX)
    assert len(of_rows(editor, ".handle")) == 4
    drag(editor, (50, 10), (70, 5))
    drag(editor, (10, 40), (20, 60))
    assert saved(editor, path) == {"area 1": ("rectangle", [[20, 5], [70, 60]])}


def test_a_finger_places_close_corners_and_then_names_the_polygon(editor, path):
    editor.resize(*PHONE)
    corners = [[20, 20], [100, 20], [100, 80], [97, 83], [20, 80]]
    for place in shares(*corners, corners[0]):
        editor.touch("#canvas", place)
    assert saved(editor, path) == {"area 1": ("polygon", corners)}
    editor.type("nest")
    assert list(saved(editor, path)) == ["nest"]


@pytest.mark.parametrize("gesture", ["drag", "touch"])
def test_a_drag_may_start_just_outside_the_picture(editor, path, gesture):
    editor.resize(*PHONE)
    getattr(editor, gesture)("#canvas", *shares((-3, -3), (20, 20), (50, 40)))
    assert of_rows(editor, "li .role") == ["area"]
    assert saved(editor, path) == {"area 1": ("rectangle", [[0, 0], [50, 40]])}
    assert not editor.scrolls_sideways


def test_a_finger_moves_a_shape_and_its_corners(editor, path):
    editor.resize(*PHONE)
    draw(editor, "area", BOX)
    editor.touch("#canvas", *shares((30, 25), (35, 35), (40, 45)))
    editor.touch("#canvas", *shares((60, 30), (70, 20), (80, 10)))
    assert saved(editor, path) == {"area 1": ("rectangle", [[20, 10], [80, 60]])}


def test_labels_stay_inside_the_picture(editor):
    draw(editor, "line", [(160, 0), (160, 100)])
    editor.type("the gate on the far right")
    picture = editor.box("#canvas")
    labels = of_rows(editor, "#canvas text", "getBoundingClientRect().toJSON()")
    assert len(labels) == 3
    assert all(box["right"] <= picture["right"] and box["top"] >= picture["top"] for box in labels)
