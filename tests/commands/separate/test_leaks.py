"""Many runs in one process leave it as they found it."""

import gc
import os
from pathlib import Path

import pytest

from reprocs_video import open_video, separate
from reprocs_video.commands.separate import Job, run_job
from reprocs_video.results.outputs import CHOICES, OutputOptions
from tests import staging

PROCESS = Path("/proc/self")
pytestmark = pytest.mark.skipif(not PROCESS.exists(), reason="reads Linux's /proc")


def usage():
    """Threads, native ones too; open files; and resident megabytes."""
    threads, files = (len(list((PROCESS / name).iterdir())) for name in ("task", "fd"))
    pages = int((PROCESS / "statm").read_text().split()[1])
    return threads, files, pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def whole_job(source, out):
    output = OutputOptions(outputs=CHOICES)
    assert run_job(Job(input=source, out=out, output=output, overwrite=True)).frames == 6


def to_the_end(source, _):
    assert sum(1 for _ in separate(open_video(source))) == 6


def stop_inside_with(source, _):
    with open_video(source) as video:
        assert next(separate(video)).index == 0


def stop_and_walk_away(source, _):
    for separation in separate(open_video(source)):
        if separation.index == 2:
            break


@pytest.mark.parametrize("run", [whole_job, to_the_end, stop_inside_with, stop_and_walk_away])
def test_fifty_runs_leave_threads_files_and_memory_flat(tmp_path, run):
    source = staging.write_clip(tmp_path / "in.mp4", staging.visits((0, 9)), 0.6, sound="aac")
    for _ in range(5):
        run(source, tmp_path / "out")
    gc.collect()
    threads, files, megabytes = usage()
    for _ in range(50):
        run(source, tmp_path / "out")
    after = usage()
    assert after[0] <= threads and after[1] <= files
    assert after[2] < megabytes + 25


def test_memory_stays_flat_with_length(tmp_path):
    source = staging.write_clip(tmp_path / "in.mp4", staging.visits((0, 999)), 60, rate=25)
    megabytes = {}

    def measure(progress):
        if progress.frames in (300, 1500):
            megabytes[progress.frames] = usage()[2]

    run_job(Job(input=source, out=tmp_path / "out"), progress=measure)

    assert megabytes[1500] - megabytes[300] < 10  # keeping each frame would add 35
