"""One BLAS thread for small matrices. More only wait for each other, and on a busy machine for long."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

# Looking for the loaded libraries takes milliseconds.
_controller = cache(ThreadpoolController)


class _SharedLimit:
    """The limit is the whole process's, so the first thread to need it sets it, and the last to finish lifts it."""

    def __init__(self) -> None:
        self._lock, self._holders = threading.RLock(), 0

    @contextmanager
    def hold(self) -> Iterator[None]:
        with self._lock:
            self._holders += 1
            if self._holders == 1:
                self._limit = _controller().limit(limits=1, user_api="blas")
                # threadpoolctl ignores all other threads until this one has left a `with` block.
                with _controller().limit():
                    pass
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    with self._limit:
                        pass


one_blas_thread = _SharedLimit().hold
