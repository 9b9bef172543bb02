"""Relative-entropy pruning (Stolcke 1998), in a form that suits Kneser-Ney models.

Their lower orders are not meant to stand alone, so plain pruning both misjudges n-grams and leaves poor
estimates behind. Here n-grams are judged by the model's true marginals, and the survivors are fitted to them.
"""

import math

import numpy as np

from stemnet.lm.kernel import kernel
from stemnet.lm.marginals import Marginals, marginals
from stemnet.lm.memory import Memory
from stemnet.lm.model import ROUNDING, NgramModel, with_backoffs
from stemnet.lm.trie import Level
from stemnet.utils.progress import note

FITTING_STEPS = 10
# The weight of the old probabilities in the fit; it matters only for a history that all but never occurs.
PRIOR = 1e-15


def prune(model: NgramModel, memory: Memory, *, threshold: float | None = None, size: int | None = None) -> NgramModel:
    """Drop n-grams whose loss raises perplexity by less than the share `threshold`, and keep `size` at most.

    Unigrams always stay. If nothing has to go, the model itself is returned.
    """
    room = sum(model.counts[1:]) if size is None else max(size - model.counts[0], 0)
    if model.order == 1 or (not threshold and room >= sum(model.counts[1:])):
        return model
    if not room:
        note(f"{size:,} n-grams leave room for nothing but the {model.counts[0]:,} unigrams: allow more")
    occurring = marginals(model, memory)
    kept = _select(_gains(model, occurring, memory), math.log1p(threshold or 0), room, memory)
    if [len(rows) for rows in kept] == model.counts[1:]:
        return model
    return _fit(model, [model.levels[0].word, *filter(len, kept)], occurring)


def _gains(model: NgramModel, occurring: Marginals, memory: Memory) -> list[np.ndarray]:
    """Nats per token that each n-gram above the unigrams is worth, or the best n-gram that needs it."""
    gains, lower = [], occurring.after[0]
    for level, before, after in zip(model.levels[1:], occurring.before, occurring.after[1:], strict=True):
        gains.append(memory.zeros(len(level), np.float32))
        conditional = memory.zeros(len(level), np.float64)
        _relative_entropy(level.history, level.suffix, before, after, lower, conditional, gains[-1])
        lower = conditional
    for depth in range(len(gains) - 1, 0, -1):
        level = model.levels[depth + 1]
        _pass_down(level.history, level.suffix, gains[depth], gains[depth - 1])
    return gains


def _select(gains: list[np.ndarray], least: float, room: int, memory: Memory) -> list[np.ndarray]:
    """The rows of the best n-grams. Ties go to lower orders, so that no n-gram is parted from its history."""
    ranked = np.concatenate(gains, out=memory.zeros(sum(map(len, gains)), np.float32))
    if room >= np.count_nonzero(ranked >= least):
        return [np.flatnonzero(gain >= least) for gain in gains]
    ranked.partition(-room - 1)
    cut = ranked[-room - 1]
    spare, kept = room - np.count_nonzero(ranked > cut), []
    for gain in gains:
        chosen, ties = gain > cut, np.flatnonzero(gain == cut)[:spare]
        chosen[ties] = True
        spare -= len(ties)
        kept.append(np.flatnonzero(chosen))
    return kept


def _fit(model: NgramModel, kept: list[np.ndarray], occurring: Marginals) -> NgramModel:
    """The model on the rows `kept` that is nearest to the whole one in relative entropy.

    A history's distribution learns from the events that no longer history claims. Those that reach it by backing
    off cannot be the words that were on offer above, so expectation-maximisation fills these in.
    """
    levels = [model.levels[0]]
    for level, rows, below in zip(model.levels[1:], kept[1:], kept, strict=False):
        renumbered = np.zeros(below[-1] + 1, np.int32)
        renumbered[below] = np.arange(len(below))
        levels.append(Level(renumbered[level.history[rows]], level.word[rows], renumbered[level.suffix[rows]]))
    before = [np.ones(1), *(values[rows] for values, rows in zip(occurring.before, kept[:-1], strict=False))]
    old = [values[rows].astype(np.float64) for values, rows in zip(model.probabilities, kept, strict=False)]
    after = [np.maximum(values[rows], 0) for values, rows in zip(occurring.after, kept, strict=False)]
    backing_off = [
        np.maximum(mass - np.bincount(level.history, events, len(mass)), ROUNDING * mass)
        + PRIOR * np.maximum(1 - np.bincount(level.history, prior, len(mass)), ROUNDING)
        for level, mass, events, prior in zip(levels, before, after, old, strict=True)
    ]

    fitted = []
    for depth, level in enumerate(levels):
        is_top = depth + 1 == len(levels)
        above = Level.unigrams(0) if is_top else levels[depth + 1]
        claimed = 0 if is_top else np.bincount(above.suffix, after[depth + 1], len(level))
        events = np.maximum(after[depth] - claimed, 0) + PRIOR * old[depth]
        probability = old[depth]
        for _ in range(1 if is_top else FITTING_STEPS):
            expected = events
            if not is_top:
                left = np.maximum(1 - np.bincount(above.history, probability[above.suffix], len(level)), ROUNDING)
                draws = (backing_off[depth + 1] / left)[above.history]
                expected = events + probability * np.bincount(above.suffix, draws, len(level))
            totals = backing_off[depth] + np.bincount(level.history, expected, len(before[depth]))
            probability = expected / totals[level.history]
        fitted.append(probability.astype(np.float32))
    return with_backoffs(model.vocabulary, levels, fitted, Memory())


@kernel
def _relative_entropy(
    history: np.ndarray,
    suffix: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    lower: np.ndarray,
    conditional: np.ndarray,
    gain: np.ndarray,
) -> None:
    """What is lost when each n-gram alone is dropped and its history's back-off makes up for it."""
    tiny = 1e-30
    for i in range(len(suffix)):
        conditional[i] = max(lower[suffix[i]], tiny)
    end = 0
    while end < len(history):
        start, mass, left, left_below = end, max(before[history[end]], tiny), 1.0, 1.0
        while end < len(history) and history[end] == history[start]:
            left -= after[end] / mass
            left_below -= conditional[end]
            end += 1
        left, left_below = max(left, ROUNDING), max(left_below, ROUNDING)
        for i in range(start, end):
            own, below = max(after[i] / mass, tiny), conditional[i]
            backoff = (left + own) / (left_below + below)
            loss = own * math.log(own / (backoff * below)) + left * math.log(left / (left_below * backoff))
            gain[i], conditional[i] = max(mass * loss, 0.0), own


@kernel
def _pass_down(history: np.ndarray, suffix: np.ndarray, gain: np.ndarray, gain_below: np.ndarray) -> None:
    for i in range(len(gain)):
        gain_below[history[i]] = max(gain_below[history[i]], gain[i])
        gain_below[suffix[i]] = max(gain_below[suffix[i]], gain[i])
