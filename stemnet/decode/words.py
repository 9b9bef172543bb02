"""From a lattice to whole words with their times and confidences, whatever the unit."""

from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from stemnet.decode.paths import Weights, arc_costs, best_path, ranked_paths, sample_paths
from stemnet.decode.vocabulary import read_vocabulary
from stemnet.kaldi.lattice import Lattice
from stemnet.kaldi.tables import read_table
from stemnet.kaldi.transitions import Transitions
from stemnet.text.symbols import RESERVED
from stemnet.transcript.segment import ALTERNATIVES, Word

SAMPLED_PATHS = 100
# Several paths may spell the same words, so more are read than are kept.
RANKED_PATHS = 30


class WordReader:
    def __init__(self, transitions: Transitions, frame_seconds: float, graph: Path) -> None:
        self._transitions, self._frame_seconds = transitions, frame_seconds
        self._vocabulary, positions = (
            read_vocabulary(graph / "words.txt"),
            read_table(graph / "phones/word_boundary.int"),
        )
        by_id = np.array([positions[str(phone)] for phone in transitions.phones])
        self._opens_word, self._closes_word = (np.isin(by_id, [edge, "singleton"]) for edge in ("begin", "end"))

    def words(self, lattice: Lattice, weights: Weights, offset: float) -> tuple[Word, ...]:
        """The best path without noise and unknown words, for a lattice that begins at `offset` seconds."""
        costs = arc_costs(lattice, weights, self._vocabulary.starts_word)
        path = best_path(lattice, costs)
        if not (texts := self._vocabulary.words(lattice.tokens(path))):
            return ()
        times = np.round(offset + self._spans(lattice.alignment(path), len(texts)) * self._frame_seconds, 2).tolist()
        found = zip(texts, times, self.confidences(lattice, costs, texts), strict=True)
        return tuple(Word(text, start, end, share) for text, (start, end), share in found if text not in RESERVED)

    def alternatives(self, lattice: Lattice, weights: Weights) -> tuple[str, ...]:
        """The readings after the best one, in order."""
        costs = arc_costs(lattice, weights, self._vocabulary.starts_word)
        paths = lattice.tokens(best_path(lattice, costs)), *islice(ranked_paths(lattice, costs), RANKED_PATHS)
        return tuple(dict.fromkeys(" ".join(self._vocabulary.spoken(path)) for path in paths))[1 : 1 + ALTERNATIVES]

    def confidences(self, lattice: Lattice, costs: np.ndarray, best: list[str]) -> list[float]:
        """The share of paths, drawn by their posterior, that have the same whole word in the same place."""
        votes = np.zeros(len(best), int)
        for tokens, count in Counter(sample_paths(lattice, costs, SAMPLED_PATHS)).items():
            for block in Levenshtein.editops(best, self._vocabulary.words(tokens)).as_matching_blocks():
                votes[block.a : block.a + block.size] += count
        return (votes / SAMPLED_PATHS).tolist()

    def _spans(self, alignment: np.ndarray, count: int) -> np.ndarray:
        """(count, 2) first frames and ends. Phones are tagged by their place in the whole word, not in its piece."""
        firsts = self._transitions.phone_starts(alignment)
        ends = np.append(firsts[1:], len(alignment))
        # A path that was cut off may name a word before its first sound. That word gets the last frame.
        starts = np.append(firsts[self._opens_word[alignment[firsts]]], [len(alignment) - 1] * count)[:count]
        ends = np.append(ends[self._closes_word[alignment[firsts]]], len(alignment))
        return np.column_stack([starts, ends[np.searchsorted(ends, starts, "right")]])
