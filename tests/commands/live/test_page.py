import pytest

from tests.commands.live.browser import Browser
from tests.commands.live.running import Live, segments
from tests.staging import read_summary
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


def test_the_page_shows_the_camera_and_steers_the_engine(tmp_path):
    out = tmp_path / "out"
    with (
        Browser(tmp_path / "profile") as page,
        MjpegCamera() as camera,
        Live(tmp_path, camera.url + "/<b>", "--out", out, "--merge-gap", 0.5) as live,
    ):
        page.open(live.url)
        page.wait_for("document.body.dataset.state === 'watching'")
        assert page.text("#source") == f"http://{camera.place}/<b> · {WIDTH} × {HEIGHT}"
        assert float(page.text("#frame-rate")) > 0
        assert not page.evaluate(ORANGE_IN_TRACE)

        camera.scene.visitor = True
        page.wait_for("document.body.dataset.state === 'activity'")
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
        page.wait_for("document.body.dataset.state === 'watching'")
        assert page.text("#objects") == "1"
        page.click("#relearn")
        page.wait_for("document.getElementById('objects').textContent === '0'")

        page.click("#sensitivity", across=0.65)
        chosen = float(page.text("#sensitivity-value"))
        assert 1.5 < chosen < 3
        wait_until(lambda: round(live.status()["sensitivity"], 2) == chosen, "the new sensitivity")
        live.watch(2)

        assert page.errors == []
        assert all(url.startswith(live.url) for url in page.requests)
        live.stop()
        page.wait_for("document.body.dataset.state === 'stopped'")
    assert any("sensitivity" in warning for warning in read_summary(segments(out)[-1])["warnings"])
