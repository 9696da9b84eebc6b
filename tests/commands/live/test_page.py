import subprocess
from itertools import pairwise

import numpy as np
import pytest

from reprocs_video.commands.common.server import PageServer
from reprocs_video.commands.live.preview import Preview, Readout
from reprocs_video.results.segments import CAMERA_LOST
from tests.commands.live.running import Live, segments
from tests.staging import read_summary, visits, write_clip, write_zones
from tests.tools import wait_until
from tests.video.cameras.stand_ins import HEIGHT, WIDTH, MjpegCamera

SHARES = f"""['input', 'background', 'foreground'].map((id) => {{
    const pen = document.getElementById(id).getContext('2d');
    const bytes = pen.getImageData(0, 0, {WIDTH}, {HEIGHT}).data;
    let red = 0, black = 0;
    for (let i = 0; i < bytes.length; i += 4) {{
        red += bytes[i] > 190 && bytes[i + 1] < 70;
        black += bytes[i] + bytes[i + 1] + bytes[i + 2] < 60;
    }}
    return {{red: red / {WIDTH * HEIGHT}, black: black / {WIDTH * HEIGHT}}};
}})"""
ORANGE_IN_TRACE = """(() => {
    const trace = document.getElementById('trace');
    const bytes = trace.getContext('2d').getImageData(0, 0, trace.width, trace.height).data;
    return bytes.some((red, i) => i % 4 == 0 && red == 255 && bytes[i + 2] < 100);
})()"""
PANES = ("input", "background")
PIXELS = "[...document.getElementById('%s').getContext('2d').getImageData(0, 0, 160, 120).data]"

RECORD_LABELS = """{
    // Where the labels below the trace begin and end, as they were last drawn.
    const pen = document.getElementById('trace').getContext('2d'), fill = pen.fillText;
    window.labels = [];
    pen.fillText = function (text, x, y) {
        const {actualBoundingBoxLeft: left, actualBoundingBoxRight: right} = pen.measureText(text);
        if (text.endsWith('%')) window.labels = [];
        else window.labels.push([x - left, x + right]);
        fill.call(pen, text, x, y);
    };
}"""


def wait_for_state(page, state):
    page.wait_for(f"document.body.dataset.state === {state!r}")


def wait_for_text(page, selector, text):
    page.wait_for(f"document.querySelector({selector!r}).textContent.includes({text!r})")


def test_the_page_shows_the_camera_and_steers_the_engine(page, tmp_path):
    out = tmp_path / "out"
    with (
        MjpegCamera() as camera,
        Live(tmp_path, camera.url + "/<b>", "--out", out, "--merge-gap", 0.5) as live,
    ):
        page.open(live.url)
        wait_for_state(page, "watching")
        assert page.text("#source") == f"http://{camera.place}/<b> · {WIDTH} × {HEIGHT}"
        assert float(page.text("#frame-rate")) > 0
        assert not page.evaluate(ORANGE_IN_TRACE)

        camera.scene.visitor = True
        wait_for_state(page, "activity")
        page.wait_for(f"{SHARES}[2].red > 0.02")
        shown, background, foreground = page.evaluate(SHARES)
        square = pytest.approx(30 * 30 / (WIDTH * HEIGHT), rel=0.3)
        assert (shown["red"], foreground["red"]) == (square, square)
        assert background == {"red": pytest.approx(0, abs=0.005), "black": 0}
        assert foreground["black"] > 0.9
        page.wait_for(ORANGE_IN_TRACE)
        assert page.text("#event-list li").endswith("now")

        camera.scene.visitor = False
        camera.scene.park()
        wait_for_state(page, "watching")
        assert page.text("#objects") == "1"
        page.click("#relearn")
        page.wait_for("document.getElementById('objects').textContent === '0'")

        page.click("#sensitivity", across=0.65)
        chosen = float(page.text("#sensitivity-value"))
        assert 1.3 < chosen < 2
        wait_until(lambda: round(live.status()["sensitivity"], 2) == chosen, "the new sensitivity")
        live.watch(2)

        assert page.errors == []
        assert all(url.startswith(live.url) for url in page.requests)

        camera.scene.visitor = True
        wait_for_state(page, "activity")
        live.stop()
        wait_for_state(page, "stopped")
        assert "Ctrl-C" in page.text("#notice") and page.text("#event-list li").endswith(" s")
    assert any("sensitivity" in warning for warning in read_summary(segments(out)[-1])["warnings"])


