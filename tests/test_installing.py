"""Installing harms no OpenCV that is there, and a library that won't load gets one line."""

import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement

from reprocs_video.engine.stages import network

PYPROJECT = Path(__file__).parent.parent / "pyproject.toml"


def requirements(system, machine="x86_64", extra=None):
    project = tomllib.loads(PYPROJECT.read_text(encoding="utf-8"))["project"]
    lines = project["dependencies"] + project["optional-dependencies"].get(extra, [])
    platform = {"sys_platform": system, "platform_machine": machine}
    return [r for r in map(Requirement, lines) if not r.marker or r.marker.evaluate(platform)]


@pytest.mark.parametrize(
    ("system", "extra", "builds"),
    [
        ("linux", None, []),
        ("linux", "headless", ["opencv-python-headless"]),
        ("win32", None, ["opencv-python"]),
        ("win32", "headless", ["opencv-python"]),
        ("darwin", None, ["opencv-python"]),
        ("darwin", "headless", ["opencv-python"]),
    ],
)
def test_opencv_without_windows_comes_only_when_asked_for(system, extra, builds):
    assert [r.name for r in requirements(system, extra=extra) if "opencv" in r.name] == builds


@pytest.mark.parametrize(
    ("machine", "name", "last_wheel", "next_release"),
    [
        ("x86_64", "numba", "0.62.1", "0.63.0"),
        ("x86_64", "opencv-python", "5.0.0.93", "5.1.0.95"),
        ("arm64", "opencv-python", "5.0.0.93", "5.1.0.95"),
    ],
)
def test_a_mac_gets_no_release_that_it_must_compile(machine, name, last_wheel, next_release):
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
