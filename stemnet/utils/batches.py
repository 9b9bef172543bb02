"""Cutting work into batches."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

from stemnet.utils.errors import StemnetError

Item = TypeVar("Item")


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Lists of `size` items, and a shorter last one. `itertools` has this only from Python 3.12."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def by_length(words: Iterable[str], size: int) -> Iterator[list[str]]:
    """Batches of at most `size` equally long words, which fill an array without padding.

    The words of one length are dealt out in turn, so that no batch is much smaller than the others.
    """
    groups = defaultdict(list)
    for word in words:
        groups[len(word)].append(word)
    for group in groups.values():
        batches = -(-len(group) // size)
        yield from (group[first::batches] for first in range(batches))


def gathered(items: Iterable[Item], is_closed: Callable[[list[Item], Item], bool]) -> Iterator[list[Item]]:
    """Runs of neighbours, each until it `is_closed` to the next. What was read before a failure comes out before it."""
    run: list[Item] = []
    try:
        for item in items:
            if run and is_closed(run, item):
                yield run
                run = []
            run.append(item)
    except StemnetError:
        yield from filter(None, [run])
        raise
    yield from filter(None, [run])
