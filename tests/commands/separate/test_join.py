"""Several files as one recording, and the reel."""

import os

import av
import numpy as np
import pytest

from reprocs_video.commands.separate import Job, run_job
from reprocs_video.results.outputs import OutputOptions
from tests import staging
from tests.staging import read_summary, read_table, read_video, write_clip

EMPTY = staging.visits()


def times(folder, *columns, table="events.csv"):
    return np.array([[float(row[c]) for c in columns] for row in read_table(folder / table)])


def tag(second):
    return {"creation_time": f"2026-05-01T10:{second // 60:02d}:{second % 60:02d}Z"}


def loud_spans(path):
    with av.open(path) as container:
        frames = container.decode(audio=0)
        loud = np.array([f.time for f in frames if np.abs(f.to_ndarray()).max() > 0.15])
    return [(run[0], run[-1]) for run in np.split(loud, np.flatnonzero(np.diff(loud) > 0.2) + 1)]


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    """Visits from 1 to 3 s and from 6.5 to 8.5 s, cut at 2 and 6 s, with sound of three kinds."""
    top = tmp_path_factory.mktemp("night")
    pieces = [
        ("a.mp4", 0, 2, "aac", (1, 1.5)),
        ("b.mkv", 2, 4, None, (0, 0)),
        ("=c.mkv", 6, 4, "pcm_s16le", (1, 2)),
    ]
    return [
        write_clip(
            top / name,
            lambda time, start=start: staging.TWO_VISITS(round(start + time, 3)),
            length,
            sound=sound,
            beep=beep,
            tags=tag(0),
        )
        for name, start, length, sound, beep in pieces
    ]


@pytest.fixture(scope="module")
def joined(night, tmp_path_factory):
    out = tmp_path_factory.mktemp("joined")
    output = OutputOptions(outputs=("events", "tracks", "mask", "overlay", "clips", "reel"))
    run_job(Job(input=night[0], join=tuple(night), out=out, output=output))
    return out


def test_joined_files_give_what_the_whole_recording_does(joined, result):
    for table, columns in (("events.csv", ["first_frame"]), ("tracks.csv", ["track"])):
        found, whole = (times(f, "start", "end", *columns, table=table) for f in (joined, result))
        np.testing.assert_allclose(found, whole, atol=0.01)
    assert read_video(joined / "mask.mkv")[0] == pytest.approx(np.arange(100) / 10)
    assert read_summary(joined)["warnings"] == []


def test_each_event_names_its_file_and_its_time_there(joined, night):
    rows = read_table(joined / "events.csv")
    assert [row["file"] for row in rows] == [str(night[0]), str(night[2])]
    np.testing.assert_allclose(times(joined, "file_time"), [[1], [0.5]], atol=0.11)
    assert rows[1]["start_clock"].startswith("2026-05-01T10:00:06")


def test_the_sound_runs_on_with_the_pictures(joined):
    np.testing.assert_allclose(loud_spans(joined / "overlay.mp4"), [(1, 1.5), (7, 8)], atol=0.06)
    start = times(joined, "start")[1, 0] - 1
    found = loud_spans(joined / "clips/event-0002.mp4")
    np.testing.assert_allclose(found, [(7 - start, 8 - start)], atol=0.06)


def test_the_reel_is_the_clips_in_a_row_with_their_sound_and_a_running_time(joined):
    shown, pictures = read_video(joined / "reel.mp4")
    first, second = (read_video(path)[1] for path in sorted((joined / "clips").iterdir()))
    assert shown == pytest.approx(np.arange(len(first + second)) / 10, abs=1e-3)
    assert staging.psnr(np.array(pictures)[:, :40], np.array(first + second)[:, :40]) > 30
    beep = len(first) / 10 + 7 - (times(joined, "start")[1, 0] - 1)
    assert loud_spans(joined / "reel.mp4")[1] == pytest.approx((beep, beep + 1), abs=0.06)
    captions = np.int16(pictures)[:, 107:, :60]
    assert (np.abs(np.diff(captions, axis=0)).max(axis=(1, 2, 3)) > 60).all()


def test_the_reel_marks_what_moved(cli, clip, tmp_path):
    cli("separate", clip, "--out", tmp_path, "--outputs", "reel", "--clip-margin", 3)
    pictures = np.int16(read_video(tmp_path / "reel.mp4")[1])
    is_green = pictures[..., 1] - pictures[..., ::2].max(axis=-1) > 100
    assert not is_green[:10].any() and not is_green[40:60].any()
    for index in (15, 25, 75):
        (rows, columns), (x, y) = np.nonzero(is_green[index]), staging.pacing(index / 10)
        found = columns.min(), rows.min(), columns.max(), rows.max()
        assert found == pytest.approx((x - 3, y - 3, x + 23, y + 23), abs=4)


def test_a_reel_shows_overlapping_margins_once(cli, clip, tmp_path):
    cli("separate", clip, "--out", tmp_path, "--outputs", "reel", "--clip-margin", 3)
    assert len(read_video(tmp_path / "reel.mp4")[0]) == 100
    np.testing.assert_allclose(loud_spans(tmp_path / "reel.mp4"), [(7, 8)], atol=0.08)


def test_with_no_event_there_is_no_reel_and_the_run_is_complete(cli, clip, tmp_path):
    done = cli("separate", clip, "--out", tmp_path, "--outputs", "reel", "--end", 0.9)
    assert (done.exit_code, read_summary(tmp_path)["files"]) == (0, [])


