import shutil

import pytest

from reprocs_video.commands.separate import Job, run_job
from tests import staging
from tests.commands.report.tools import Page


def script(time):
    """A box paces along y = 50 twice, the second time over a keyframe of the outputs."""
    return staging.visits((2, 4), (10.5, 13.5))(time)


@pytest.fixture(scope="package")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("staged")
    clip = staging.write_clip(
        folder / "a.mp4", script, 16, tags={"creation_time": "2021-03-04T05:06:00Z"}
    )
    run_job(Job(input=clip, out=folder / "out", start=1))
    clip.unlink()  # a report must not need the input
    return folder / "out"


@pytest.fixture
def result(original, tmp_path):
    return shutil.copytree(original, tmp_path / "result", ignore=shutil.ignore_patterns("*.html"))


@pytest.fixture
def report(cli):
    def run(folder, *options):
        done = cli("report", folder, *options)
        assert (done.exit_code, done.stdout) == (0, ""), done.stderr
        return Page(folder / "report.html")

    return run
