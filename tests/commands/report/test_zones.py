"""Paths, time in zones and counts, on a box that crosses the picture one way and then back."""

import json
import re
import shutil

import cv2
import imageio.v3 as iio
import numpy as np
import pytest

from reprocs_video.commands.separate import Job, run_job
from tests import staging
from tests.commands.report.tools import edit_summary, is_box, keep_rows
from tests.tools import wait_until

AREA = "=<b>middle"
SHAPES = [
    {"label": AREA, "shape_type": "rectangle", "points": [[60, 30], [100, 90]]},
    {"label": "gate", "shape_type": "line", "points": [[80, 110], [80, 10]]},
    {"label": "ignore", "shape_type": "circle", "points": [[140, 15], [150, 15]]},
]


def there_and_back(time):
    """At 40 pixels a second; the middle is passed at 2.5 s and at 7.5 s."""
    if 1 <= time < 4:
        return [(round(10 + 40 * (time - 1)), 50)]
    return [(round(130 - 40 * (time - 6)), 50)] if 6 <= time < 9 else []


@pytest.fixture(scope="module")
def counted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("counted")
    (zones := folder / "zones.json").write_text(json.dumps({"shapes": SHAPES}))
    clip = staging.write_clip(folder / "a.mp4", there_and_back, 10)
    run_job(Job(input=clip, out=folder / "out", zones=zones, scale="10px=1cm"))
    clip.unlink()
    return folder / "out"


@pytest.fixture
def result(counted, tmp_path):
    return shutil.copytree(counted, tmp_path / "result", ignore=shutil.ignore_patterns("*.html"))


def test_paths_stays_and_crossings_are_shown_where_and_when_they_were(report, result):
    shown = report(result)
    assert f"{AREA} 2.0 s 2 visits" in shown.text and "gate 1 left ← 1 right →" in shown.text
    distance = sum(float(row["distance"]) for row in staging.read_table(result / "tracks.csv"))
    assert f"{distance:.4g} cm in all" in shown.text
    assert np.flatnonzero(shown.plot("right")).mean() == pytest.approx(225, abs=30)
    assert np.flatnonzero(shown.plot("left")).mean() == pytest.approx(675, abs=30)

    (paths,) = shown.pictures("Paths")
    scene = 0.7 * cv2.resize(staging.scenery(), paths.shape[1::-1])
    rows, columns = np.nonzero(np.abs(paths - scene).max(axis=2) > 60)
    found = np.array([columns.min(), columns.max(), rows.min(), rows.max()]) * 160 / paths.shape[1]
    assert found == pytest.approx([20, 140, 60, 60], abs=5)


def test_each_track_is_listed_with_its_distance_and_its_time_in_each_zone(report, result):
    shown, visits = report(result), staging.read_table(result / "visits.csv")
    tracks = staging.read_table(result / "tracks.csv")
    assert len(shown.pictures("Track")) == len(tracks) > 0
    for track in tracks:
        own = [visit for visit in visits if visit["track"] == track["track"]]
        inside = sum(float(visit["end"]) - float(visit["start"]) for visit in own)
        heading = f"{track['track']} {float(track['distance']):.4g} cm"
        assert re.search(rf"{heading} \S+ . \S+ {inside:.1f} s in {AREA}", shown.text)


def test_labels_name_the_paths_and_directions_and_stay_inside_the_picture(page, report, result):
    summary = staging.read_summary(result)
    corner = {
        "label": "ignore " + "x" * 40,
        "shape_type": "circle",
        "points": [[158, 118], [159, 118]],
    }
    summary["zones"]["shapes"].append(corner)
    edit_summary(result, zones=summary["zones"])
    report(result)
    page.open((result / "report.html").as_uri())
    page.resize(320, 640)
    labels = page.evaluate(
        """Object.fromEntries([...document.querySelectorAll('.view span')].map((label) => {
            const own = label.getBoundingClientRect();
            const view = label.parentNode.getBoundingClientRect();
            const margins = [own.left - view.left, view.right - own.right,
                             own.top - view.top, view.bottom - own.bottom];
            return [label.textContent, [own.left, Math.min(...margins)]];
        }))"""
    )
    assert {"1", "gate", AREA, corner["label"]} < set(labels)
    assert labels["left"][0] < labels["gate"][0] < labels["right"][0]
    assert min(margin for _, margin in labels.values()) > -0.5


