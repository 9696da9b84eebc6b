"""The report agrees with the tables, and claims no more than they do."""

import numpy as np
import pytest

from reprocs_video.commands.common.stop import Stop
from reprocs_video.commands.separate import Job, clips, run_job
from reprocs_video.results.outputs import OutputOptions
from reprocs_video.results.reading import result as reading
from reprocs_video.results.segments import RECEIPT
from tests import staging
from tests.commands.report.tools import Page, edit_summary, keep_outputs, keep_rows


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
    assert np.flatnonzero(shown.plot("gap"))[[0, -1]] == pytest.approx([300, 479], abs=1)
    assert "with no frames for 3.0 s" in shown.text


def test_missing_footage_shows_without_metrics(report, result):
    keep_outputs(result, "events.csv")
    edit_summary(result, gaps=[[6, 9]])
    shown = report(result)
    assert np.flatnonzero(shown.plot("gap"))[[0, -1]] == pytest.approx([300, 479], abs=1)
    assert "with no frames for 3.0 s" in shown.text


def test_a_killed_run_without_metrics_gives_no_count_of_frames(report, result):
    kill_at(result, 15)
    keep_outputs(result, "events.csv")
    text = report(result).text
    assert "2 events" in text and "0 frames" not in text


def test_a_long_table_of_metrics_is_read_in_bins_that_keep_the_peaks(report, result, monkeypatch):
    before = report(result)
    monkeypatch.setattr(reading, "_MAX_ACTIVITY_ROWS", 20)
    folder = reading.CheckedFolder(result, reading.Summary.read(result))
    assert len(folder.activity.times) <= 21 and (folder.frames, folder.problems) == (150, {})
    assert report(result).plot("ink").max() == before.plot("ink").max()


def test_a_stop_while_clips_are_cut_leaves_whole_clips_and_whole_tables(
    clip, tmp_path, monkeypatch
):
    stop, encode = Stop(), clips.colour_picture
    monkeypatch.setattr(
        clips, "colour_picture", lambda f: (f.time > 7 and stop.request()) or encode(f)
    )
    output = OutputOptions(outputs=("events", "clips", "reel", "report"))
    assert run_job(Job(input=clip, out=tmp_path, output=output), stop=stop).status == "interrupted"
    assert [path.name for path in tmp_path.rglob("*.mp4")] == ["event-0001.mp4"]
    shown = Page(tmp_path / "report.html")
    assert "all the footage was examined" in shown.text and "not examined" not in shown.text
    assert "Not over" not in shown.text and not any("0002" in link for link in shown.links())


def test_ctrl_c_is_the_normal_end_of_a_recording(report, result):
    source = staging.read_summary(result)["input"] | {"duration": None}
    edit_summary(result, status="interrupted", input=source)
    assert "was not examined" in report(result).text
    (result / RECEIPT).write_text("{}")
    assert "was not examined" not in report(result).text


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
    keep_outputs(result, "events.csv", "mask.mkv")
    (result / "events.csv").unlink()
    masks = (result / "mask.mkv").read_bytes()
    (result / "mask.mkv").write_bytes(masks[: len(masks) // 2])
    shown = report(result)
    assert "events.csv: deleted" in shown.text and "mask.mkv: cut short" in shown.text
    assert not shown.pictures("A heat")
