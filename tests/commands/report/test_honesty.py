"""The report agrees with the tables, and claims no more than they do."""

import numpy as np
import pytest

from tests import staging
from tests.commands.report.tools import edit_summary, keep_rows


def kill_at(result, seconds):
    """Leave what a run leaves that is killed before its summary is first brought up to date."""
    edit_summary(result, status="running", frames=0, events=0, tracks=0, start=0, end=0)
    (result / "background.png").unlink()
    for name, column in (("metrics.csv", 1), ("events.csv", 2), ("tracks.csv", 2)):
        keep_rows(
            result / name,
            lambda rows, at=column: [r for r in rows if float(r.split(",")[at]) < seconds],
        )


@pytest.mark.parametrize(("seconds", "since"), [(3, "0:02.0"), (12, "0:10.5"), (9, None)])
def test_a_run_that_is_killed_amid_an_event_says_so(report, result, seconds, since):
    kill_at(result, seconds)
    text = report(result).text
    assert "No events" not in text and f"{seconds - 1}.0 s of 15.0 s from 0:01.0" in text
    assert f"moving from {since} on" in text if since else "was moving" not in text


def test_a_killed_run_without_tables_claims_nothing_before_its_start(report, result):
    kill_at(result, 0)
    text = report(result).text
    assert "0.0 s of 15.0 s from 0:01.0" in text and "No events" not in text


def test_a_partial_result_says_of_how_long(report, result, tmp_path):
    source = staging.read_summary(result)["input"] | {"duration": 90}
    edit_summary(result, status="partial", input=source)
    assert "15.0 s of 1 min 30 s" in report(result).text
    assert report(tmp_path).text.count("15.0 s of 1 min 30 s") == 2


def test_missing_footage_is_left_out_of_the_plot(report, result):
    keep_rows(result / "metrics.csv", lambda rows: rows[:50] + rows[80:])
    edit_summary(result, frames=120)
    shown = report(result)
    assert np.flatnonzero(shown.plot("ink") == 0).tolist() == list(range(300, 480))
    assert np.flatnonzero(shown.plot("gap")).tolist() == list(range(300, 480))
    assert "with no frames for 3.0 s" in shown.text


SPOILERS = {
    "a row short": lambda text: text[: text.rindex("\n", 0, -1) + 1],
    "cut within a row": lambda text: text[:-40],
    "a row twice": lambda text: text + text.splitlines(keepends=True)[-1],
    "only the header": lambda text: text.partition("\n")[0],
    "zeros at the end": lambda text: text[:-60] + "\0" * 60,
    "a column renamed": lambda text: text.replace("time", "when"),
    "empty": lambda text: "",
}


@pytest.mark.parametrize("spoil", SPOILERS.values(), ids=SPOILERS)
def test_a_spoiled_table_gives_a_warning_and_no_figures(report, result, tmp_path, spoil):
    for name in ("events.csv", "metrics.csv"):
        (result / name).write_text(spoil((result / name).read_text()))
    text = report(tmp_path).text
    assert text.count("events.csv: ") == text.count("metrics.csv: ") == 2  # table and section
    assert "at least 0 events" in text and "15.0 s ? ?" in text
    assert "No events" not in text and "0:02.0 to" not in text and " frames ·" not in text


@pytest.mark.parametrize("marks", [",.", ";,", "\t."])
def test_tables_as_a_spreadsheet_saves_them_give_the_same_page(report, result, marks):
    before = report(result).text
    for path in result.glob("*.csv"):
        header, *rows = path.read_text().translate(str.maketrans(",.", marks)).splitlines()
        path.write_bytes("\r\n".join([header, "", *rows]).encode("utf-8-sig"))
    assert report(result).text == before


@pytest.mark.parametrize("change", [{"events": 7}, {"frames": 9}, {"end": 99}, {"start": 12}])
def test_a_summary_that_disagrees_with_the_tables_gives_a_warning(report, result, change):
    edit_summary(result, **change)
    assert "does not agree with summary.json" in report(result).text


@pytest.mark.parametrize(
    "change",
    [
        *({"frames": "9"}, {"events": -1}, {"end": None}, {"end": float("nan")}, {"end": 0}),
        *({"status": "fine"}, {"settings": []}, {"warnings": [3]}, {"totals": {"lines": 1}}),
    ],
)
def test_a_summary_that_cannot_be_true_is_named(cli, report, result, tmp_path, change):
    edit_summary(result, **change)
    done = cli("report", result)
    assert done.exit_code == 1 and "summary.json: its values are damaged" in done.stderr
    assert "1 unreadable · at least 0 events" in report(tmp_path).text


def test_lost_and_cut_files_are_named(report, result):
    (result / "events.csv").unlink()
    masks = (result / "mask.mkv").read_bytes()
    (result / "mask.mkv").write_bytes(masks[: len(masks) // 2])
    shown = report(result)
    assert "events.csv: deleted" in shown.text and "mask.mkv: cut short" in shown.text
    assert "No movement" not in shown.text and not shown.pictures("A heat")
