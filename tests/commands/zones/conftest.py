import pytest

from reprocs_video.commands.common.server import PageServer
from reprocs_video.commands.zones.drawing import Drawing
from tests import staging
from tests.commands.zones.editing import open_editor


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new/zones.json"


@pytest.fixture
def server(path):
    with PageServer(Drawing(path, staging.scenery()), 0) as server:
        yield server


@pytest.fixture
def editor(page, server):
    """The browser, with the page open on an empty drawing. The page must raise no error."""
    open_editor(page, server.url)
    yield page
    assert page.errors == []
