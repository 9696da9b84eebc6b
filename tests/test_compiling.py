"""Compiled kernels are reused, but never once anything that went into them has changed."""

import shutil
import subprocess
import sys
from pathlib import Path

import reprocs_video

KERNEL = """
from reprocs_video.compiling import kernel
from reprocs_video.engine.constants import LEVEL

@kernel
def level():
    return LEVEL

print(level(), sum(level.stats.cache_hits.values()))
"""


def test_a_change_in_another_file_renews_a_kernel(tmp_path):
    engine = tmp_path / "reprocs_video" / "engine"
    engine.mkdir(parents=True)
    for name in ("compiling.py", "version.py"):
        shutil.copy(Path(reprocs_video.__file__).with_name(name), engine.parent)
    (engine.parent / "__init__.py").touch()
    (engine / "levels.py").write_text(KERNEL)

    def value_and_cache_hits():
        command = [sys.executable, "-B", "-c", "import reprocs_video.engine.levels"]
        return subprocess.check_output(command, cwd=tmp_path, text=True).split()

    (engine / "constants.py").write_text("LEVEL = 1")
    assert [value_and_cache_hits(), value_and_cache_hits()] == [["1", "0"], ["1", "1"]]
    (engine / "constants.py").write_text("LEVEL = 2")
    assert value_and_cache_hits() == ["2", "0"]
    (engine.parent / "version.py").write_text('VERSION = "9.0"')
    assert value_and_cache_hits() == ["2", "0"]
    assert len(list(engine.rglob("*.nbi"))) == 1
