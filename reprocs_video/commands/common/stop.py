"""End a run early, between frames."""

import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager


class Interrupted(KeyboardInterrupt):
    """A run was stopped before it had anything to write.

    A plain `KeyboardInterrupt` inside `exec`, which imports use, can force the exit code to 130.
    """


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
        with ExitStack() as handlers:
            for number in signal.Signals:
                is_nohup = number.name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN
                if number.name in ("SIGINT", "SIGTERM", "SIGHUP") and not is_nohup:
                    handlers.callback(signal.signal, number, signal.signal(number, self._handle))
            yield self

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
