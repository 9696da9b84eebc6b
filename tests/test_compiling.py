"""Compiled kernels are reused, but never once anything that went into them has changed.

No fault of the cache stops a run.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import reprocs_video
from reprocs_video.engine.kernels import are_cached

KERNEL = """
from reprocs_video.compiling import kernel
from reprocs_video.engine.constants import LEVEL

@kernel
def level():
    return LEVEL

print(level(), sum(level.stats.cache_hits.values()))
"""
DOUBLING = """
from reprocs_video.compiling import kernel

@kernel
def double(value):
    return 2 * value

print(double(3), double(0.25), sum(double.stats.cache_hits.values()))
"""


@pytest.fixture
def engine(tmp_path):
    """The folder of one kernel, in a package that has little else."""
    engine = tmp_path / "reprocs_video" / "engine"
    engine.mkdir(parents=True)
    for name in ("compiling.py", "version.py"):
        shutil.copy(Path(reprocs_video.__file__).with_name(name), engine.parent)
    (engine.parent / "__init__.py").touch()
    (engine / "levels.py").write_text(KERNEL)
    (engine / "constants.py").write_text("LEVEL = 1")
    return engine


def value_and_cache_hits(engine, prelude=""):
    command = [sys.executable, "-B", "-c", f"{prelude}\nimport reprocs_video.engine.levels"]
    return subprocess.check_output(command, cwd=engine.parent.parent, text=True).split()


def cached_files(engine):
    return list(engine.rglob("*.nb?"))


def test_a_change_in_another_file_renews_a_kernel(engine):
    assert [value_and_cache_hits(engine), value_and_cache_hits(engine)] == [["1", "0"], ["1", "1"]]
    (engine / "constants.py").write_text("LEVEL = 2")
    assert value_and_cache_hits(engine) == ["2", "0"]
    (engine.parent / "version.py").write_text('VERSION = "9.0"')
    assert value_and_cache_hits(engine) == ["2", "0"]
    assert len(cached_files(engine)) == 1


def test_compiling_is_not_announced_again_after_a_run(result):
    assert are_cached()


def test_each_signature_has_its_own_machine_code(engine):
    (engine / "levels.py").write_text(DOUBLING)
    assert value_and_cache_hits(engine) == ["6", "0.5", "0"]
    assert value_and_cache_hits(engine) == ["6", "0.5", "2"]


@pytest.mark.parametrize(
    "damaged",
    [lambda _: b"", lambda data: data[:-9], lambda data: data[:200] + bytes(512) + data[712:]],
    ids=["empty", "cut short", "a block of zeros"],
)
def test_a_damaged_file_is_replaced(engine, damaged):
    value_and_cache_hits(engine)
    for path in cached_files(engine):
        path.write_bytes(damaged(path.read_bytes()))
    assert [value_and_cache_hits(engine), value_and_cache_hits(engine)] == [["1", "0"], ["1", "1"]]


def test_a_file_that_can_be_neither_read_nor_replaced_is_done_without(engine):
    value_and_cache_hits(engine)
    for path in cached_files(engine):
        path.unlink()
        path.mkdir()  # unlike a file's mode, this stops root too
    assert value_and_cache_hits(engine) == ["1", "0"]


def test_a_full_disk_costs_only_the_cache(engine):
    pytest.importorskip("resource")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert value_and_cache_hits(engine, limit) == ["1", "0"]
    assert value_and_cache_hits(engine) == ["1", "0"]
