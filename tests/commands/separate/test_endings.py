"""Real signals and a real write failure, on a real process."""

import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import av
import pytest

from reprocs_video.commands.common.stop import Stop
from reprocs_video.commands.separate import Job, run_job
from reprocs_video.results.outputs import OutputOptions
from tests import staging
from tests.staging import read_summary, read_table, read_video

resource = pytest.importorskip("resource", reason="needs POSIX signals and limits")
pytestmark = pytest.mark.usefixtures("result")  # the engine is compiled by then

COMMAND = [sys.executable, "-m", "reprocs_video", "separate"]
VIDEOS = ("background.mp4", "foreground.mp4", "mask.mkv", "alpha.mov")
PATIENCE = 120  # seconds; only a hang takes this long


@contextmanager
def fed_and_stalled(tmp_path, rate, seconds, rows):
    """A run whose pipe stays open, once it has written `rows` frames."""
    source = staging.write_clip(tmp_path / "in.mkv", staging.visits((1, 99)), seconds, rate)
    out, metrics = tmp_path / "out", tmp_path / "out" / "metrics.csv"
    command = [*COMMAND, "-", "--out", out, "--outputs", "default,pngs,alpha"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            process.stdin.write(source.read_bytes())
            process.stdin.flush()
            deadline = time.monotonic() + PATIENCE
            while not (metrics.exists() and len(read_table(metrics)) >= rows):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.01)
            yield process, out
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("number", "code", "rows"), [(signal.SIGINT, 130, 20), (signal.SIGTERM, 143, 170)]
)
def test_a_signal_closes_every_output_at_the_same_frame(tmp_path, number, code, rows):
    with fed_and_stalled(tmp_path, 10, 20, rows) as (process, out):
        if number == signal.SIGTERM:
            time.sleep(1)  # by now it waits on the pipe
        process.send_signal(number)
        assert process.wait(PATIENCE) == code
        closing_line = process.stderr.read().decode().splitlines()[-1]
    summary = read_summary(out)
    assert closing_line.startswith("Interrupted after")
    assert f"--start {summary['frames'] / 10:g} and another --out" in closing_line
    lengths = {len(read_video(out / name)[0]) for name in VIDEOS}
    lengths |= {len(read_table(out / "metrics.csv")), len(list((out / "masks").iterdir()))}
    assert summary["status"] == "interrupted"
    assert lengths == {summary["frames"]} and summary["frames"] >= rows
    assert read_table(out / "events.csv")[-1]["last_frame"] == str(summary["frames"] - 1)
    assert (out / "background.png").exists()


@pytest.mark.parametrize(("rate", "seconds"), [(1, 100), (10, 20)])
def test_after_kill_9_the_videos_play_and_the_folder_can_be_redone(
    cli, clip, tmp_path, rate, seconds
):
    with fed_and_stalled(tmp_path, rate, seconds, rate * seconds * 2 // 3) as (process, out):
        rival = cli("separate", clip, "--out", out, "--overwrite")
        process.kill()
        process.wait()
    assert rival.exit_code == 1 and "another run" in rival.stderr
    assert read_summary(out)["status"] == "running"
    reached = float(read_table(out / "metrics.csv")[-1]["time"])
    for name in VIDEOS:
        assert playable_until(out / name) >= reached - 5, name

    assert cli("separate", clip, "--out", out, "--overwrite", "--outputs", "mask").exit_code == 0
    assert sorted(path.name for path in out.iterdir()) == ["mask.mkv", "summary.json"]


def playable_until(path):
    """The process may have died in the middle of its last packet."""
    with av.open(path) as container:
        packets = (packet for packet in container.demux(video=0) if not packet.is_corrupt)
        return max(frame.time for packet in packets for frame in packet.decode())


@pytest.mark.parametrize("outputs", ["alpha,mask", "metrics"])
def test_a_write_failure_is_one_line(tmp_path, outputs):
    source = staging.write_clip(tmp_path / "in.mp4", staging.visits((0, 99)), 40, rate=25)
    out, limit = tmp_path / "out", 40_000
    run = subprocess.run(
        [*COMMAND, source, "--out", out, "--outputs", outputs, "--quiet"],
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    (line,) = run.stderr.splitlines()
    assert run.returncode == 1
    assert f"{out}/{outputs.split(',')[0]}" in line and "cannot write" in line
    assert read_summary(out)["status"] == "failed"


def test_a_caller_can_stop_a_job(clip, tmp_path):
    stop, output = Stop(), OutputOptions(outputs=("mask", "clips"))
    job = Job(input=clip, out=tmp_path, output=output, save_model=tmp_path / "model.npz")
    summary = run_job(job, stop=stop, progress=lambda p: p.frames == 25 and stop.request())
    assert (summary.status, summary.frames) == ("interrupted", 25)
    assert len(staging.read_masks(tmp_path)) == 25
    assert not (tmp_path / "model.npz").exists()
