import os
import signal
import subprocess
from datetime import datetime

import pytest

from tests.commands.live.running import Live, request, segments
from tests.staging import read_summary, read_table
from tests.tools import posix_only, program, wait_until
from tests.video.cameras.stand_ins import LOGIN, RATE, VISIT, MjpegCamera, RtspCamera, write_clip


def assert_no_password(live, out, *shown):
    stored = [path.read_bytes() for path in out.rglob("*") if path.is_file()]
    assert stored
    for text in (*stored, *shown, live.messages.encode(), repr(live.notices).encode()):
        assert b"s3cr" not in text


@posix_only
def test_a_file_plays_at_its_own_pace_opens_the_page_and_records_nothing(recording, tmp_path):
    (home := tmp_path / "home").mkdir()
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" | tee "{tmp_path}/opened"')
    browser.chmod(0o755)
    environment = os.environ | {"BROWSER": str(browser)}
    with Live(
        tmp_path, recording, "--min-duration", 0, browser=True, cwd=home, env=environment
    ) as live:
        url = live.url
        assert live.finish() == 0
    start, end = live.notices
    began = datetime.fromisoformat(start["start_clock"]).timestamp() - start["start"]
    assert (tmp_path / "stderr").stat().st_mtime - began > 3
    assert VISIT[0] - 0.3 <= end["start"] < end["end"] <= VISIT[1] + 0.3
    wait_until((tmp_path / "opened").exists, "the browser")
    assert (tmp_path / "opened").read_text().strip() == url
    assert not list(home.iterdir())


def test_ffmpeg_through_a_pipe(recording, tmp_path):
    options = [
        "-v",
        "quiet",
        "-re",
        "-stream_loop",
        "-1",
        "-i",
        recording,
        "-c",
        "copy",
        "-f",
        "mpegts",
    ]
    ffmpeg = subprocess.Popen(
        [program("ffmpeg", "as a sender"), *options, "-"], stdout=subprocess.PIPE
    )
    out = tmp_path / "out"
    with ffmpeg, Live(tmp_path, "-", "--out", out, stdin=ffmpeg.stdout) as live:
        live.watch(1)
        wait_until(lambda: live.notices, "an event")
        ffmpeg.terminate()
        assert live.finish() == 0
    assert [notice["event"] for notice in live.notices[:2]] == ["start", "end"]
    (facts,) = map(read_summary, segments(out))
    assert (facts["status"], facts["input"]["name"]) == ("complete", "standard input")
    assert VISIT[0] - 0.3 < live.notices[0]["start"] % 5 < VISIT[1]
    row = read_table(segments(out)[0] / "events.csv")[0]
    assert row["start_clock"] == live.notices[0]["start_clock"]


@posix_only
def test_sigterm_ends_a_run_whose_pipe_has_stalled(recording, tmp_path):
    live = Live(tmp_path, "-", "--out", tmp_path / "out", stdin=subprocess.PIPE)
    with live, live.process.stdin as pipe:
        pipe.write(recording.read_bytes())
        pipe.flush()
        wait_until(lambda: live.status()["frames"] and not live.status()["frame_rate"], "the stall")
        assert live.stop(signal.SIGTERM) == 143
    assert [read_summary(folder)["status"] for folder in segments(tmp_path / "out")] == [
        "interrupted"
    ]


def test_a_file_that_is_cut_short_is_partial(cli, tmp_path):
    whole, cut = tmp_path / "whole.mkv", tmp_path / "cut.mkv"
    write_clip(whole)
    cut.write_bytes(whole.read_bytes()[: whole.stat().st_size // 3])
    result = cli("live", cut, "--no-browser", "--out", tmp_path / "out")
    assert result.exit_code == 3
    assert "cut short" in result.stderr
    assert [read_summary(folder)["status"] for folder in segments(tmp_path / "out")] == ["partial"]


@posix_only
def test_rtsp_is_reconnected_and_only_a_real_visit_is_an_event(tmp_path):
    out = tmp_path / "out"
    with RtspCamera(tmp_path) as camera, Live(tmp_path, camera.url, "--out", out) as live:
        live.wait_for("watching")
        camera.switch_off()
        live.wait_for("lost")
        shown = request(live.url + "status").body
        camera.scene.park()
        camera.switch_on()
        live.watch(2 * RATE)
        assert live.notices == []

        camera.scene.visitor = True
        wait_until(lambda: live.notices, "the event's start")
        assert live.stop() == 130

    assert [notice["event"] for notice in live.notices] == ["start", "end"]
    assert f"rtsp://{camera.place}: connected again" in live.messages
    first, *_, last = segments(out)
    assert (read_summary(first)["status"], read_summary(last)["status"]) == (
        "complete",
        "interrupted",
    )
    assert (len(read_table(first / "events.csv")), len(read_table(last / "events.csv"))) == (0, 1)
    assert_no_password(live, out, shown)


@posix_only
def test_mjpeg_that_stalls_is_reconnected_with_no_false_event(tmp_path):
    out = tmp_path / "out"
    with MjpegCamera() as camera, Live(tmp_path, camera.url + "?key=s3cr", "--out", out) as live:
        live.wait_for("watching")
        camera.mode = "stalled"
        live.wait_for("lost")
        shown = request(live.url + "status").body
        camera.scene.repaint(seed=2)
        camera.mode = "sending"
        live.watch(3 * RATE)
        assert live.stop() == 130

    assert live.notices == []
    assert len(segments(out)) >= 2
    assert read_summary(segments(out)[-1])["input"]["frame_rate"] <= RATE + 1
    assert_no_password(live, out, shown)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--keep", "1GB"], "add --out"),
        (["--keep", "7"], "with its unit"),
        (["--duration", "0"], "duration must be"),
        (["--segment", "nan"], "segment must be"),
        (["--outputs", "clips"], "cut from a file"),
        ([f"rtsp://{LOGIN}@127.0.0.1/1"], "one source"),
    ],
)
def test_a_wrong_command_line(cli, recording, arguments, cause):
    result = cli("live", recording, "--no-browser", *arguments)
    assert result.exit_code == 2
    assert cause in result.stderr
    assert "s3cr" not in result.output


@pytest.mark.parametrize("source", ["-", "0", f"rtsp://{LOGIN}@127.0.0.1/1"])
def test_only_a_file_can_loop(cli, source):
    result = cli("live", source, "--loop", "--no-browser")
    assert result.exit_code == 2
    assert "--loop repeats a file" in result.stderr and "s3cr" not in result.output
