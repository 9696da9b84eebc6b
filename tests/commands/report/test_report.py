"""The report, on staged results whose truth is known."""

import json
import re
import shutil
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest

from reprocs_video.commands.common.stop import Stop
from reprocs_video.commands.report import page
from reprocs_video.commands.report.timeline import Timeline, svg_path
from reprocs_video.commands.report.wording import length, timecode
from reprocs_video.commands.separate import Job, run_job
from reprocs_video.results.outputs import OutputOptions
from reprocs_video.results.tables import Activity
from tests import staging
from tests.commands.report.tools import Page, edit_summary, is_box, keep_outputs, keep_rows

HOSTILE = '<img src=x onerror="alert(1)">&amp;.mp4'


def test_the_page_shows_the_scene_the_path_and_each_event(report, result):
    shown = report(result)
    (plate,), (heat,) = shown.pictures("The empty scene"), shown.pictures("A heat map")
    assert staging.psnr(plate, staging.scenery()) > 30
    tint = np.ptp(heat[:600:5, ::5].astype(int), axis=2)
    assert tint[53:67, 40:110].min() > 25 and tint[:35].max() < 10 and tint[85:].max() < 10
    assert "0:02.0 to 0:04.0" in shown.text and "0:10.5 to 0:13.5" in shown.text
    assert "2021-03-04 05:06:02 UTC" in shown.text
    assert shows_the_box(shown.pictures("Event"), 2) and shows_the_box(shown.pictures("Track"), 2)


def shows_the_box(pictures, count):
    """Whether each of `count` pictures has the whole box, on the scene and not on black."""
    whole = all(is_box(p).sum() > 250 and np.median(p[~is_box(p)]) > 50 for p in pictures)
    return whole and len(pictures) == count


def test_the_page_needs_nothing_else_and_repeats_exactly(report, result):
    shown, first = report(result), (result / "report.html").read_bytes()
    loaded = [attributes["src"] for _, attributes in shown.tags if "src" in attributes]
    assert loaded and all(address.startswith("data:") for address in loaded)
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


VIDEOS = ("background.mp4", "foreground.mp4", "mask.mkv")


@pytest.mark.parametrize(
    ("kept", "pictures", "says"),
    [
        (("events.csv", "tracks.csv", "paths.csv", *VIDEOS), (1, 1, 2, 2), "amber bars"),
        (("events.csv", "thumbnails"), (0, 0, 2, 0), "needs plate"),
        (("events.csv", "background.png"), (1, 0, 0, 0), "place only"),
        (("heatmap.png",), (0, 1, 0, 0), "needs events"),
        ((), (0, 0, 0, 0), "needs metrics"),
    ],
)
def test_missing_outputs_cost_only_their_part(report, result, kept, pictures, says):
    keep_outputs(result, *kept)
    shown = report(result)
    found = [shown.pictures(alt) for alt in ("The empty", "A heat", "Event", "Track")]
    assert tuple(map(len, found)) == pictures and says in shown.text
    assert shows_the_box(found[2] + found[3], sum(pictures[2:]))


@pytest.mark.parametrize(
    ("output", "link"),
    [
        ("reel", "reel.mp4#t=5.00"),
        ("clips", "clips/event-0002.mp4"),
        ("side-by-side", "side-by-side.mp4#t=6.50"),
    ],
)
def test_any_video_gives_pictures_and_links(cli, report, clip, tmp_path, output, link):
    source = shutil.copy(clip, tmp_path)
    cli("separate", source, "--out", tmp_path / "out", "--outputs", f"events,foreground,{output}")
    Path(source).unlink()
    shown = report(tmp_path / "out")
    assert shows_the_box(shown.pictures("Event"), 2)
    assert without_tenths(shown.watch_links()[1]) == without_tenths(link)


def without_tenths(link):
    """The engine may see an event a frame late."""
    return re.sub(r"\.\d\d$", "", link)


