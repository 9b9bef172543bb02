"""One BLAS thread for small matrices. More only wait for each other: on a busy machine that took ten times as long."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

# Looking for the loaded libraries takes milliseconds.
_controller = cache(ThreadpoolController)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    with _controller().limit(limits=1, user_api="blas"):
        yield
