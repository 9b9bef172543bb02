"""Where shards run. Results come back in order, so they never depend on the number of workers."""

import ctypes
import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any, Self, TypeVar

from stemnet.utils.errors import StemnetError
from stemnet.utils.progress import track

Shard = TypeVar("Shard")
Result = TypeVar("Result")

# The order of a threaded sum depends on the number of threads, and so would the results.
ONE_THREAD = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"], "1")
PR_SET_PDEATHSIG = 1


class Executor:
    """Runs shards in this process. Subclasses run them elsewhere, so functions and shards must pickle."""

    workers = 1

    def map(self, function: Callable[[Shard], Result], shards: Iterable[Shard], label: str = "") -> Iterator[Result]:
        """Results in the order of `shards`, which are taken only a little ahead of their use."""
        return track(self._results(function, shards), label, len(shards) if isinstance(shards, Sized) else None)

    def run(self, function: Callable[[Shard], Result], shards: Iterable[Shard], label: str = "") -> list[Result]:
        return list(self.map(function, shards, label))

    def _results(self, function: Callable[[Shard], Result], shards: Iterable[Shard]) -> Iterator[Result]:
        return map(function, shards)

    def close(self) -> None:
        """Stop the workers."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class PoolExecutor(Executor):
    """Keeps a bounded number of shards in flight on a pool of workers."""

    def _submit(self, *call: Any) -> Future:
        raise NotImplementedError

    def _results(self, function: Callable[[Shard], Result], shards: Iterable[Shard]) -> Iterator[Result]:
        pending: deque[Future] = deque()
        for shard in shards:
            pending.append(self._submit(_call_in, Path.cwd(), function, shard))
            if len(pending) >= 3 * self.workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


class LocalExecutor(PoolExecutor):
    """Worker processes on this machine, started at first use."""

    def __init__(self, workers: int | None = None) -> None:
        self.workers = workers or len(os.sched_getaffinity(0))
        self._pool: ProcessPoolExecutor | None = None

    def _submit(self, *call: Any) -> Future:
        if self._pool is None:
            context = multiprocessing.get_context("spawn")
            self._pool = ProcessPoolExecutor(self.workers, context, initializer=_start_worker, initargs=(os.getpid(),))
        return self._pool.submit(*call)

    def _results(self, function: Callable[[Shard], Result], shards: Iterable[Shard]) -> Iterator[Result]:
        try:
            yield from super()._results(function, shards)
        except BrokenProcessPool:
            self.close()
            raise StemnetError("a worker was killed, probably for lack of memory: lower cluster.workers") from None

    def close(self) -> None:
        if self._pool is not None:
            # A plain shutdown would wait for running shards, which after Ctrl-C can be minutes.
            for process in list(self._pool._processes.values()):
                process.kill()
            self._pool.shutdown(cancel_futures=True)
            self._pool = None


def die_with_parent() -> None:
    """Have Linux kill this process when the thread that started it ends."""
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def _start_worker(driver: int) -> None:
    die_with_parent()
    if os.getppid() != driver:
        os._exit(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ.update(ONE_THREAD)
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)


def _call_in(folder: Path, function: Callable[[Shard], Result], shard: Shard) -> Result:
    os.chdir(folder)
    return function(shard)
