"""Small helpers for tests that wait on other threads and programs."""

import shutil
import socket
import time

import pytest

PATIENCE = 60  # seconds; generous, because only a failing test ever waits this long


def wait_until(condition, what, patience=PATIENCE):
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
