"""The part of `concurrent.futures` that the engine uses, which itself starts no thread."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

Outcome = TypeVar("Outcome", covariant=True)


class Future(Protocol[Outcome]):
    def done(self) -> bool: ...

    def result(self) -> Outcome: ...


class Executor(Protocol):
    def submit(self, work: Callable[[], Outcome], /) -> Future[Outcome]: ...


@dataclass(frozen=True)
class _Finished(Generic[Outcome]):
    outcome: Outcome

    def done(self) -> bool:
        return True

    def result(self) -> Outcome:
        return self.outcome


class InThisThread:
    """An executor that does the work at once."""

    def submit(self, work: Callable[[], Outcome], /) -> Future[Outcome]:
        return _Finished(work())
