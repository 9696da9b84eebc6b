"""The part of `concurrent.futures` that the engine uses, which itself starts no thread."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Generic, Protocol, TypeVar

Outcome = TypeVar("Outcome", covariant=True)


class Future(Protocol[Outcome]):
    def cancel(self) -> bool: ...

    def done(self) -> bool: ...

    def result(self) -> Outcome: ...


class Executor(Protocol):
    def submit(self, work: Callable[[], Outcome], /) -> Future[Outcome]: ...


@dataclass(frozen=True)
class _Finished(Generic[Outcome]):
    outcome: Outcome

    def cancel(self) -> bool:
        return False

    def done(self) -> bool:
        return True

    def result(self) -> Outcome:
        return self.outcome


class InThisThread:
    """An executor that does the work at once."""

    def submit(self, work: Callable[[], Outcome], /) -> Future[Outcome]:
        return _Finished(work())


def share_work(executor: Executor, work: Callable[[int], None], count: int) -> None:
    """Call `work` with each index. This thread takes the calls that `executor` has not begun."""
    futures = [executor.submit(partial(work, index)) for index in range(count)]
    for index, future in reversed(list(enumerate(futures))):
        if future.cancel():
            work(index)
        else:
            future.result()
