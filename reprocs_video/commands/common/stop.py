"""End a run early, between frames."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Interrupted(KeyboardInterrupt):
    """A run was stopped before it had anything to write."""


class Stop:
    """A request to stop, from any thread or from a signal."""

    def __init__(self) -> None:
        self.requested = False
        self.signal_number: int = signal.SIGINT
        self._interruptible = False
        self._wake: Callable[[], None] | None = None

    def request(self) -> None:
        self.requested = True
        if wake := self._wake:
            wake()

    @contextmanager
    def on_signals(self) -> Iterator["Stop"]:
        """Let Ctrl-C, SIGTERM and a closed terminal request the stop. For the main thread."""
        names = [name for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
        before = {
            number: signal.getsignal(number) for number in map(signal.Signals.__getitem__, names)
        }
        for number, handler in before.items():
            if not (number.name == "SIGHUP" and handler == signal.SIG_IGN):  # as under nohup
                signal.signal(number, self._handle)
        try:
            yield self
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    @contextmanager
    def waking(self, wake: Callable[[], None]) -> Iterator[None]:
        """Within the block, a request also calls `wake`, to unblock a read from a stalled pipe."""
        self._wake = wake
        try:
            yield
        finally:
            self._wake = None

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Mark work that can be abandoned: a signal ends it at once with `Interrupted`."""
        self._interruptible = True
        try:
            if self.requested:
                raise Interrupted
            yield
        finally:
            self._interruptible = False
            if self.requested:  # a library may have swallowed the exception, or changed it
                raise Interrupted

    def _handle(self, number: int, _: object) -> None:
        if not self.requested:
            self.signal_number = number
            self.request()
        if self._interruptible:
            raise Interrupted
