import pytest

from reprocs_video.commands.common.pages.server import PageServer
from reprocs_video.commands.zones.site import ZonesSite
from tests import staging
from tests.commands.zones.editing import open_editor


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new/zones.json"


@pytest.fixture
def server(path):
    with PageServer(ZonesSite(path, staging.scenery()), 0) as server:
        yield server


@pytest.fixture
def editor(page, server):
    """The browser, with the page open on an empty drawing. The page must raise no error."""
    open_editor(page, server.url)
    yield page
    assert page.errors == []
