import pytest

from reprocs_video.pipeline import Job, run_job
from tests.pipeline import staging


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
