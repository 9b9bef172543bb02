"""Sets of n-grams as sorted arrays, one level per order.

Every n-gram's history (all but its last word) and suffix (all but its first) are in the level below. Kaldi's
constant ARPA format demands the one, and KenLM's hash tables the other.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stemnet.lm.kernel import kernel
from stemnet.lm.memory import Memory

ABSENT = -1


@dataclass(frozen=True)
class Level:
    """The n-grams of one order, sorted by history and then by word. All three arrays are int32."""

    history: np.ndarray  # row in the level below
    word: np.ndarray
    suffix: np.ndarray  # row in the level below

    def __len__(self) -> int:
        return len(self.word)

    @classmethod
    def unigrams(cls, size: int) -> "Level":
        """A unigram's row is its word. Its history and its suffix are the empty n-gram, row 0."""
        return cls(np.zeros(size, np.int32), np.arange(size, dtype=np.int32), np.zeros(size, np.int32))

    @classmethod
    def blank(cls, size: int, memory: Memory) -> "Level":
        return cls(*(memory.zeros(size, np.int32) for _ in range(3)))

    def find(self, histories: np.ndarray, words: np.ndarray) -> np.ndarray:
        """The row of each history followed by its word, or ABSENT. A history may itself be ABSENT."""
        rows = np.full(len(words), ABSENT, np.int32)
        if len(self):
            first = np.zeros(self.history[-1] + 2, np.int32)
            _find(self.history, self.word, first, np.ascontiguousarray(histories), np.ascontiguousarray(words), rows)
        return rows


def spell_out(levels: Sequence[Level], rows: slice | np.ndarray) -> np.ndarray:
    """The words [order, rows] of some n-grams of the last level."""
    columns = []
    for level in reversed(levels):
        columns.append(level.word[rows])
        rows = level.history[rows]
    return np.stack(columns[::-1])


def union(
    first: Sequence[Level], second: Sequence[Level], memory: Memory
) -> tuple[list[Level], list[tuple[np.ndarray, np.ndarray]]]:
    """The n-grams of two tries over one vocabulary and, per level, the rows that those of each now have."""
    levels, moves = [first[0]], [(first[0].word, first[0].word)]
    nothing = Level.blank(0, memory)
    for depth in range(1, max(len(first), len(second))):
        a, b = (trie[depth] if depth < len(trie) else nothing for trie in (first, second))
        rows = memory.zeros(len(a), np.int32), memory.zeros(len(b), np.int32)
        merged = Level.blank(_interleave(a.history, a.word, b.history, b.word, *moves[-1], *rows), memory)
        for part, below, moved in zip((a, b), moves[-1], rows, strict=True):
            _move(part.history, part.word, part.suffix, below, moved, merged.history, merged.word, merged.suffix)
        levels.append(merged)
        moves.append(rows)
    return levels, moves


@kernel
def _find(
    history: np.ndarray, word: np.ndarray, first: np.ndarray, histories: np.ndarray, words: np.ndarray, rows: np.ndarray
) -> None:
    for h in history:
        first[h + 1] += 1
    for h in range(1, len(first)):
        first[h] += first[h - 1]
    for i in range(len(rows)):
        h = histories[i]
        if 0 <= h < len(first) - 1:
            low, high = first[h], first[h + 1]
            while low < high:
                middle = (low + high) >> 1
                if word[middle] < words[i]:
                    low = middle + 1
                else:
                    high = middle
            if low < first[h + 1] and word[low] == words[i]:
                rows[i] = low


@kernel
def _interleave(
    history_a: np.ndarray,
    word_a: np.ndarray,
    history_b: np.ndarray,
    word_b: np.ndarray,
    below_a: np.ndarray,
    below_b: np.ndarray,
    rows_a: np.ndarray,
    rows_b: np.ndarray,
) -> int:
    """Number the n-grams of two levels in their common order, and return how many differ."""
    exhausted = 1 << 62
    a = b = size = 0
    while a < len(rows_a) or b < len(rows_b):
        key_a = below_a[history_a[a]] << 31 | word_a[a] if a < len(rows_a) else exhausted
        key_b = below_b[history_b[b]] << 31 | word_b[b] if b < len(rows_b) else exhausted
        if key_a <= key_b:
            rows_a[a] = size
            a += 1
        if key_b <= key_a:
            rows_b[b] = size
            b += 1
        size += 1
    return size


@kernel
def _move(
    history: np.ndarray,
    word: np.ndarray,
    suffix: np.ndarray,
    below: np.ndarray,
    rows: np.ndarray,
    new_history: np.ndarray,
    new_word: np.ndarray,
    new_suffix: np.ndarray,
) -> None:
    for i, row in enumerate(rows):
        new_history[row] = below[history[i]]
        new_word[row] = word[i]
        new_suffix[row] = below[suffix[i]]
