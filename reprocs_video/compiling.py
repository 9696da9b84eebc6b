"""How our inner loops are compiled."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit

_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": True, "error_model": "numpy"}
_SOURCES = ("*.py", "engine/**/*.py", "algorithms/**/*.py")  # all that a kernel can import


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` at its first call, and keep the machine code for later runs."""
    # numba renews its cache only when the kernel's own file changes, though it compiles in the
    # constants and kernels of other files. It names the cached files after the function.
    function.__qualname__ += f"-{_sources_digest()}"
    try:
        compiled = njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # neither the install folder nor the user's cache is writable
        return njit(**_OPTIONS)(function)
    if hasattr(compiled, "stats"):  # it has none where numba is switched off
        _remove_outdated(compiled.stats.cache_path)
    return compiled


@cache
def _sources_digest() -> str:
    """It covers the version, which is in one of those files."""
    paths = sorted(path for pattern in _SOURCES for path in Path(__file__).parent.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]


@cache
def _remove_outdated(folder: str) -> None:
    for path in Path(folder).glob("*.nb[ic]"):
        if _sources_digest() not in path.name:
            with suppress(OSError):
                path.unlink()
