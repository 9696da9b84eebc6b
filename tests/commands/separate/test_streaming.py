"""`--out -`, in real processes with real pipes."""

import io
import subprocess
import sys

import av
import numpy as np
import pytest

from reprocs_video.results.outputs import VIDEOS
from tests import staging
from tests.tools import PATIENCE, posix_only


def command(source, output, *options):
    start = [sys.executable, "-m", "reprocs_video", "separate", source]
    return [*start, "--out", "-", "--outputs", output, *options]


def test_the_streamed_mask_is_the_stored_one_and_nothing_is_written(clip, result, tmp_path):
    done = subprocess.run(command(clip, "mask"), cwd=tmp_path, capture_output=True, check=True)
    assert not list(tmp_path.iterdir())
    (tmp_path / "piped.mkv").write_bytes(done.stdout)
    masks = staging.read_video(tmp_path / "piped.mkv", "gray")[1]
    np.testing.assert_array_equal(masks, staging.read_video(result / "mask.mkv", "gray")[1])
    assert np.any(masks)


@pytest.mark.parametrize("output", [name for name in VIDEOS if name != "mask"])
def test_each_video_streams_as_matroska_with_its_sound(cli, clip, capfdbinary, output):
    assert cli("separate", clip, "--out", "-", "--outputs", output, "--end", 1).exit_code == 0
    with av.open(io.BytesIO(capfdbinary.readouterr().out)) as video:
        assert "matroska" in video.format.name and video.streams.audio
        assert [frame.time for frame in video.decode(video=0)] == pytest.approx(
            np.arange(10) / 10, abs=0.03
        )


@posix_only
def test_it_reads_a_pipe_and_ends_quietly_when_the_reader_leaves(tmp_path):
    source = staging.write_clip(tmp_path / "in.mkv", staging.visits((1, 3)), 10)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command("-", "overlay", "--quiet"), **pipes) as run:
        run.stdout.close()
        errors = run.communicate(source.read_bytes(), PATIENCE)[1]
    assert (run.returncode, errors) == (141, b"")


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ("separate", "needs --outputs with one of"),
        ("separate --outputs mask,overlay", "needs --outputs with one of"),
        ("separate --outputs events", "needs --outputs with one of"),
        ("separate --outputs mask --json", "--json"),
        ("separate --outputs mask --save-model m.npz", "--save-model"),
        ("batch", "only separate"),
        ("live", "only separate"),
    ],
)
def test_what_cannot_be_streamed_is_refused(cli, clip, tmp_path, monkeypatch, arguments, says):
    monkeypatch.chdir(tmp_path)
    refused = cli(*arguments.split(), clip, "--out", "-")
    assert refused.exit_code == 2 and says in refused.stderr
    assert not list(tmp_path.iterdir())
