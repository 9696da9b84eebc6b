"""How our inner loops are compiled, and kept for later runs."""

import hashlib
import pickle
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import serialize
from numba.core.caching import FunctionCache

_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": True, "error_model": "numpy"}
_SOURCES = ("*.py", "engine/**/*.py", "algorithms/**/*.py")  # all that a kernel can import


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` at its first call, and keep the machine code for later runs."""
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # neither the install folder nor the user's cache is writable
        compiled._cache = _KernelCache(function)  # numba has no public way to choose a cache
    return compiled


class _KernelCache(FunctionCache):
    """numba's cache, in files of our own. One that cannot be written is done without."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CheckedFiles(Path(self.cache_path), function)
        _remove_outdated(self.cache_path)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


class _CheckedFiles:
    """Keeps a file for each signature of a kernel, and takes a damaged one for missing.

    numba's own have no checksum, so it raises or crashes on what a power cut leaves. zlib has one.
    """

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        self._folder = folder
        self._name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"

    def load(self, key: object) -> Any:
        try:
            return pickle.loads(zlib.decompress(self._path(key).read_bytes()))
        except (OSError, zlib.error):
            return None

    def save(self, key: object, data: object) -> None:
        self._path(key).write_bytes(zlib.compress(serialize.dumps(data), level=1))

    def _path(self, key: object) -> Path:
        """numba's `key` holds the arguments' types, the processor and the kernel's own bytecode."""
        variant = _digest(repr((key, numba.__version__, sys.version)).encode())
        return self._folder / f"{self._name}-{_sources_digest()}-{variant}.nbi"


@cache
def _sources_digest() -> str:
    """Covers the constants and kernels that numba compiles in from other files, and our version."""
    paths = sorted(path for pattern in _SOURCES for path in Path(__file__).parent.glob(pattern))
    return _digest(b"".join(path.read_bytes() for path in paths))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


@cache
def _remove_outdated(folder: str) -> None:
    for path in Path(folder).glob("*.nb[ic]"):
        if _sources_digest() not in path.name:
            with suppress(OSError):
                path.unlink()
