"""Run an iterator in a thread, a bounded distance ahead of its consumer."""

import threading
from collections.abc import Iterator
from queue import SimpleQueue
from typing import Generic, TypeVar

Item = TypeVar("Item")


class _End:
    def __init__(self, error: BaseException | None = None) -> None:
        self.error = error


class ReadAhead(Generic[Item]):
    """An iterator over `items`, of which at most `depth` wait. Errors are raised in their turn."""

    def __init__(self, items: Iterator[Item], depth: int) -> None:
        # SimpleQueue.put is reentrant, which makes `stop` safe in a signal handler or finalizer.
        self._ready: SimpleQueue[Item | _End] = SimpleQueue()
        self._free_places: SimpleQueue[None] = SimpleQueue()
        self._stopped = False
        for _ in range(depth):
            self._free_places.put(None)
        self._thread = threading.Thread(target=self._fill, args=[items], name="reader", daemon=True)
        self._thread.start()

    def __iter__(self) -> Iterator[Item]:
        return self

    def __next__(self) -> Item:
        item = _End() if self._stopped else self._ready.get()
        if isinstance(item, _End):
            self._stopped = True
            raise item.error or StopIteration
        self._free_places.put(None)
        return item

    @property
    def is_finished(self) -> bool:
        return self._stopped and not self._thread.is_alive()

    def stop(self) -> None:
        """End the iteration, without waiting for the thread."""
        self._stopped = True
        self._free_places.put(None)
        self._ready.put(_End())

    def join(self, timeout: float | None) -> bool:
        """Wait for the thread, drop what it left, and say whether it has ended."""
        if self._thread is not threading.current_thread():
            self._thread.join(timeout)
        self._ready = SimpleQueue()
        return not self._thread.is_alive()

    def _fill(self, items: Iterator[Item]) -> None:
        try:
            for item in items:
                self._ready.put(item)
                self._free_places.get()
                if self._stopped:
                    break
        except BaseException as error:
            self._ready.put(_End(error))
        else:
            self._ready.put(_End())
