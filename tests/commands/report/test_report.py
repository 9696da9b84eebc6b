"""The report, on staged results whose truth is known."""

import base64
import csv
import json
import re
import shutil
import subprocess
from html.parser import HTMLParser

import imageio.v3 as iio
import numpy as np
import pytest

from reprocs_video.commands.report import figures, page
from reprocs_video.commands.report.wording import length, timecode
from reprocs_video.commands.separate import Job, run_job
from reprocs_video.results.reading.tables import Activity
from tests import staging

HOSTILE = '<img src=x onerror="alert(1)">&amp;.mp4'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text("utf-8"))
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def pictures(self, alt):
        sources = [a["src"] for tag, a in self.tags if tag == "img" and a["alt"].startswith(alt)]
        return [iio.imread(base64.b64decode(source.split(",")[1])) for source in sources]

    def boxes(self):
        styles = [attributes["style"] for tag, attributes in self.tags if tag == "i"]
        shares = [list(map(float, re.findall(r"[\d.]+", style))) for style in styles]
        return (np.array(shares) / 100 * np.tile(staging.SIZE, 2)).round().astype(int)


def script(time):
    """A box paces along y = 50 twice, the second time over a keyframe of the outputs."""
    return staging.visits((2, 4), (10.5, 13.5))(time)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("staged")
    clip = staging.write_clip(
        folder / "a.mp4", script, 16, tags={"creation_time": "2021-03-04T05:06:00Z"}
    )
    run_job(Job(input=clip, out=folder / "out", start=1))
    clip.unlink()  # a report must not need the input
    return folder / "out"


@pytest.fixture
def result(original, tmp_path):
    return shutil.copytree(original, tmp_path / "result")


@pytest.fixture
def report(cli):
    def run(folder, *options):
        done = cli("report", folder, *options)
        assert (done.exit_code, done.stdout) == (0, ""), done.stderr
        return Page(folder / "report.html")

    return run


def edit_summary(folder, **changes):
    path = folder / "summary.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def is_box(pixels):
    return np.abs(pixels.astype(int) - staging.COLOUR).max(axis=-1) < 45


def test_the_page_shows_the_scene_the_path_and_each_event(report, result):
    shown = report(result)
    (plate,), (heat,) = shown.pictures("The empty scene"), shown.pictures("A heat map")
    assert staging.psnr(plate, staging.scenery()) > 30
    tint = np.ptp(heat.astype(int), axis=2)
    assert tint[52:68, 30:110].min() > 25 and tint[:35].max() < 10 and tint[85:].max() < 10
    assert "0:02.0 to 0:04.0" in shown.text and "0:10.5 to 0:13.5" in shown.text
    assert "2021-03-04 05:06:02 UTC" in shown.text
    assert len(shown.boxes()) == 2
    for thumbnail, (x, y, width, height) in zip(
        shown.pictures("Event"), shown.boxes(), strict=True
    ):
        found = is_box(thumbnail)
        assert found[y : y + height, x : x + width].sum() == found.sum() > 300
        assert staging.psnr(thumbnail[:40], staging.scenery()[:40]) > 28


def test_the_page_needs_nothing_else_and_repeats_exactly(report, result):
    shown, first = report(result), (result / "report.html").read_bytes()
    links = [a[key] for _, a in shown.tags for key in ("src", "href") if key in a]
    assert links and all(link.startswith(("data:", "#")) for link in links)
    report(result)
    assert (result / "report.html").read_bytes() == first


def test_names_and_warnings_stay_text(report, result, tmp_path):
    source = json.loads((result / "summary.json").read_text())["input"] | {"name": HOSTILE}
    edit_summary(result, input=source, warnings=["<script>1</script> \udce9"])
    for folder in (result, tmp_path):
        shown = report(folder)
        assert "<script>1</script>" in shown.text
        assert not any(tag == "script" or "onerror" in a for tag, a in shown.tags)
    assert HOSTILE in report(result).text


@pytest.mark.parametrize(
    ("missing", "pictures", "says"),
    [
        (["background.png"], (1, 1, 2), ""),
        (["background.png", "background.mp4"], (0, 1, 2), "needs plate"),
        (["mask.mkv"], (1, 0, 2), "needs mask"),
        (["foreground.mp4"], (1, 1, 0), "place only"),
        (["metrics.csv"], (1, 1, 2), "amber bars"),
        (["events.csv"], (1, 1, 0), "needs events"),
        (["*.m??", "*.csv", "*.png"], (0, 0, 0), "needs metrics"),
    ],
)
def test_missing_outputs_cost_only_their_part(report, result, missing, pictures, says):
    for path in [path for pattern in missing for path in result.glob(pattern)]:
        path.unlink()
    shown = report(result)
    assert tuple(len(shown.pictures(alt)) for alt in ("The empty", "A heat", "Event")) == pictures
    assert says in shown.text


@pytest.mark.parametrize("share", [0, 0.02, 0.37, 0.81])
def test_a_killed_run_is_reported_as_far_as_it_got(report, result, share):
    edit_summary(result, status="running", frames=0, end=0)
    (result / "background.png").unlink()
    for path in [*result.glob("*.m??"), *result.glob("*.csv")]:
        path.write_bytes(path.read_bytes()[: round(share * path.stat().st_size)])
    shown = report(result)
    assert "has not ended, or was killed" in shown.text
    assert len(shown.pictures("A heat")) == (share > 0.3)


def test_damage_and_an_altered_table_are_warnings(report, result):
    edit_summary(result, status="partial", error="cut short after 15.90 s")
    (result / "events.csv").write_text((result / "events.csv").read_text().replace(",", ";"))
    text = report(result).text
    assert "cut short after 15.90 s" in text and "events.csv: not as it was written" in text


