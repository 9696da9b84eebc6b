"""How our inner loops are compiled."""

from collections.abc import Callable
from typing import Any

from numba import njit

_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": True, "error_model": "numpy"}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` at its first call, and keep the machine code for later runs."""
    try:
        return njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # neither the install folder nor the user's cache is writable
        return njit(**_OPTIONS)(function)
