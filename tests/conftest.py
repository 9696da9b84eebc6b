import pytest
from click.testing import CliRunner

from reprocs_video.cli import main
from reprocs_video.commands.separate import Job, run_job
from tests import staging
from tests.video.cameras import stand_ins


@pytest.fixture
def cli():
    """Run the command in this process. A traceback fails the test."""

    def run(*arguments):
        return CliRunner().invoke(main, [str(a) for a in arguments], catch_exceptions=False)

    return run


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


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    """Our cameras are on this machine."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
