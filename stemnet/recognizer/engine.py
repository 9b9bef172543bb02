"""What `Recognizer` knows of an engine, and how engines give out the results of many recordings."""

from collections.abc import Generator, Iterable, Iterator
from itertools import chain, groupby
from operator import itemgetter
from typing import Protocol, TypeVar

from stemnet.audio.chunking import Chunk
from stemnet.jobs.executor import Executor, ThreadExecutor
from stemnet.transcript.segment import Segment
from stemnet.utils.errors import StemnetError

Result = TypeVar("Result")
# A recording's number, with some of its results or its failure.
Outcome = tuple[int, list[Result] | StemnetError]


class Engine(Protocol):
    def transcribe(
        self, recordings: Iterable[Iterable[Chunk]], *, threads: int, spoken: bool, one_speaker: bool
    ) -> Iterator[Iterator[Segment]]:
        """For each recording, its segments in the order of their chunks."""


def open_threads(count: int) -> Executor:
    return ThreadExecutor(count) if count > 1 else Executor()


def by_recording(outcomes: Iterable[Outcome[Result]]) -> Generator[Iterator[Result], None, None]:
    """A recording that fails raises StemnetError from its own iterator, and the others go on."""
    for _, own in groupby(outcomes, key=itemgetter(0)):
        unread: list[Outcome[Result]] = []
        yield _results(chain(own, unread))
        # The caller wants the next recording, and may come back to this one.
        unread += own  # noqa: B031


def _results(outcomes: Iterable[Outcome[Result]]) -> Iterator[Result]:
    for _, outcome in outcomes:
        if isinstance(outcome, StemnetError):
            raise outcome
        yield from outcome
