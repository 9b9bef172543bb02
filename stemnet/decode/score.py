"""Error rates as NIST's sclite counts them, with bootstrap intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from stemnet.utils.errors import StemnetError

Transcripts = Mapping[str, Sequence[str]]

LONGEST_UTTERANCE = 40_000  # words; an alignment takes a byte for each pair of them
RESAMPLES = 2000

# sclite's costs, and its order of preference among equally cheap last steps.
_GAP, _SUBSTITUTION = 3, 4
_PAIR, _INSERT, _DELETE = range(3)
# Scaled costs whose remainder counts the substitutions, of the cheapest alignment with the fewest or the most.
_SCALE = 2 * LONGEST_UTTERANCE
_FEWEST, _MOST = ((_GAP * _SCALE, _GAP * _SCALE, _SUBSTITUTION * _SCALE + bias) for bias in (1, -1))


class ErrorCounts(NamedTuple):
    words: int
    """The length of the reference."""
    insertions: int
    deletions: int
    substitutions: int

    @property
    def errors(self) -> int:
        return self.insertions + self.deletions + self.substitutions


@dataclass(frozen=True)
class Score:
    """Rates are percentages. `wer_low` and `wer_high` bound a 95% interval."""

    wer: float
    cer: float
    words: int
    insertions: int
    deletions: int
    substitutions: int
    wer_low: float
    wer_high: float
    precision: float
    recall: float


def count_errors(reference: Sequence[str], hypothesis: Sequence[str]) -> ErrorCounts:
    """The errors of `align`, found without it unless cheapest alignments disagree about them."""
    _check_length(reference, hypothesis)
    cost, substitutions = divmod(Levenshtein.distance(reference, hypothesis, weights=_FEWEST), _SCALE)
    gaps = (cost - _SUBSTITUTION * substitutions) // _GAP
    surplus = len(hypothesis) - len(reference)
    # A tie trades two insertions and two deletions for three substitutions.
    if (
        gaps - abs(surplus) >= 4
        and -Levenshtein.distance(reference, hypothesis, weights=_MOST) % _SCALE > substitutions
    ):
        gaps = sum(None in pair for pair in align(reference, hypothesis))
        substitutions = (cost - _GAP * gaps) // _SUBSTITUTION
    return ErrorCounts(len(reference), (gaps + surplus) // 2, (gaps - surplus) // 2, substitutions)


def align(reference: Sequence[str], hypothesis: Sequence[str]) -> list[tuple[str | None, str | None]]:
    """sclite's pairs of reference and hypothesis words, with None opposite an insertion or a deletion."""
    _check_length(reference, hypothesis)
    steps = _last_steps(reference, hypothesis)
    pairs: list[tuple[str | None, str | None]] = []
    row, column = len(reference), len(hypothesis)
    while row or column:
        step = steps.item(row, column)
        row, column = row - (step != _INSERT), column - (step != _DELETE)
        pairs.append((None if step == _INSERT else reference[row], None if step == _DELETE else hypothesis[column]))
    return pairs[::-1]


def score(references: Transcripts, hypotheses: Transcripts) -> Score:
    """A missing hypothesis counts as deletions. CER is the edit distance between the letters, without spaces."""
    counts = _count_each(references, hypotheses)
    words, insertions, deletions, substitutions = counts.sum(axis=0).tolist()
    letters = [("".join(reference), "".join(hypotheses.get(key, ()))) for key, reference in references.items()]
    totals = _resampled_sums(np.column_stack([counts[:, 1:].sum(axis=1), counts[:, 0]]))
    low, high = np.percentile(100 * totals[:, 0] / np.maximum(totals[:, 1], 1), [2.5, 97.5]).tolist()
    correct = words - deletions - substitutions
    return Score(
        wer=100 * (insertions + deletions + substitutions) / words,
        cer=100 * sum(Levenshtein.distance(*pair) for pair in letters) / sum(len(pair[0]) for pair in letters),
        words=words,
        insertions=insertions,
        deletions=deletions,
        substitutions=substitutions,
        wer_low=low,
        wer_high=high,
        precision=100 * correct / max(words - deletions + insertions, 1),
        recall=100 * correct / words,
    )


def paired_bootstrap(references: Transcripts, a: Transcripts, b: Transcripts) -> float:
    """The two-sided p-value of the difference between two systems' WER on the same utterances."""
    differences = (_count_each(references, a) - _count_each(references, b))[:, 1:].sum(axis=1, keepdims=True)
    totals = _resampled_sums(differences)
    rarer_side = min(np.count_nonzero(totals <= 0), np.count_nonzero(totals >= 0))
    return min(1.0, 2 * (int(rarer_side) + 1) / (RESAMPLES + 1))


def _check_length(reference: Sequence[str], hypothesis: Sequence[str]) -> None:
    if len(reference) > LONGEST_UTTERANCE or len(hypothesis) > LONGEST_UTTERANCE:
        start = " ".join((reference or hypothesis)[:5])
        raise StemnetError(f'the utterance "{start} ..." has over {LONGEST_UTTERANCE:,} words: score it in parts')


def _last_steps(reference: Sequence[str], hypothesis: Sequence[str]) -> np.ndarray:
    """(reference + 1, hypothesis + 1): how the best alignment of each pair of prefixes ends."""
    ids = {word: number for number, word in enumerate(hypothesis)}
    heard = np.array([ids[word] for word in hypothesis], np.int32)
    steps = np.full((len(reference) + 1, len(hypothesis) + 1), _DELETE, np.int8)
    steps[0] = _INSERT
    # Each cost is kept less that of inserting the whole prefix, which makes insertions a running minimum.
    costs = np.zeros(len(hypothesis) + 1, np.int32)
    for row, word in enumerate(reference, 1):
        paired = costs[:-1] + (_SUBSTITUTION - _GAP)
        paired[heard == ids.get(word, -1)] -= _SUBSTITUTION
        costs += _GAP
        np.minimum(costs[1:], paired, out=costs[1:])
        np.minimum.accumulate(costs, out=costs)
        steps[row, 1:] = (costs[1:] != paired) * (_INSERT + (costs[1:] != costs[:-1]).view(np.int8))
    return steps


def _count_each(references: Transcripts, hypotheses: Transcripts) -> np.ndarray:
    """(utterances, 4): the `ErrorCounts` of each."""
    if not any(references.values()):
        raise StemnetError("the references hold no words, so there is no error rate")
    return np.array([count_errors(reference, hypotheses.get(key, ())) for key, reference in references.items()])


def _resampled_sums(rows: np.ndarray) -> np.ndarray:
    """(RESAMPLES, columns): sums of as many rows, drawn with replacement. Equal rows are drawn together."""
    distinct, repeats = np.unique(rows, axis=0, return_counts=True)
    return np.random.default_rng(0).multinomial(len(rows), repeats / len(rows), RESAMPLES) @ distinct
