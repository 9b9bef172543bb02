"""The n-grams of an ARPA file as a lang folder sees them: its word ids, and only the tokens that it can pronounce."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from stemnet.graph.lang import SymbolTable
from stemnet.lm.arpa import read_arpa
from stemnet.utils.progress import note

# ARPA's -99, which stands for a probability of zero, as a natural logarithm.
LOG_ZERO = np.float32(-99 * np.log(10))


class Ngrams(NamedTuple):
    """One order, sorted by history. Histories and suffixes are rows of the order below; for unigrams, all 0."""

    histories: np.ndarray
    words: np.ndarray
    suffixes: np.ndarray
    log_probabilities: np.ndarray
    log_backoffs: np.ndarray
    children: np.ndarray  # how many n-grams have this one as their history


def read_ngrams(arpa: Path, word_ids: SymbolTable) -> tuple[list[Ngrams], int]:
    """Return the n-grams of each order, and how many were dropped."""
    model = read_arpa(arpa)
    ids = np.array([word_ids.get(token, 0) for token in model.vocabulary], np.int32)
    orders: list[Ngrams] = []
    kept, rows = np.ones(1, bool), np.zeros(1, np.int32)
    for depth, level in enumerate(model.levels):
        words = ids[level.word]
        kept = kept[level.history] & (words > 0)
        histories = rows[level.history[kept]]
        if orders:
            orders[-1].children[:] = np.bincount(histories, minlength=len(orders[-1].words))
        log_probabilities = _log(model.probabilities[depth][kept])
        log_backoffs = (
            _log(model.backoffs[depth][kept]) if depth < model.order - 1 else np.zeros_like(log_probabilities)
        )
        suffixes, children = rows[level.suffix[kept]], np.zeros_like(histories)
        orders.append(Ngrams(histories, words[kept], suffixes, log_probabilities, log_backoffs, children))
        rows = kept.cumsum(dtype=np.int32) - 1

    dropped = sum(model.counts) - sum(len(order.words) for order in orders)
    if dropped:
        unpronounced = [model.vocabulary[token] for token in np.flatnonzero(ids == 0)]
        note(
            f"{arpa}: left out {dropped} of {sum(model.counts)} n-grams for tokens without a pronunciation "
            f"({len(unpronounced)} in all): {' '.join(unpronounced[:5])}"
        )
    return orders, dropped


def _log(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities, out=np.full_like(probabilities, LOG_ZERO), where=probabilities > 0)
