import pytest
from click.testing import CliRunner

from reprocs_video.cli import main


@pytest.fixture
def cli():
    """Run the command in this process. A traceback fails the test."""

    def run(*arguments):
        return CliRunner().invoke(main, [str(a) for a in arguments], catch_exceptions=False)

    return run
