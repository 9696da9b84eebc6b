"""Reports on folders of results."""

import csv
import os
import shutil
import sys
from datetime import UTC, datetime, timedelta

import pytest

from reprocs_video.commands.report import page
from reprocs_video.results.batch_table import COLUMNS, write_table
from reprocs_video.results.segments import CAMERA_LOST, RECEIPT
from tests import staging
from tests.commands.report.tools import Page, edit_summary


def write_batch(out, statuses):
    out.mkdir(parents=True, exist_ok=True)
    rows = (
        dict.fromkeys(COLUMNS) | {"input": f"/card/{name}", "folder": name, "status": status}
        for name, status in statuses.items()
    )
    write_table(rows, out)


def test_a_batch_lists_every_input_and_details_each_result(cli, report, tmp_path):
    (tmp_path / "in/yard").mkdir(parents=True)
    staging.write_clip(tmp_path / "in/yard/=busy.mp4", staging.visits((1, 2)), 4)
    staging.write_clip(tmp_path / "in/calm.mp4", staging.visits(), 1)
    (tmp_path / "in/bad.mp4").write_text("no video")
    assert cli("batch", tmp_path / "in", "--out", tmp_path / "out", "--jobs", 1).exit_code == 1
    shown = Page(tmp_path / "out/report.html")
    assert len(list(tmp_path.rglob("*.html"))) == 1 and "at least 1 event" in shown.text
    assert "3 inputs: 2 complete, 1 failed" in shown.text and "not a video" in shown.text
    assert tmp_path.name not in shown.text
    assert "No events." in shown.text and "Nothing moved" in shown.text
    assert len(shown.pictures("The largest event")) == 1
    assert len(shown.pictures("The empty")) == 2 and len(shown.pictures("Event")) == 1


def test_a_second_batch_into_one_folder_hides_no_failure(cli, report, tmp_path):
    for day in ("monday", "tuesday"):
        (tmp_path / day).mkdir()
        (tmp_path / day / "cam.mp4").write_text(f"no video of {day}")
        cli("batch", tmp_path / day, "--out", tmp_path / "out")
    text = report(tmp_path / "out").text
    assert "2 inputs: 2 failed" in text and text.count("cam.mp4 failed") == 2


@pytest.mark.parametrize("status", ["failed", "pending", "changed", "interrupted"])
def test_an_older_result_does_not_hide_what_the_table_says(report, result, tmp_path, status):
    write_batch(tmp_path, {"result": status})
    shown = report(tmp_path)
    assert [a["data-status"] for _, a in shown.tags if "data-status" in a] == [status] * 2
    assert f"1 {status} · 2 events in earlier results" in shown.text

    os.utime(tmp_path / "batch.csv", (1e9, 1e9))  # as if it had been separated again since
    assert "1 complete · 2 events" in report(tmp_path).text


def test_failures_of_nested_batches_and_lost_results_are_listed(report, result, tmp_path):
    write_batch(tmp_path, {"result": "complete", "gone.mp4": "complete"})
    write_batch(tmp_path / "week/monday", {"bad.mp4": "failed"})
    text = report(tmp_path).text
    assert "3 inputs: 1 complete, 1 failed, 1 missing" in text and "week/monday/bad.mp4" in text


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_name_that_is_not_utf8_is_listed_once(report, result, tmp_path):
    name = os.fsdecode(b"caf\xe9.mp4")
    result.rename(tmp_path / name)
    write_batch(tmp_path, {name: "complete"})
    shown = report(tmp_path)
    assert "1 input: 1 complete" in shown.text
    assert "caf%E9.mp4/foreground.mp4#t=1.00" in shown.links()


def test_inputs_are_in_natural_order_and_pending_ones_make_totals_a_least(report, result, tmp_path):
    write_batch(tmp_path, {"clip10": "pending", "clip2": "pending", "result": "complete"})
    text = report(tmp_path).text
    assert text.index("clip2") < text.index("clip10") and "at least 2 events" in text


def test_a_page_shares_its_pictures_among_the_results(report, result, tmp_path, monkeypatch):
    shutil.copytree(result, tmp_path / "second")
    monkeypatch.setattr(page, "MAX_THUMBNAILS", 3)
    shown = report(tmp_path)
    assert len(shown.pictures("Event")) == len(shown.pictures("Track")) == 2
    assert shown.text.count("tracks.csv has them all") == 2


def test_a_cut_table_of_the_batch_is_a_warning(report, result, tmp_path):
    write_batch(tmp_path, {"result": "complete", "bad.mp4": "failed"})
    table = (tmp_path / "batch.csv").read_bytes()
    (tmp_path / "batch.csv").write_bytes(table[: table.index(b"failed")])
    assert "batch.csv: not as it was written" in report(tmp_path).text


def test_every_result_has_a_section_though_few_have_pictures(report, result, tmp_path, monkeypatch):
    report(shutil.copytree(result, tmp_path / "second"))
    monkeypatch.setattr(page, "MAX_DETAILED", 1)
    shown = report(tmp_path)
    assert len(shown.pictures("The empty")) == 1 and shown.text.count("0:10.5 to 0:13.5") == 2
    links, anchors = set(shown.links()), {f"#{a['id']}" for _, a in shown.tags if "id" in a}
    assert anchors == {"#inputs", "#result-1", "#result-2"} and anchors < links
    assert {"second/report.html", "second/foreground.mp4#t=9.50"} < links


def make_segment(original, folder, seconds_later, **changes):
    """Its events run from 2 to 4 s and from 10.5 to 13.5 s."""
    shutil.copytree(original, folder, ignore=shutil.ignore_patterns("*.m??", "*.png", "*.html"))
    (folder / RECEIPT).write_text("{}")
    clock = datetime(2021, 3, 4, 5, 6, tzinfo=UTC) + timedelta(seconds=seconds_later)
    source = staging.read_summary(folder)["input"] | {"start_clock": clock.isoformat()}
    edit_summary(folder, input=source, files=[], settings={"merge_gap": 2}, **changes)
    events = staging.read_table(folder / "events.csv")
    with (folder / "events.csv").open("w", newline="") as file:
        table = csv.DictWriter(file, events[0])
        table.writeheader()
        for event in events:
            clocks = {
                f"{end}_clock": (clock + timedelta(seconds=float(event[end]))).isoformat()
                for end in ("start", "end")
            }
            table.writerow(event | clocks)


@pytest.mark.parametrize(
    ("pause", "first", "events"),
    [(0, {}, 3), (1.9, {}, 3), (2.5, {}, 4), (1.9, {"warnings": [CAMERA_LOST]}, 4)],
)
def test_an_event_across_segments_counts_once(report, original, tmp_path, pause, first, events):
    make_segment(original, tmp_path / "b", 0, **first)
    make_segment(original, tmp_path / "a", 11.5 + pause)
    text = report(tmp_path).text
    assert f"2 complete · {events} events" in text
    assert ("Goes on from an earlier segment" in text) == (events == 3)
