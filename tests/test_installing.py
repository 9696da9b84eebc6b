"""Installing harms no OpenCV that is there, and a library that won't load gets one line."""

import site
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement

from hatch_build import BUILDS, DependenciesHook
from reprocs_video.engine.stages import network

PYPROJECT = Path(__file__).parent.parent / "pyproject.toml"
CONFIG = tomllib.loads(PYPROJECT.read_text(encoding="utf-8"))["tool"]["hatch"]["metadata"]["hooks"]


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """An empty venv's site-packages, and the user's."""
    paths = SimpleNamespace(**{name: tmp_path / name for name in ("venv", "user")})
    monkeypatch.setattr(site, "PREFIXES", [str(paths.venv)])
    monkeypatch.setattr(site, "getsitepackages", lambda: [str(paths.venv)])
    monkeypatch.setattr(site, "getusersitepackages", lambda: str(paths.user))
    return paths


def install(folder, name):
    record = folder / f"{name.replace('-', '_')}-4.11.0.86.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text(f"Name: {name}\nVersion: 4.11.0.86\n")


def requirements(system, machine="x86_64"):
    metadata, platform = {}, {"sys_platform": system, "platform_machine": machine}
    DependenciesHook(str(PYPROJECT.parent), CONFIG["custom"]).update(metadata)
    listed = map(Requirement, metadata["dependencies"])
    return [r for r in listed if not r.marker or r.marker.evaluate(platform)]


def opencv(system):
    return [r for r in requirements(system) if "opencv" in r.name]


@pytest.mark.parametrize(
    ("system", "build"),
    [("linux", "opencv-python-headless"), ("win32", "opencv-python"), ("darwin", "opencv-python")],
)
def test_an_empty_environment_gets_one_opencv(folders, system, build):
    (folders.venv / "cv2").mkdir(parents=True)  # as an uninstall can leave it
    assert [r.name for r in opencv(system)] == [build]


@pytest.mark.parametrize("system", ["linux", "win32", "darwin"])
@pytest.mark.parametrize("build", BUILDS)
def test_an_installed_opencv_is_kept(folders, system, build):
    install(folders.venv, build)
    [required] = opencv(system)
    assert required.name == build and "4.11.0.86" in required.specifier


def test_an_opencv_that_pip_did_not_install_is_kept(folders):
    (folders.venv / "cv2").mkdir(parents=True)
    (folders.venv / "cv2" / "__init__.py").touch()
    assert opencv("linux") == []


def test_the_users_opencv_counts_only_where_it_can_be_imported(folders):
    install(folders.user, "opencv-python")
    assert opencv("linux")[0].name == "opencv-python-headless"
    site.PREFIXES.append(sys.base_prefix)
    assert opencv("linux")[0].name == "opencv-python"


@pytest.mark.parametrize(
    ("machine", "name", "last_wheel", "next_release"),
    [
        ("x86_64", "numba", "0.62.1", "0.63.0"),
        ("x86_64", "opencv-python", "5.0.0.93", "5.1.0.95"),
        ("arm64", "opencv-python", "5.0.0.93", "5.1.0.95"),
    ],
)
def test_a_mac_gets_no_release_that_it_must_compile(
    folders, machine, name, last_wheel, next_release
):
    allowed = [last_wheel, next_release]
    for requirement in requirements("darwin", machine):
        if requirement.name == name:
            allowed = list(requirement.specifier.filter(allowed))
    assert allowed == [last_wheel]


@pytest.mark.parametrize(
    ("system", "failure", "advice"),
    [("win32", "ImportError", "Visual C++ runtime"), ("linux", "OSError", "install it again")],
)
def test_an_onnxruntime_that_fails_to_load_gets_one_line(
    cli, clip, tmp_path, monkeypatch, system, failure, advice
):
    (tmp_path / "onnxruntime.py").write_text(f"raise {failure}('DLL load failed')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "onnxruntime", raising=False)
    monkeypatch.setattr(network, "sys", SimpleNamespace(platform=system))
    network._session.cache_clear()

    refused = cli("separate", clip, "--out", tmp_path / "result", "--quiet")

    [line] = refused.stderr.splitlines()
    assert refused.exit_code == 1
    assert "onnxruntime cannot be loaded (DLL load failed)" in line and advice in line


@pytest.mark.parametrize("command", ["separate", "batch", "live"])
def test_a_missing_opencv_gets_one_line(clip, tmp_path, command):
    code = "import sys; sys.modules['cv2'] = None; from reprocs_video.cli import main; main()"
    arguments = [sys.executable, "-c", code, command, clip, "--out", tmp_path]

    refused = subprocess.run(arguments, capture_output=True, text=True)

    [line] = refused.stderr.splitlines()
    assert refused.returncode == 1 and "opencv-python-headless" in line
