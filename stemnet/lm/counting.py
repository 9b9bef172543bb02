"""Counts n-grams: one batch of text at a time, and then the batches merged."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from stemnet.lm.corpus import refuse_past_limit
from stemnet.lm.kernel import kernel
from stemnet.lm.memory import Memory
from stemnet.lm.model import sentence_marks
from stemnet.lm.trie import ABSENT, Level, union

# The tokens, twice while they are joined, and two sorted tables of two columns.
SCRATCH_BYTES_PER_TOKEN = 24
POSITION, ROW = 0, 1
READ_AHEAD = 512


@dataclass(frozen=True)
class NgramCounts:
    levels: list[Level]
    counts: list[np.ndarray]  # int32 per level


def count_ngrams(blocks: Iterable[np.ndarray], vocabulary: list[str], order: int, memory: Memory) -> NgramCounts | None:
    """Count blocks of whole sentences. None if there is no sentence."""
    _, end = sentence_marks(vocabulary)
    parts: list[NgramCounts] = []
    for number, tokens in enumerate(_batches(blocks, end, memory.scratch / SCRATCH_BYTES_PER_TOKEN), 1):
        parts.append(_count_batch(tokens, len(vocabulary), end, order, memory))
        # Merge parts of equal numbers of batches, so that each n-gram is moved only a few times.
        while number % 2 == 0:
            parts.append(_merge(parts.pop(), parts.pop(), memory))
            number //= 2
    while len(parts) > 1:
        parts.append(_merge(parts.pop(), parts.pop(), memory))
    return parts[0] if parts else None


def _batches(blocks: Iterable[np.ndarray], end: int, size: float) -> Iterator[np.ndarray]:
    """The same sentences in arrays of about `size` tokens."""
    pending: list[np.ndarray] = []
    total = 0
    for block in blocks:
        total += len(block)
        refuse_past_limit(total, "the text")
        while len(block) > (room := max(size - sum(map(len, pending)), 0)):
            cut = int(room)
            while block[cut] != end:
                cut += 1
            batch, pending, block = np.concatenate([*pending, block[: cut + 1]]), [], block[cut + 1 :]
            yield batch
        if len(block):
            pending.append(block)
    if pending:
        batch, pending = np.concatenate(pending), []
        yield batch


def _count_batch(tokens: np.ndarray, vocabulary_size: int, end: int, order: int, memory: Memory) -> NgramCounts:
    """A radix sort of the text's positions, with one pass per order and no comparisons.

    A table lists the positions by the n-gram that begins at each, with its row. Stepping each one token back and
    distributing them by that token sorts them by the (n+1)-gram. The row that an entry brings along is its suffix,
    and the row that stood in its place before is its history.
    """
    counted = NgramCounts([Level.unigrams(vocabulary_size)], [np.zeros(vocabulary_size, np.int32)])
    tally(tokens, counted.counts[0])
    buckets = np.cumsum(counted.counts[0], dtype=np.int32) - counted.counts[0]
    table, longer = np.empty((len(tokens), 2), np.int32), np.empty((len(tokens), 2), np.int32)
    _distribute(tokens, buckets.copy(), table)
    for _ in range(1, order):
        size = _step_back(tokens, end, buckets.copy(), table, longer, *np.empty((2, READ_AHEAD), np.uint32))
        level, counts = Level.blank(size, memory), memory.zeros(size, np.int32)
        _collect(table, longer, counted.levels[-1].word, level.history, level.word, level.suffix, counts)
        counted.levels.append(level)
        counted.counts.append(counts)
        table, longer = longer, table
    return counted


def _merge(first: NgramCounts, second: NgramCounts, memory: Memory) -> NgramCounts:
    levels, moves = union(first.levels, second.levels, memory)
    totals = []
    for level, (first_rows, second_rows), *counts in zip(levels, moves, first.counts, second.counts, strict=True):
        totals.append(memory.zeros(len(level), np.int32))
        _add_at(totals[-1], first_rows, counts[0])
        _add_at(totals[-1], second_rows, counts[1])
    return NgramCounts(levels, totals)


# NumPy's bincount and add.at would first copy the rows to int64, outside the budget.
@kernel
def tally(rows: np.ndarray, counts: np.ndarray) -> None:
    for row in rows:
        counts[row] += 1


@kernel
def _add_at(totals: np.ndarray, rows: np.ndarray, counts: np.ndarray) -> None:
    for i, row in enumerate(rows):
        totals[row] += counts[i]


@kernel
def _distribute(tokens: np.ndarray, buckets: np.ndarray, table: np.ndarray) -> None:
    for position, token in enumerate(tokens):
        table[buckets[token], POSITION] = position
        table[buckets[token], ROW] = token
        buckets[token] += 1


@kernel
def _step_back(
    tokens: np.ndarray,
    end: int,
    buckets: np.ndarray,
    table: np.ndarray,
    longer: np.ndarray,
    fetched: np.ndarray,
    places: np.ndarray,
) -> int:
    """Fill `longer` with positions and suffixes, and return the number of distinct n-grams in it."""
    # Reading, placing and writing have a short loop each, so that their scattered accesses overlap.
    for first in range(0, len(table), len(fetched)):
        part = table[first : first + len(fetched)]
        for i in range(len(part)):
            fetched[i] = tokens[part[i, POSITION] - 1]
        for i in range(len(part)):
            places[i] = buckets[fetched[i]]
            buckets[fetched[i]] += 1
        for i in range(len(part)):
            # The text is a ring, so that every pass sorts the same positions.
            longer[places[i], POSITION] = (part[i, POSITION] or len(tokens)) - 1
            longer[places[i], ROW] = ABSENT if fetched[i] == end else part[i, ROW]
    size, history, suffix = 0, ABSENT, ABSENT
    for i in range(len(table)):
        size += (longer[i, ROW] != ABSENT) & ((table[i, ROW] != history) | (longer[i, ROW] != suffix))
        history, suffix = table[i, ROW], longer[i, ROW]
    return size


@kernel
def _collect(
    table: np.ndarray,
    longer: np.ndarray,
    lower_word: np.ndarray,
    history: np.ndarray,
    word: np.ndarray,
    suffix: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Make a level of the runs in `longer`, and replace its suffixes by the new rows."""
    row, last_history, last_suffix = -1, ABSENT, ABSENT
    for i in range(len(table)):
        if longer[i, ROW] != ABSENT:
            row += (table[i, ROW] != last_history) | (longer[i, ROW] != last_suffix)
            history[row] = last_history = table[i, ROW]
            suffix[row] = last_suffix = longer[i, ROW]
            counts[row] += 1
            longer[i, ROW] = row
    for row in range(len(word)):
        word[row] = lower_word[suffix[row]]
