"""A result of `--max-rate` tells the same story as one of every frame."""

import pytest

from reprocs_video import process
from tests.staging import beep_span, read_table, read_video


def test_the_outputs_hold_the_chosen_frames_at_their_true_times(clip, tmp_path):
    result = process(clip, tmp_path, max_rate=6, outputs=["default", "clips"])
    summary, chosen = result.summary, [n / 5 for n in range(50)]
    assert (summary.frames, summary.end, summary.input.frame_rate) == (50, 10, 5)
    assert summary.settings["max_rate"] == 6
    assert [float(row["time"]) for row in read_table(tmp_path / "metrics.csv")] == chosen
    for name in ("mask.mkv", "background.mp4"):
        assert read_video(tmp_path / name)[0] == pytest.approx(chosen, abs=1e-3)
    limits = [
        float(row[k]) for row in read_table(tmp_path / "events.csv") for k in ("start", "end")
    ]
    assert limits == pytest.approx([1, 3, 6.5, 8.5], abs=0.45)
    assert beep_span(tmp_path / "background.mp4") == pytest.approx((7, 8), abs=0.1)
    heard = beep_span(tmp_path / "clips/event-0002.mp4")
    assert heard[0] + limits[2] - 1 == pytest.approx(7, abs=0.1)


@pytest.mark.parametrize("command", ["separate", "batch", "live"])
@pytest.mark.parametrize("rate", ["0", "nan", "fast"])
def test_a_rate_that_is_none_is_refused(cli, clip, tmp_path, command, rate):
    run = cli(command, clip, "--out", tmp_path / "out", "--max-rate", rate)
    assert run.exit_code == 2
    assert "rate" in run.stderr
    assert not (tmp_path / "out").exists()