def test_start_and_end_are_times_of_the_whole_recording(cli, night, tmp_path):
    options = "--start", 5, "--end", 8, "--outputs", "events,metrics"
    cli("separate", "--join", *night, "--out", tmp_path, *options)
    np.testing.assert_allclose(times(tmp_path, "time", table="metrics.csv")[[0, -1], 0], [5, 7.9])
    np.testing.assert_allclose(times(tmp_path, "start", "file_time"), [[6.5, 0.5]], atol=0.11)


def dotted(pixels):
    pixels[20:25, 20:25] = 250
    return pixels


LATER = {
    "a car has parked": ({"script": lambda _: [(60, 40)]}, "does not carry on"),
    "another camera": ({"scene": lambda pixels: pixels[::-1, ::-1]}, "another view"),
    "dusk has come": ({"scene": lambda pixels: pixels * 0.6}, None),
    "a bird has landed": ({"scene": dotted}, None),
    "only the tag tells": ({"tags": tag(600)}, "begins 598 s after"),
}


@pytest.mark.parametrize("case", LATER)
def test_a_missing_file_or_another_camera_is_no_event(cli, tmp_path, case):
    changes, warning = LATER[case]
    first = write_clip(tmp_path / "a.mp4", EMPTY, 2, tags=tag(0))
    later = write_clip(tmp_path / "c.mp4", **{"script": EMPTY, "seconds": 3, "seed": 3} | changes)
    last = write_clip(tmp_path / "d.mp4", EMPTY, 2, seed=4)
    cli("separate", "--join", first, later, last, "--out", tmp_path, "--outputs", "events")
    summary = read_summary(tmp_path)
    assert (summary["status"], summary["frames"], summary["events"]) == ("complete", 70, 0)
    assert warning in summary["warnings"][0] if warning else not summary["warnings"]


def test_no_event_or_crossing_reaches_across_missing_footage(cli, tmp_path):
    files = [
        write_clip(tmp_path / f"{x}.mp4", lambda time, x=x: [(x, round(5 + 30 * time))], 3)
        for x in (10, 125)
    ]
    zones = staging.write_zones(tmp_path / "z.json", ("gate", "line", [[80, 120], [80, 0]]))
    cli("separate", "--join", *files, "--out", tmp_path, "--zones", zones, "--objects", 1)
    np.testing.assert_allclose(times(tmp_path, "start", "end"), [(0, 3), (3, 6)], atol=0.25)
    assert read_table(tmp_path / "crossings.csv") == []
    assert times(tmp_path, "distance", table="tracks.csv")[:, 0] == pytest.approx([174], rel=0.03)


def test_a_cut_file_is_named_and_the_next_follows_its_last_frame(cli, tmp_path):
    files = [write_clip(tmp_path / f"{n}.mkv", EMPTY, 6, seed=n) for n in (1, 2)]
    files[0].write_bytes(files[0].read_bytes()[: files[0].stat().st_size // 2])
    done = cli("separate", "--join", *files, "--out", tmp_path, "--outputs", "metrics")
    assert done.exit_code == 3 and "1.mkv is cut short" in read_summary(tmp_path)["error"]
    steps = np.diff(times(tmp_path, "time", table="metrics.csv")[:, 0])
    assert 60 < len(steps) < 110 and steps.min() > 0.09 and steps.max() < 0.5


@pytest.mark.parametrize(
    ("other", "says"), [("absent.mp4", "no such file"), ("small.mp4", "is 80x60"), ("-", "pipe")]
)
def test_a_file_that_cannot_be_joined_is_refused_first(
    cli, clip, tmp_path, monkeypatch, other, says
):
    monkeypatch.chdir(tmp_path)
    write_clip("small.mp4", EMPTY, 1, size=(80, 60))
    refused = cli("separate", "--join", clip, other, "--out", "out")
    assert refused.exit_code == 1 and says in refused.stderr
    assert not (tmp_path / "out").exists()


def test_what_two_files_share_is_counted_and_heard_once(cli, tmp_path):
    def from_4_s(time):
        return staging.TWO_VISITS(round(4 + time, 3))

    first = write_clip(tmp_path / "a.mp4", staging.TWO_VISITS, 9, sound="aac", beep=(7, 8))
    later = write_clip(tmp_path / "b.mp4", from_4_s, 6, sound="aac", beep=(3, 4), seed=3)
    cli("separate", "--join", first, later, "--out", tmp_path, "--outputs", "events,overlay")
    summary = read_summary(tmp_path)
    assert (summary["status"], summary["frames"]) == ("complete", 100)
    assert summary["warnings"] == [f"{later} repeats the last 5.0 s of {first}, which count once"]
    found = times(tmp_path, "start", "end", "file_time")
    np.testing.assert_allclose(found, [(1, 3, 1), (6.5, 8.5, 2.5)], atol=0.21)
    np.testing.assert_allclose(loud_spans(tmp_path / "overlay.mp4"), [(7, 8)], atol=0.06)


@pytest.mark.parametrize("kept_share", [0, 0.5], ids=["empty", "no index"])
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_file_that_a_power_cut_spoiled_costs_only_itself(cli, tmp_path, kept_share, place):
    files = [write_clip(tmp_path / f"{n}.mp4", EMPTY, 1, seed=n) for n in range(3)]
    os.truncate(files[place], int(files[place].stat().st_size * kept_share))
    done = cli("separate", "--join", *files, "--out", tmp_path, "--outputs", "events")
    summary = read_summary(tmp_path)
    assert (done.exit_code, summary["status"], summary["frames"]) == (3, "partial", 20)
    assert summary["error"].startswith(f"{files[place]} was left out (")


def test_several_inputs_need_join(cli, night, tmp_path):
    refused = cli("separate", *night, "--out", tmp_path)
    assert refused.exit_code == 2 and "--join" in refused.stderr
