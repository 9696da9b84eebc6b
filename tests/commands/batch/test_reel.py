"""One reel for a whole batch."""

import shutil

import numpy as np
import pytest

from tests import staging
from tests.commands.report.tools import is_box


@pytest.fixture
def batch(cli, tmp_path):
    (card := tmp_path / "card").mkdir()
    staging.write_clip(card / "clip2.mp4", staging.visits((1, 2)), 3, size=(200, 100))
    staging.write_clip(card / "clip3.mp4", staging.visits(), 1)
    staging.write_clip(card / "clip10.mp4", staging.visits((1, 3)), 4, sound="aac", beep=(2, 3))
    options = "--outputs", "events,reel", "--clip-margin", 9, "--jobs", 1
    return lambda: cli("batch", card, "--out", tmp_path / "out", *options)


def test_the_reel_has_each_clip_in_order_with_its_sound_and_stays_up_to_date(batch, tmp_path):
    reel = tmp_path / "out/reel.mp4"
    assert str(reel) in batch().stderr
    times, pictures = staging.read_video(reel)
    assert times == pytest.approx(np.arange(70) / 10, abs=0.02)
    shown = [index for index, picture in enumerate(pictures) if is_box(picture).sum() > 100]
    assert shown == [*range(10, 20), *range(40, 60)]
    assert staging.beep_span(reel) == pytest.approx((5, 6), abs=0.15)

    written = reel.stat().st_mtime_ns
    assert batch().exit_code == 0 and reel.stat().st_mtime_ns == written

    (tmp_path / "card/clip2.mp4").unlink()
    shutil.rmtree(tmp_path / "out/clip2.mp4")
    assert batch().exit_code == 0 and len(staging.read_video(reel)[0]) == 40


def test_a_reel_of_the_users_is_kept(batch, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/reel.mp4").write_text("mine")
    assert "is not a reel of ours" in batch().stderr
    assert (tmp_path / "out/reel.mp4").read_text() == "mine"
