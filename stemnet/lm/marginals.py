"""How often each n-gram would occur in text that a model itself wrote.

The chain rule over a model's lower orders does not tell: under Kneser-Ney those describe only what is left after
the higher orders have had their say. So the model is run as a Markov chain, on all its states at once.
"""

from dataclasses import dataclass

import numpy as np

from stemnet.lm.kernel import kernel
from stemnet.lm.memory import Memory
from stemnet.lm.model import NgramModel, sentence_marks

# Beyond the steps that it takes to reach the longest histories. More do not change the pruned perplexity.
SETTLING_STEPS = 2


@dataclass(frozen=True)
class Marginals:
    """Probabilities at one position of a text, as float64 arrays per level."""

    before: list[np.ndarray]  # that the n-gram is the history; all levels but the last
    after: list[np.ndarray]  # that the n-gram ends here


def marginals(model: NgramModel, memory: Memory) -> Marginals:
    start, end = sentence_marks(model.vocabulary)
    before, used = ([memory.zeros(size, np.float64) for size in model.counts[:-1]] for _ in range(2))
    after = [memory.zeros(size, np.float64) for size in model.counts]
    own = [memory.zeros(size, np.float32) for size in model.counts[1:]]
    for depth, level in enumerate(model.levels[1:]):
        lower, probability = model.probabilities[depth : depth + 2]
        _own_shares(level.history, level.suffix, probability, lower, model.backoffs[depth], own[depth])

    after[0][:] = model.probabilities[0]
    for step in range(model.order + SETTLING_STEPS):
        # No longer history can have occurred yet.
        depths = range(min(step + 1, model.order - 1))
        scale = 1 / after[0].sum()
        ended = scale * after[0][end]
        for depth in depths:
            _advance(model.levels[depth].word, end, scale, after[depth], before[depth], used[depth])
        before[0][start] = used[0][start] = ended
        after[-1][:] = 0
        unigrams_used = np.ones(1)
        for depth in reversed(depths):
            above, probability = model.levels[depth + 1], model.probabilities[depth + 1]
            _emit(above.history, above.suffix, probability, own[depth], used[depth], after[depth + 1], after[depth])
            used_below = used[depth - 1] if depth else unigrams_used
            _back_off(model.levels[depth].suffix, model.backoffs[depth], before[depth], used[depth], used_below)
        after[0][:] = np.maximum(after[0] + unigrams_used * model.probabilities[0], 0)
    return Marginals(before, after)


@kernel
def _own_shares(
    history: np.ndarray,
    suffix: np.ndarray,
    probability: np.ndarray,
    lower: np.ndarray,
    backoff: np.ndarray,
    own: np.ndarray,
) -> None:
    """What each n-gram has beyond what backing off would give it."""
    for i in range(len(own)):
        own[i] = probability[i] - np.float64(backoff[history[i]]) * lower[suffix[i]]


@kernel
def _advance(word: np.ndarray, end: int, scale: float, after: np.ndarray, before: np.ndarray, used: np.ndarray) -> None:
    """Move on by one position: what has just ended becomes the history, unless the sentence is over."""
    for i in range(len(word)):
        before[i] = used[i] = 0.0 if word[i] == end else scale * max(after[i], 0.0)
        after[i] = 0


@kernel
def _emit(
    history: np.ndarray,
    suffix: np.ndarray,
    probability: np.ndarray,
    own: np.ndarray,
    used: np.ndarray,
    after: np.ndarray,
    after_below: np.ndarray,
) -> None:
    """`used` weighs each history's distribution; `after` comes in with the own shares of longer n-grams."""
    for i in range(len(after)):
        after_below[suffix[i]] += after[i] + used[history[i]] * own[i]
        after[i] += used[history[i]] * probability[i]


@kernel
def _back_off(
    suffix: np.ndarray, backoff: np.ndarray, before: np.ndarray, used: np.ndarray, used_below: np.ndarray
) -> None:
    """Where a longer history applies, the shorter one's distribution counts only as far as that backs off."""
    for i in range(len(suffix)):
        used_below[suffix[i]] += used[i] * backoff[i] - before[i]
