"""Small helpers for tests that wait on other threads and programs."""

import errno
import shutil
import socket
import sys
import time
from pathlib import Path

import pytest

PATIENCE = 120  # seconds; generous, because only a failing test ever waits this long
posix_only = pytest.mark.skipif(
    sys.platform == "win32", reason="Windows has no such signals, and moves no open file"
)
posix_files = pytest.mark.skipif(
    sys.platform == "win32", reason="needs links, named pipes, or names that Windows forbids"
)


def wait_until(condition, what="it", patience=PATIENCE):
    """Return the condition's first true value."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


def program(name, purpose):
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH; it is needed {purpose}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def hold_open(path, monkeypatch):
    """Open a file as another program would. Until it is closed, nothing can be renamed over it."""
    file, rename = path.open("rb"), Path.replace

    def as_on_windows(draft, target):
        if target == path and not file.closed:
            raise PermissionError(errno.EACCES, "Access is denied")
        return rename(draft, target)

    if sys.platform != "win32":
        monkeypatch.setattr(Path, "replace", as_on_windows)
    return file
