import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from reprocs_video.engine.executor import share_work


def test_shared_work_is_done_once_even_while_the_executor_is_busy():
    done, release = [], threading.Event()
    with ThreadPoolExecutor(1) as executor:
        executor.submit(release.wait)
        share_work(executor, done.append, 5)
        release.set()

    assert sorted(done) == [0, 1, 2, 3, 4]


def test_an_error_in_shared_work_reaches_the_caller():
    with ThreadPoolExecutor(1) as executor, pytest.raises(ZeroDivisionError):
        share_work(executor, lambda index: 1 / index, 3)
