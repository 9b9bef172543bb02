"""Lets a worker read a file once for all the shards that need it."""

from collections.abc import Callable
from functools import lru_cache, wraps
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def identity(path: Path) -> tuple[object, ...]:
    """Differs whenever the file may hold something else."""
    status = path.stat()
    return path.absolute(), status.st_ino, status.st_size, status.st_mtime_ns


def cached_by_file(read: Callable[[Path], T]) -> Callable[[Path], T]:
    """Keep what `read` made of the last two files, for as long as they are unchanged."""

    @lru_cache(maxsize=2)
    def cached(path: Path, _: object) -> T:
        return read(path)

    return wraps(read)(lambda path: cached(path, identity(path)))
