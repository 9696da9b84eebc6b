"""Works the drawing page as a user does, on a scene of 160 by 120."""

import numpy as np

from reprocs_video.results.zones_file import read_zones
from tests import staging


def wait_for_state(page, state):
    page.wait_for(f"document.body.dataset.state === {state!r}")


def open_editor(page, url):
    page.open(url)
    wait_for_state(page, "ready")


def shares(*points):
    return [(x / 160, y / 120) for x, y in points]


def drag(page, *points):
    page.drag("#canvas", *shares(*points))


def draw(page, tool, *strokes):
    page.click(f".tools [data-tool={tool}]")
    for stroke in strokes:
        drag(page, *stroke)


def saved(page, path):
    wait_for_state(page, "saved")
    return in_file(path)


def in_file(path):
    shapes = read_zones(path, staging.SIZE).shapes
    return {shape.label: (shape.kind, np.round(shape.points).tolist()) for shape in shapes}


def of_rows(page, selector, field="textContent"):
    return page.evaluate(f"[...document.querySelectorAll({selector!r})].map((n) => n.{field})")