def test_relearning_is_confirmed_through_an_outage_and_amid_activity(page, tmp_path):
    with MjpegCamera() as camera, Live(tmp_path, camera.url, "--merge-gap", 60) as live:
        page.open(live.url)
        wait_for_state(page, "watching")
        camera.mode = "down"
        wait_for_text(page, "#notice", "Next try in")
        assert "URL" not in page.text("#notice")
        page.click("#relearn")
        wait_for_text(page, "#relearning", "when the camera is back")
        page.press("Tab", "Shift")  # to the slider
        page.press("Tab", "Shift")
        page.press("Enter")
        page.wait_for("document.fullscreenElement !== null")
        shown = page.evaluate("document.fullscreenElement.innerText")
        assert "Camera lost" in shown and camera.place in shown
        page.click("#foreground")

        camera.mode = "sending"
        wait_for_text(page, "#relearning", "learned again")
        assert page.evaluate("document.querySelector('figure').innerText") == "Input"
        camera.scene.visitor = True
        wait_for_state(page, "activity")
        page.click("#relearn")
        wait_for_text(page, "#relearning", "Relearning")
        wait_for_text(page, "#relearning", "learned again")
        assert page.text("#state") == "Activity"

        live.process.kill()
        wait_for_state(page, "gone")
        assert page.text("#event-list li").endswith("end unknown")


def test_a_frozen_pipe_is_a_lost_camera_and_its_end_is_an_end(page, recording, tmp_path):
    out, stream = tmp_path / "out", recording.read_bytes()
    live = Live(tmp_path, "-", "--out", out, stdin=subprocess.PIPE, bufsize=0)
    with live, live.process.stdin as pipe:
        pipe.write(stream[: len(stream) // 2])
        page.open(live.url)
        wait_for_state(page, "lost")
        assert "Waiting for it to send again" in page.text("#notice")
        assert page.text("#recording") == f"Waiting to record in {out}"
        pipe.write(stream[len(stream) // 2 :])
        pipe.close()
        wait_for_state(page, "ended")
        assert page.text("#notice") == "The source has come to its end."
        assert live.finish() == 0 and page.text("#recording") == f"Recorded in {out}"
    before, after = map(read_summary, segments(out))
    assert CAMERA_LOST in before["warnings"] and CAMERA_LOST not in after["warnings"]


def test_a_looped_file_plays_on_in_a_page_that_fits_a_phone(page, tmp_path):
    clip = write_clip(tmp_path / "second.mp4", visits(), 1)
    with Live(tmp_path, clip, "--loop") as live:
        page.open(live.url)
        page.resize(320, 560)
        page.evaluate(RECORD_LABELS)
        live.watch(25)
        assert live.notices == []
        labels = sorted(page.wait_for("window.labels.length && window.labels"))
        assert len(labels) > 1 and all(a[1] < b[0] for a, b in pairwise(labels))
        assert page.box("#sensitivity")["height"] >= 44 and not page.scrolls_sideways
        page.evaluate("scrollTo(0, 10000)")
        assert page.evaluate("scrollY") > 200 and 0 <= page.box("#state")["top"] < 100


def test_zones_and_counts_are_shown_until_the_duration_is_over(page, tmp_path):
    clip = write_clip(tmp_path / "a.mp4", visits((2.2, 4.2)), 5)
    zones = write_zones(
        tmp_path / "zones.json",
        ("<b>gate (left=out)", "line", [[80, 110], [80, 10]]),
        ("porch", "rectangle", [[60, 30], [100, 90]]),
    )
    options = "--zones", zones, "--region", "0,0,160,100", "--segment", 3, "--out", tmp_path / "out"
    with Live(tmp_path, clip, "--loop", *options) as live:
        page.open(live.url)
        wait_for_text(page, "#crossing-list", "<b>gate: out")
        page.wait_for("/gate[2-9] out.*porch[2-9] visits/.test(totals.textContent)")
        assert str(tmp_path / "out") in page.text("#recording")
        shown, background = (np.reshape(page.evaluate(PIXELS % id), (120, 160, 4)) for id in PANES)
        assert (shown - background)[12:25, 80, 1].mean() > 30  # the line
        assert shown[105:, :40, :3].mean() < 0.6 * background[105:, :40, :3].mean()
        assert page.errors == []
        live.stop()
    crossings = sum(notice.get("direction") == "out" for notice in live.notices)
    assert f"<b>gate: {crossings} crossed out" in live.messages


def test_the_end_of_the_duration_is_not_the_end_of_the_file(page, tmp_path):
    clip = write_clip(tmp_path / "a.mp4", visits(), 30)
    with Live(tmp_path, clip, "--duration", 8) as live:
        page.open(live.url)
        wait_for_state(page, "ended")
    assert page.text("#notice") == "The time given by --duration is over."


def test_the_page_is_told_of_a_failure(page):
    preview = Preview(Readout("camera 0", 1.0))
    with PageServer(preview, 0) as server:
        page.open(server.url)
        wait_for_text(page, "#source", "camera 0")
        ends = page.evaluate("[sensitivity.min, sensitivity.max].map((end) => 10 ** end)")
        assert ends == pytest.approx([0.3, 4], rel=0.02)
        preview.end("failed", "The run failed: <b>no space")
        wait_for_state(page, "failed")
    assert page.text("#notice") == "The run failed: <b>no space"
