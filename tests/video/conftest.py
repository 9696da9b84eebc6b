from functools import cache

import pytest

from tests.video import clips


@pytest.fixture(scope="session")
def kind(tmp_path_factory):
    """Return the path of a 100-frame clip, by its name in `clips.KINDS`. Never change it."""
    folder = tmp_path_factory.mktemp("kinds")
    return cache(lambda name: clips.write(folder / name, 100, **clips.KINDS[name]))
