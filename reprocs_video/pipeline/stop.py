"""End a run early, between frames."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


class Interrupted(KeyboardInterrupt):
    """A run was stopped before it had anything to write."""


class Stop:
    """A request to stop, from any thread or from a signal."""

    def __init__(self) -> None:
        self.requested = False
        self.signal_number: int = signal.SIGINT
        self._waiting = False

    def request(self) -> None:
        self.requested = True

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
    def interruptible(self) -> Iterator[None]:
        """Mark work that writes nothing, which a signal may cut short with `Interrupted`.

        A stalled pipe or a long training would otherwise ignore Ctrl-C.
        """
        self._waiting = True
        try:
            if self.requested:
                raise Interrupted
            yield
        finally:
            self._waiting = False

    def _handle(self, number: int, _: object) -> None:
        if not self.requested:
            self.requested, self.signal_number = True, number
        if self._waiting:
            self._waiting = False
            raise Interrupted