def test_the_input_is_shown_and_played_for_as_long_as_it_is_the_same(cli, page, clip, tmp_path):
    source, out = Path(shutil.copy(clip, tmp_path)), tmp_path / "out"
    cli("separate", source, "--out", out, "--outputs", "events,foreground,report")
    shown = Page(out / "report.html")
    assert shows_the_box(shown.pictures("Event"), 2) and "if the page was moved" in shown.text
    page.open((out / "report.html").as_uri())
    page.click(".events li:last-child .watch")
    page.wait_for("document.querySelector('video')?.currentTime > 6")
    assert page.evaluate("location.href").startswith(source.as_uri())

    staging.write_clip(source, staging.visits(), 10)
    cli("report", out)
    shown = Page(out / "report.html")
    assert shown.watch_links()[0].startswith("foreground.mp4#") and "Watch cut-out" in shown.text


@pytest.mark.parametrize("share", [0, 0.02, 0.37, 0.81])
def test_a_killed_run_is_reported_as_far_as_it_got(report, result, share):
    edit_summary(result, status="running", frames=0, events=0, tracks=0, start=0, end=0)
    (result / "background.png").unlink()
    (result / "heatmap.png").unlink()
    for path in [*result.glob("*.m??"), *result.glob("*.csv")]:
        path.write_bytes(path.read_bytes()[: round(share * path.stat().st_size)])
    shown = report(result)
    assert "has not ended, or was killed" in shown.text
    assert len(shown.pictures("A heat")) == (share > 0.3)


def test_damage_and_an_altered_table_are_warnings(report, result):
    edit_summary(result, status="partial", error="cut short after 15.90 s")
    (result / "events.csv").write_text((result / "events.csv").read_text().replace("end", "stop"))
    text = report(result).text
    assert "cut short after 15.90 s" in text and "events.csv: not as it was written" in text


def test_a_small_budget_leaves_pictures_out_and_thorough_does_not(report, result, monkeypatch):
    keep_rows(
        result / "events.csv", lambda rows: [f"{n + 1}{row[1:]}" for n, row in enumerate(rows * 30)]
    )
    edit_summary(result, events=60)
    monkeypatch.setattr(page, "DECODING_BUDGET", 1e8)
    shown = report(result)
    assert 2 < len(shown.pictures("Event")) < 20 and "60 events" in shown.text
    assert all(is_box(thumbnail).sum() > 300 for thumbnail in shown.pictures("Event"))
    assert "--thorough" in shown.text
    assert len(report(result, "--thorough").pictures("Event")) == 60


def test_a_sampled_heat_map_says_so(report, result, monkeypatch):
    keep_outputs(result, "mask.mkv")
    monkeypatch.setattr(page, "DECODING_BUDGET", 1e8)
    shown = report(result)
    assert "even sample" in shown.text and shown.pictures("A heat")


def test_ten_hours_make_a_small_plot_that_keeps_one_busy_frame():
    times = np.arange(900_000) / 25
    busy = Activity(times, np.where(times == 20_001, 0.0005, 0), np.zeros(len(times), bool))
    peaks = Timeline(0, 36_000).peaks(busy, [])
    assert np.flatnonzero(peaks).tolist() == [500] and len(svg_path(peaks, 0.001)) < 100


def test_an_event_links_to_its_clip_or_else_its_moment(cli, report, result, tmp_path):
    assert report(result).watch_links() == ["foreground.mp4#t=1.00", "foreground.mp4#t=9.50"]
    (result / "clips").mkdir()
    shutil.copy(result / "foreground.mp4", result / "clips/event-0002.mp4")
    odd = result.rename(tmp_path / "a#1 %.mp4")
    cli("report", odd, "--out", tmp_path / "beside.html")
    assert Page(tmp_path / "beside.html").watch_links() == [
        "a%231%20%25.mp4/foreground.mp4#t=1.00",
        "a%231%20%25.mp4/clips/event-0002.mp4",
    ]
    cli("report", odd, "--out", tmp_path / "mail/away.html")
    away = Page(tmp_path / "mail/away.html")
    assert away.links() == [] and "no links to the videos, because" in away.text


