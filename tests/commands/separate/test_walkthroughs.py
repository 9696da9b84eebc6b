"""The commands of docs/tracks.md, against the paths that the sample clips were drawn from."""

import re
from pathlib import Path

import numpy as np
import pytest

from sample_clips.scenes import FRAME_RATE, FRAMES, arena
from tests.staging import read_table

ROOT = Path(__file__).parents[3]
MANUAL = (ROOT / "docs/tracks.md").read_text(encoding="utf-8")


@pytest.fixture
def walk(cli, tmp_path, monkeypatch):
    def run(name):
        monkeypatch.chdir(ROOT)
        (command,) = re.findall(rf"^reprocs-video (separate \S*/{name}/.*)", MANUAL, re.MULTILINE)
        return cli(*command.split(), "--out", tmp_path)

    return run


def test_the_open_field_test(walk, tmp_path):
    walk("arena")

    times, centimetres = np.arange(FRAMES) / FRAME_RATE, 60 / 708
    steps = [np.diff(mouse.route.place(times), axis=0) for mouse in arena().actors]
    drawn = sorted(np.hypot(*each.T).sum() * centimetres for each in steps)
    rester, runner = sorted(read_table(tmp_path / "tracks.csv"), key=lambda r: float(r["distance"]))
    assert [float(r["distance"]) for r in (rester, runner)] == pytest.approx(drawn, rel=0.03)
    assert (
        2.8 < float(rester["still_seconds"]) < 3.9
    )  # it rests for 3 s, and creeps before and after
    (visit,) = read_table(tmp_path / "visits.csv")
    assert visit["track"] == rester["track"]
    assert (float(visit["start"]), float(visit["end"])) == pytest.approx((0.82, 9.42), abs=0.1)


def test_the_traffic_count(walk, tmp_path):
    (printed,) = re.findall(r"```text\n(.*?)```", MANUAL, re.DOTALL)
    assert printed in walk("street").stderr
    assert len(read_table(tmp_path / "tracks.csv")) == 5
