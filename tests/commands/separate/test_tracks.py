"""Tracks, visits and crossings, from a drawn clip through the real engine."""

import base64
import re

import cv2
import numpy as np
import pytest

from reprocs_video.commands.separate import Job, run_job
from reprocs_video.results.outputs import OutputOptions
from tests import staging
from tests.staging import read_summary, read_table, read_video

FORMULA = "=pen, <b>"
ZONES = [
    (FORMULA, "rectangle", [[120, 0], [220, 240]]),
    ("gate", "line", [[160, 240], [160, 0]]),
    ("ignore", "rectangle", [[0, 170], [320, 240]]),
    ("scale 50cm", "line", [[0, 0], [200, 0]]),
]


def script(time):
    """From 1 s, a box goes 100 pixels right, rests from 3 to 5 s, and is back at 7 s."""
    left = round(np.interp(time, [1, 3, 5, 7], [20, 120, 120, 20]))
    return [staging.pacing(time, y=95), *([(left, 40)] if 1 <= time < 7.05 else [])]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    top = tmp_path_factory.mktemp("tracks")
    clip = staging.write_clip(top / "in.mp4", script, 12)
    zones = staging.write_zones(top / "zones.json", *ZONES, size=(320, 240))
    output = OutputOptions(outputs=("boxes", "overlay"))
    run_job(Job(input=clip, out=top / "out", zones=zones, output=output))
    return top / "out"


def test_the_figures_are_those_of_the_drawn_path_in_the_drawn_unit(folder):
    (row,), boxes = read_table(folder / "tracks.csv"), read_table(folder / "boxes.csv")
    assert list(boxes[0])[-1] == "track"
    assert row.pop("arena") == ""
    assert {name: float(cell) for name, cell in row.items()} == {
        "track": int(boxes[0]["track"]),
        "start": pytest.approx(1, abs=0.1),
        "end": pytest.approx(7.1, abs=0.1),
        "distance": pytest.approx(100, rel=0.03),
        "mean_speed": pytest.approx(100 / 6, rel=0.03),
        "max_speed": pytest.approx(25, rel=0.05),
        "moving_seconds": pytest.approx(4.1, abs=0.3),
        "still_seconds": pytest.approx(2, abs=0.3),
        "median_area": pytest.approx(np.median([int(box["area"]) for box in boxes]) / 4, abs=0.5),
    }
    assert (read_summary(folder)["unit"], read_summary(folder)["pixel_length"]) == ("cm", 0.5)


def test_every_crossing_and_stay_is_right_and_a_name_is_no_formula(folder):
    crossings, visits = (read_table(folder / name) for name in ("crossings.csv", "visits.csv"))
    assert [row["direction"] for row in crossings] == ["right", "left"]
    assert [float(row["time"]) for row in crossings] == pytest.approx([2, 6], abs=0.1)
    assert [row["zone"] for row in visits] == [f"'{FORMULA}"] * 2
    times = [float(row[name]) for row in visits for name in ("start", "end")]
    assert times == pytest.approx([1.6, 2.6, 5.4, 6.4], abs=0.1)
    assert read_summary(folder)["totals"] == {
        "areas": {FORMULA: {"visits": 2, "seconds": pytest.approx(2, abs=0.1)}},
        "lines": {"gate": {"left": 1, "right": 1}},
    }


def test_the_summary_pictures_what_was_watched(folder):
    png = np.frombuffer(base64.b64decode(read_summary(folder)["watched"]), np.uint8)
    watched = cv2.imdecode(png, cv2.IMREAD_GRAYSCALE)
    assert watched.shape == (120, 160) and watched[:85].all() and not watched[85:].any()


def test_the_overlay_has_the_zones_a_trail_and_counts_that_run(folder):
    pictures = np.int16(read_video(folder / "overlay.mp4")[1])
    drawn = np.abs(pictures - staging.scenery()).max(axis=3) > 50
    assert drawn[0, 20:40, 79:82].any(axis=1).all()  # the gate
    assert drawn[28, 48:52, 35:55].any(axis=0).all() and not drawn[0, 48:52, 35:55].any()
    words = np.s_[54:66, 90:, 1]
    assert np.abs(pictures[80][words] - pictures[0][words]).max() > 80


def test_the_option_overrules_the_drawn_scale_and_the_totals_are_told(cli, folder, tmp_path):
    inputs = folder.parent / "in.mp4", "--zones", folder.parent / "zones.json", "--end", 4
    told = cli("separate", *inputs, "--scale", "10px=1m", "--outputs", "events", "--out", tmp_path)
    assert "gate: 0 crossed to the left, 1 to the right" in told.stderr
    distances = [float(row["distance"]) for row in read_table(tmp_path / "tracks.csv")]
    assert sum(distances) == pytest.approx(10, rel=0.03)


def test_named_directions_are_told_binned_and_reported(cli, folder, tmp_path):
    gate = "gate (left=out, right=in)", "line", [[80, 80], [80, 0]]
    zones, out = staging.write_zones(tmp_path / "zones.json", gate), tmp_path / "out"
    options = "--zones", zones, "--start", 0.5, "--end", 4, "--bin", 3, "--outputs", "overlay"
    told = cli("separate", folder.parent / "in.mp4", *options, "--out", out)
    assert "gate: 0 crossed out, 1 in" in told.stderr
    bins = [row for row in read_table(out / "bins.csv") if row["track"] == "all"]
    assert [(row["start"], row["gate:in"]) for row in bins] == [("0.500", "1"), ("3.500", "0")]
    assert cli("report", out).exit_code == 0
    assert re.search(r'class="right">(<[^>]*>)*1\b', (out / "report.html").read_text("utf-8"))


def test_a_point_among_the_zones_is_left_out_with_a_warning(cli, clip, tmp_path):
    shapes = ("nose", "point", [[5, 5]]), ("gate", "line", [[80, 110], [80, 10]])
    zones, out = staging.write_zones(tmp_path / "zones.json", *shapes), tmp_path / "out"
    done = cli("separate", clip, "--zones", zones, "--outputs", "overlay", "--end", 1, "--out", out)
    assert (
        done.exit_code == 0 and "points among the zones were left out: 1, as 'nose'" in done.stderr
    )
    totals = staging.read_summary(out)["totals"]
    assert (totals["areas"], list(totals["lines"])) == ({}, ["gate"])
    assert cli("report", out).exit_code == 0


@pytest.mark.parametrize(
    ("options", "code"),
    [
        (["--zones", "absent.json"], 1),
        (["--scale", "40cm"], 2),
        (["--outputs", "visits"], 2),
        (["--bin", "0"], 2),
        (["--outputs", "bins"], 2),
        (["--min-bout", "-1"], 2),
    ],
)
def test_a_fault_costs_one_line_and_writes_nothing(cli, clip, tmp_path, options, code):
    refused = cli("separate", clip, "--out", tmp_path / "out", *options)
    assert (refused.exit_code, refused.stderr.count("\n")) == (code, 1)
    assert not (tmp_path / "out").exists()