def test_a_small_budget_leaves_pictures_out_and_thorough_does_not(report, result, monkeypatch):
    with (result / "events.csv").open(newline="") as file:
        rows = list(csv.reader(file))
    with (result / "events.csv").open("w", newline="") as file:
        csv.writer(file).writerows([rows[0], *rows[1:] * 30])
    monkeypatch.setattr(page, "DECODING_BUDGET", 5e7)
    shown = report(result)
    assert 2 < len(shown.pictures("Event")) < 20 and "60 events" in shown.text
    assert all(is_box(thumbnail).sum() > 300 for thumbnail in shown.pictures("Event"))
    assert "--thorough" in shown.text
    assert len(report(result, "--thorough").pictures("Event")) == 60


def test_a_sampled_heat_map_says_so(report, result, monkeypatch):
    monkeypatch.setattr(page, "DECODING_BUDGET", 1e6)
    shown = report(result)
    assert "even sample" in shown.text and shown.pictures("A heat")


def test_ten_hours_make_a_small_plot_that_keeps_one_busy_frame():
    times = np.arange(900_000) / 25
    quiet = Activity(times, np.zeros(len(times)), np.zeros(len(times), bool))
    busy = quiet._replace(foreground=np.where(times == 20_000, 0.0005, 0))
    plots = [figures.activity_plot(activity, [], 0, 36_000) for activity in (quiet, busy)]
    assert plots[0] != plots[1] and len(plots[1]) < 200_000


def test_a_batch_lists_every_input_and_details_each_result(cli, report, tmp_path, monkeypatch):
    (tmp_path / "in/yard").mkdir(parents=True)
    staging.write_clip(tmp_path / "in/yard/=busy.mp4", staging.visits((1, 2)), 4)
    staging.write_clip(tmp_path / "in/calm.mp4", staging.visits(), 1)
    (tmp_path / "in/bad.mp4").write_text("no video")
    assert cli("batch", tmp_path / "in", "--out", tmp_path / "out", "--jobs", 1).exit_code == 1
    shown = report(tmp_path / "out")
    assert "3 inputs: 2 complete, 1 failed" in shown.text and "not a video" in shown.text
    assert tmp_path.name not in shown.text
    assert "No events." in shown.text and "No movement was found." in shown.text
    assert len(shown.pictures("The empty")) == 2 and len(shown.pictures("Event")) == 1

    monkeypatch.setattr(page, "MAX_SECTIONS", 1)
    shown = report(tmp_path / "out")
    assert len(shown.pictures("The empty")) == len(shown.pictures("Event")) == 1
    assert "calm.mp4" in shown.text


def test_wrong_places_are_refused(cli, result, tmp_path):
    (tmp_path / "empty").mkdir()
    for folder in (tmp_path / "empty", tmp_path / "absent", result / "mask.mkv"):
        done = cli("report", folder)
        assert done.exit_code == 1 and "no results here" in done.stderr
    assert cli("report", result, "--out", result / "mask.mkv").exit_code == 2
    assert cli("report", result, "--out", tmp_path / "new/page.html").exit_code == 0
    assert (tmp_path / "new/page.html").exists() and not (result / "report.html").exists()


def test_times_read_as_people_write_them():
    assert [timecode(time) for time in (0, 59.96, 3725.2)] == ["0:00.0", "1:00.0", "1:02:05.2"]
    assert [length(time) for time in (2, 59.99, 36_000)] == ["2.0 s", "1 min 0 s", "10 h 0 min"]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_browser_draws_the_objects(report, result, tmp_path):
    report(result)
    command = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking"]
    command += [f"--user-data-dir={tmp_path / 'profile'}", f"--screenshot={tmp_path / 'shot.png'}"]
    command += ["--host-resolver-rules=MAP * ~NOTFOUND"]
    command += ["--window-size=1200,1400", (result / "report.html").as_uri()]
    subprocess.run(command, check=True, capture_output=True, timeout=120)
    events = iio.imread(tmp_path / "shot.png")[900:, :, :3]
    assert is_box(events).sum() > 800


@pytest.mark.parametrize(
    "folder", ["/home/al o'private/my videos/", "C:\\Users\\private\\", "\\\\private\\share\\"]
)
def test_a_page_names_no_folder(report, result, tmp_path, folder):
    source = json.loads((result / "summary.json").read_text())["input"]
    source |= {"name": f"{folder}a: private/cam.mp4", "path": None}
    error = f"{folder}out/mask.mkv: cannot write (No space left); free some space"
    warnings = [f"{source['name']}: odd", f"OSError(5, '{folder}model.npz')"]
    edit_summary(result, input=source, status="failed", error=error, warnings=warnings[:1])
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken/summary.json").write_text("{")
    shutil.copytree(result, tmp_path / "other")
    edit_summary(tmp_path / "other", warnings=warnings)
    for shown in (report(result), report(tmp_path)):
        assert "private" not in shown.text and tmp_path.parent.name not in shown.text
        assert "mask.mkv: cannot write (No space left)" in shown.text


@pytest.mark.parametrize("name", ["notes.html", "result/report.html"])
def test_only_a_report_is_replaced(cli, result, tmp_path, name):
    (tmp_path / name).write_text("<p>mine")
    done = cli("report", result, *(["--out", tmp_path / name] if name == "notes.html" else []))
    assert done.exit_code == 1 and "not a report" in done.stderr
    assert (tmp_path / name).read_text() == "<p>mine"