def test_a_result_keeps_the_roles_that_its_release_gave_the_labels(report, result):
    for path in (result / name for name in ("summary.json", "visits.csv", "crossings.csv")):
        text = path.read_text().replace(f"'{AREA}", AREA).replace(AREA, "ignore hedge")
        path.write_text(text.replace("gate", "scale bar"))
    shown = report(result).text
    assert "ignore hedge 2.0 s 2 visits" in shown and "scale bar 1 left ← 1 right →" in shown


def test_named_directions_are_used_in_totals_counts_and_on_the_scene(cli, report, clip, tmp_path):
    line = "door (left=out, right=in)", "line", [[80, 110], [80, 10]]
    zones = staging.write_zones(tmp_path / "zones.json", line)
    cli("separate", clip, "--out", tmp_path / "all/one", "--zones", zones)
    counts = staging.read_summary(tmp_path / "all/one")["totals"]["lines"]["door"]
    text = report(tmp_path / "all").text
    assert counts["left"] and "door out in" in text
    assert "door {left} out {right} in".format(**counts) in text
    assert "door {left} out ← {right} in →".format(**counts) in text


def test_a_renamed_line_is_not_shown_as_never_crossed(report, result):
    (path := result / "crossings.csv").write_text(path.read_text().replace("gate", "door"))
    shown = report(result).text
    assert "no line is called 'door'" in shown and "gate 0 left" not in shown


def test_a_folder_of_results_adds_them_up(report, result, tmp_path):
    shutil.copytree(result, tmp_path / "second")
    assert f"{AREA} 4.0 s inside gate 2 left 2 right" in report(tmp_path).text


@pytest.mark.parametrize(
    ("name", "figure"),
    [("visits", " visit "), ("crossings", " left ←"), ("tracks", "cm in all"), ("paths", "A dot")],
)
def test_a_cut_table_gives_a_warning_and_no_figure(report, result, name, figure):
    keep_rows(result / f"{name}.csv", lambda rows: rows[: name in ("visits", "crossings")])
    text = report(result).text
    assert f"{name}.csv: does not agree" in text and figure not in text


def test_a_browser_shows_it_on_a_phone_and_in_the_dark(page, report, result, tmp_path):
    report(tmp_path)
    page.open((tmp_path / "report.html").as_uri())
    page.resize(320, 640)
    assert not page.scrolls_sideways
    for selector in ("td:nth-child(5)", ".tall svg", ".view"):
        assert 0 < page.box(selector)["left"] < page.box(selector)["right"] <= 320
    labels = page.evaluate(
        "[...document.querySelector('.axis').querySelectorAll('b')]"
        ".flatMap((label) => [...label.getClientRects()]).flatMap((box) => [box.left, box.right])"
    )
    assert len(labels) >= 4 and labels == sorted(labels)

    page.evaluate("document.querySelector('.events').scrollIntoView()")
    brightness = {}
    for scheme in ("light", "dark"):
        page.prefer(scheme)
        picture = wait_until(lambda: drawn(page), "the events' pictures")[0]
        brightness[scheme] = np.median(picture[:, 12])
    assert brightness["dark"] < 50 and brightness["light"] > 200

    page.click(".events li:last-child .watch")
    page.wait_for("document.querySelector('video')?.currentTime > 1")
    assert page.evaluate("document.querySelector('video').played.start(0)") == pytest.approx(1)
    assert page.errors == []


def drawn(page):
    picture = iio.imread(page.screenshot())[..., :3]
    return [picture] if is_box(picture).sum() > 800 else None
