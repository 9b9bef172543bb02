"""The probability that a word begins with some letters, whatever the units that the model cuts it into.

The vocabulary is sorted, so the tokens that begin alike are neighbours, and so are their n-grams. A running sum over
each level then gives the probability of them all at once.
"""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from stemnet.lm.model import NgramModel, sentence_marks
from stemnet.text.symbols import MARKER

# The rows of the last token, the last two, and so on, for as far as the model has them.
History = tuple[int, ...]
# Of the ways to cut the letters so far, those with less than this share of the best one's probability are dropped.
LEAST_SHARE = 1e-2
_AFTER_ALL = "\U0010ffff"


class Cut(NamedTuple):
    """One way to cut the letters so far into tokens."""

    probability: float  # of the finished tokens
    history: History
    begun: str  # the token that is not finished, with its marker if it continues a word


class Prefixes:
    def __init__(self, model: NgramModel) -> None:
        self._tokens, self._order = model.vocabulary, model.order
        self._ids = {token: number for number, token in enumerate(model.vocabulary)}
        start, self._end = sentence_marks(model.vocabulary)
        self.start: History = (start,)
        self._words = [level.word.data for level in model.levels]
        self._backoffs = [backoff.data for backoff in model.backoffs]
        self._firsts, self._sums = [], [_running_sums(model.probabilities[0])]
        for level, own, lower, backoff in zip(
            model.levels[1:], model.probabilities[1:], model.probabilities, model.backoffs, strict=False
        ):
            self._firsts.append(_running_sums(np.bincount(level.history, minlength=len(lower)), np.int64))
            # What an n-gram has beyond the probability that backing off would give it.
            self._sums.append(_running_sums(own - backoff[level.history].astype(np.float64) * lower[level.suffix]))

    def extend(self, cuts: list[Cut], letter: str) -> tuple[list[Cut], float]:
        """The cuts after one more letter, and the probability that the word begins with all their letters."""
        extended = [cut._replace(begun=cut.begun + letter) for cut in cuts]
        extended += [
            Cut(*finished, MARKER + letter) for cut in cuts if (finished := self._finish(cut, cut.begun + MARKER))
        ]
        shares = [cut.probability * self._begins(cut.history, cut.begun) for cut in extended]
        least = LEAST_SHARE * max(shares, default=0)
        return [cut for cut, share in zip(extended, shares, strict=True) if share > least], sum(shares)

    def end_word(self, cuts: list[Cut]) -> tuple[float, History]:
        """The probability of the whole word, and the history that its likeliest cut leaves."""
        finished = [found for cut in cuts if (found := self._finish(cut, cut.begun))]
        return sum(probability for probability, _ in finished), max(finished, default=(0, ()))[1]

    def end_sentence(self, history: History) -> float:
        return self._range(history, self._end, self._end + 1)

    def _finish(self, cut: Cut, token: str) -> tuple[float, History] | None:
        if (number := self._ids.get(token)) is None:
            return None
        rows = [number]
        for firsts, words, row in zip(self._firsts, self._words[1:], cut.history[: self._order - 2], strict=False):
            found = bisect_left(words, number, firsts[row], firsts[row + 1])
            if found == firsts[row + 1] or words[found] != number:
                break
            rows.append(found)
        return cut.probability * self._range(cut.history, number, number + 1), tuple(rows)

    def _begins(self, history: History, letters: str) -> float:
        first = bisect_left(self._tokens, letters)
        last = bisect_left(self._tokens, letters + _AFTER_ALL, first)
        return self._range(history, first, last) if last > first else 0.0

    def _range(self, history: History, first: int, last: int) -> float:
        """The probability that the next token is one of `first` up to `last`."""
        probability = self._sums[0][last] - self._sums[0][first]
        for depth, row in enumerate(history[: self._order - 1]):
            firsts, words, sums = self._firsts[depth], self._words[depth + 1], self._sums[depth + 1]
            low = bisect_left(words, first, firsts[row], firsts[row + 1])
            high = bisect_left(words, last, low, firsts[row + 1])
            probability = probability * self._backoffs[depth][row] + sums[high] - sums[low]
        return max(probability, 0.0)


def _running_sums(values: np.ndarray, kind: type = np.float64) -> memoryview:
    """From 0. Python reads single items from a view much faster than from an array."""
    sums: np.ndarray = np.zeros(len(values) + 1, kind)
    np.cumsum(values, dtype=kind, out=sums[1:])
    return sums.data