def test_an_event_of_joined_files_names_its_file_but_no_folder(cli, report, tmp_path):
    (folder := tmp_path / "private").mkdir()
    scripts = {"a.mp4": staging.visits(), "b.mp4": staging.visits((1, 2))}
    files = [staging.write_clip(folder / name, script, 3) for name, script in scripts.items()]
    assert cli("separate", "--join", *files, "--out", tmp_path / "out").exit_code == 0
    for text in (report(tmp_path / "out").text, report(tmp_path).text):
        assert "0:04.0 to 0:05.0" in text and "0:01.0 in b.mp4" in text
        assert "private" not in text and "not agree" not in text


def test_joined_files_are_listed_with_their_seams_and_where_the_run_stopped(tmp_path):
    files = [tmp_path / name for name in ("mon/00.mp4", "tue/00.mp4", "tue/01.mp4")]
    for file, visit in zip(files, [(0.5, 1.5), (1.2, 2.5), (2, 2.5)], strict=True):
        file.parent.mkdir(exist_ok=True)
        staging.write_clip(file, staging.visits(visit), 3)
    output, stop = OutputOptions(merge_gap=1), Stop()
    job = Job(input=files[0], join=tuple(files), out=tmp_path / "out", output=output)
    run_job(job, stop=stop, progress=lambda done: done.frames == 50 and stop.request())
    shown = Page(tmp_path / "out/report.html")
    assert "mon/00.mp4 to tue/01.mp4 interrupted" in shown.text
    assert "as far as 0:02.0 in tue/00.mp4" in shown.text
    assert "mon/00.mp4 0:00.0 3.0 s 1 all tue/00.mp4 0:03.0 3.0 s 1 in part" in shown.text
    assert "tue/01.mp4 0:06.0 3.0 s not reached" in shown.text
    assert np.flatnonzero(shown.plot("seam")) == pytest.approx([540], abs=1)
    assert shown.text.count("Not over when the run stopped") == 1


def test_what_a_picture_ignores_is_darkened(cli, report, tmp_path):
    iio.imwrite(picture := tmp_path / "left.png", np.tile(np.arange(160) < 80, (120, 1)))
    clip = staging.write_clip(tmp_path / "a.mp4", staging.visits(), 1)
    cli("separate", clip, "--out", tmp_path / "out", "--ignore", picture)
    (plate,) = report(tmp_path / "out").pictures("The empty scene")
    light = plate.mean(axis=(0, 2)) / staging.scenery().mean(axis=(0, 2))
    assert light[:76].max() < 0.4 and light[84:].min() > 0.9


def test_regions_and_ignored_areas_are_shown(report, result):
    limits = {"region": ["10,20,100,80"], "ignore": ["30,40,5,6", "sha256:00"]}
    edit_summary(result, settings=staging.read_summary(result)["settings"] | limits)
    shown = report(result)
    assert "--region 10,20,100,80, --ignore 30,40,5,6, --ignore with a picture" in shown.text
    assert {a["class"]: a["points"] for tag, a in shown.tags if tag == "polygon"} == {
        "region": "10.0,20.0 110.0,20.0 110.0,100.0 10.0,100.0",
        "ignore": "30.0,40.0 35.0,40.0 35.0,46.0 30.0,46.0",
    }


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
        assert "private" not in shown.text and str(tmp_path.parent) not in shown.text
        assert "mask.mkv: cannot write (No space left)" in shown.text


@pytest.mark.parametrize("name", ["notes.html", "result/report.html"])
def test_only_a_report_is_replaced(cli, result, tmp_path, name):
    (tmp_path / name).write_text("<p>mine")
    done = cli("report", result, *(["--out", tmp_path / name] if name == "notes.html" else []))
    assert done.exit_code == 1 and "not a report" in done.stderr
    assert (tmp_path / name).read_text() == "<p>mine"
