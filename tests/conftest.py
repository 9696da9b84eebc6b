import os

import pytest
from click.testing import CliRunner
from threadpoolctl import threadpool_limits

from reprocs_video.cli import main
from reprocs_video.commands.separate import Job, run_job
from tests import staging
from tests.browser import Browser
from tests.video.cameras import stand_ins


def pytest_configure():
    """As in the command: on small arrays, more BLAS threads only spin."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"


@pytest.fixture(autouse=True, scope="session")
def one_blas_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture
def cli():
    """Run the command in this process. A traceback fails the test."""

    def run(*arguments):
        return CliRunner().invoke(main, [str(a) for a in arguments], catch_exceptions=False)

    return run


@pytest.fixture
def page(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Ten seconds at 10 frames a second, with a beep from 7 to 8 s. Never change it."""
    path = tmp_path_factory.mktemp("clip") / "visits.mp4"
    return staging.write_clip(path, staging.TWO_VISITS, 10, sound="aac", beep=(7, 8))


@pytest.fixture(scope="session")
def result(clip, tmp_path_factory):
    """The result of `clip` with default options. Making it also compiles the engine."""
    out = tmp_path_factory.mktemp("result")
    run_job(Job(input=clip, out=out))
    return out


@pytest.fixture(scope="session")
def recording(tmp_path_factory):
    """What a camera might send."""
    return stand_ins.write_clip(tmp_path_factory.mktemp("recording") / "visit.ts")
