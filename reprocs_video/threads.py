"""Share the cores between the decoder, the engine, the network and the encoders."""

import os
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext

import cv2
from threadpoolctl import threadpool_limits

_MAX_NETWORK_THREADS = 3  # as many as there are frames that wait for the network
_MAX_ENCODER_THREADS = 4  # each keeps frames of its own, and more would outrun the engine


def count_cores() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def network_threads(cores: int) -> AbstractContextManager[Executor | None]:
    """Threads for the network, if there are cores for them."""
    count = min(cores // 2, _MAX_NETWORK_THREADS)
    return ThreadPoolExecutor(count, "network") if count else nullcontext()


def encoder_threads(cores: int) -> int:
    """Threads for each encoder. Several run at once, beside the decoder and the engine."""
    return max(1, min(cores // 3, _MAX_ENCODER_THREADS))


@contextmanager
def single_threaded_maths() -> Iterator[None]:
    """Hold BLAS and OpenCV to one thread: on our small arrays, their pools only spin."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(before)
