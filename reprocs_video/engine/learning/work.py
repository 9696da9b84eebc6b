"""Learning as generators that pause often, so that a camera's frames need not wait for it."""

from collections.abc import Callable, Generator, Iterable
from typing import Any, TypeVar

Result = TypeVar("Result")
Work = Generator[None, None, Result]
"""It pauses after about one pass over a picture, and returns its result."""


def each(function: Callable[..., Result], *arguments: Iterable[Any]) -> Work[list[Result]]:
    """`map`, with a pause after each call."""
    results = []
    for result in map(function, *arguments):
        results.append(result)
        yield
    return results


def advanced(work: Work[Result], steps: int) -> Result | None:
    """Do some more of `work`. Return its result once there is one."""
    try:
        for _ in range(steps):
            next(work)
    except StopIteration as end:
        return end.value
    return None


def finished(work: Work[Result]) -> Result:
    while (result := advanced(work, 1)) is None:
        pass
    return result
