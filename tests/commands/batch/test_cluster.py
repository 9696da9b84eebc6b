"""A real Dask scheduler and two workers on 127.0.0.1, started with the manual's lines."""

import os
import shlex
import signal
import socket
import subprocess
from contextlib import ExitStack

import imageio.v3 as iio
import numpy as np
import pytest

from tests.commands.batch import tools
from tests.commands.batch.tools import FRAMES, rows, statuses, write_clip
from tests.staging import read_masks, read_summary
from tests.tools import wait_until

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    folder = tmp_path_factory.mktemp("dask")
    # Dask's default of three would only make the test of a crashing file slower.
    env = tools.environment(DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES="1", TMPDIR=str(folder))
    with ExitStack() as stack:
        for role in ("scheduler", "worker", "worker"):
            command = shlex.split(tools.documented(f"dask {role}").replace("8786", port))
            process = subprocess.Popen(command, cwd=folder, env=env, start_new_session=True)
            stack.enter_context(process)
            stack.callback(os.killpg, process.pid, signal.SIGKILL)
        with distributed.Client(f"tcp://127.0.0.1:{port}", timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        yield f"tcp://127.0.0.1:{port}"


def test_a_killed_worker_costs_nothing(address, tmp_path, cli, monkeypatch):
    names = ["a/cam.mp4", "b/cam.mp4", "stall.mp4"]
    for name in names:
        write_clip(tmp_path / "in" / name)
    monkeypatch.chdir(tmp_path)  # the workers run elsewhere, and must still find relative paths
    iio.imwrite("left.png", np.tile(np.repeat(np.uint8([255, 0]), 48), (64, 1)))
    out, note = tmp_path / "out", tmp_path / "out" / "stalled"
    process = tools.start(
        "batch", "in", "-o", "out", "--region", "left.png", "--scheduler", address
    )
    wait_until(lambda: note.exists() and note.read_text())

    os.kill(int(note.read_text()), signal.SIGKILL)

    assert tools.finish(process).returncode == 0
    assert statuses(out) == dict.fromkeys(names, "complete")
    cli("separate", "in/stall.mp4", "--out", "single", "--region", "left.png")
    assert read_masks(tmp_path / "single").any()
    for name in names:
        np.testing.assert_array_equal(read_masks(out / name), read_masks(tmp_path / "single"))


def test_a_stop_reaches_the_workers(address, tmp_path):
    clip, out = write_clip(tmp_path / "long.mp4", frames=4000), tmp_path / "out"
    process = tools.start("batch", clip, "--out", out, "--scheduler", address)
    wait_until((out / "long.mp4" / "metrics.csv").exists)

    process.send_signal(signal.SIGINT)

    assert tools.finish(process).returncode == 130
    wait_until(lambda: read_summary(out / "long.mp4")["status"] != "running")
    assert read_summary(out / "long.mp4")["status"] == "interrupted"


def test_a_file_that_crashes_every_worker_fails_alone(address, tmp_path):
    good, out = ["d.mp4", "e.mp4", "f.mp4"], tmp_path / "out"
    for name in ["crash.mp4", *good]:
        write_clip(tmp_path / "in" / name)

    result = tools.run("batch", tmp_path / "in", "--out", out, "--scheduler", address)

    assert result.returncode == 1
    assert statuses(out) == {"crash.mp4": "failed"} | dict.fromkeys(good, "complete")
    assert "crashed" in rows(out)["crash.mp4"]["cause"]
    assert all(len(read_masks(out / name)) == FRAMES for name in good)


def test_no_scheduler_is_one_clear_line(tmp_path):
    clip = write_clip(tmp_path / "cam.mp4")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"

        result = tools.run("batch", clip, "--out", tmp_path / "out", "--scheduler", address)

    assert result.returncode == 1
    assert result.stderr.startswith(f"Error: {address}: no Dask scheduler")
    assert result.stderr.count("\n") == 1
