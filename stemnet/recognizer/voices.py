"""Which pieces of a recording share a voice, and so a mean and a transform.

Pieces are clustered by the Bayesian information criterion on one full Gaussian each. This serves adaptation only: two
people who sound alike may share a voice, and one who moves about the room may get several.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

CEPSTRA = 13
# The criterion's penalty. A sentence's own sounds make it unlike the next, so 1, the value in theory, splits speakers.
PENALTY_WEIGHT = 3.0
# Frames of variance 100 that are added to each Gaussian, so that a very short piece has a covariance.
PRIOR_FRAMES, PRIOR_VARIANCE = 5, 100
REMEMBERED_VOICES = 24
REMEMBERED_FRAMES = 6000
# A transform is estimated again when its voice's speech has grown by this factor.
GROWTH = 1.5
PAUSE_FRAMES = 60


class Adaptation(NamedTuple):
    mean: np.ndarray
    transform: Future


@dataclass(eq=False)
class _Voice:
    moments: np.ndarray
    sample: list[np.ndarray] = field(default_factory=list)
    adapted_frames: int = 0
    adaptation: Adaptation | None = None


class Voices:
    """Those of one recording. `adapt` starts to estimate a transform from mean-normalised pieces."""

    def __init__(self, adapt: Callable[[list[np.ndarray]], Future], enough_frames: int, *, single: bool) -> None:
        self._adapt, self._enough_frames = adapt, enough_frames
        self._penalty_weight = 1e9 if single else PENALTY_WEIGHT
        self._known: list[_Voice] = []  # the one heard last is last

    def assign(self, pieces: Sequence[np.ndarray]) -> list[Adaptation]:
        """An adaptation for each of the next pieces, which are (frames, cepstra)."""
        known = list(self._known)
        moments = np.array([*(voice.moments for voice in known), *map(speech_moments, pieces)])
        labels = cluster(moments, len(known), self._penalty_weight)
        own_labels, adaptations = labels[len(known) :].tolist(), {}
        for label in dict.fromkeys(own_labels):
            total = moments[labels == label].sum(axis=0)
            voice = known[label] if label < len(known) else _Voice(total)
            voice.moments = total * min(1, REMEMBERED_FRAMES / total[-1, -1])
            heard = [piece for piece, own in zip(pieces, own_labels, strict=True) if own == label]
            adaptations[label] = self._hear(voice, heard)
            self._known = [*(other for other in self._known if other is not voice), voice][-REMEMBERED_VOICES:]
        return [adaptations[label] for label in own_labels]

    def _hear(self, voice: _Voice, pieces: list[np.ndarray]) -> Adaptation:
        if voice.adaptation and GROWTH * voice.adapted_frames > self._enough_frames:
            return voice.adaptation
        voice.sample += pieces
        frames = sum(map(len, voice.sample))
        if not voice.adaptation or frames >= GROWTH * voice.adapted_frames:
            mean = np.concatenate([*map(near_sound, voice.sample)]).mean(axis=0, dtype=np.float64).astype(np.float32)
            voice.adaptation = Adaptation(mean, self._adapt([piece - mean for piece in voice.sample]))
            voice.adapted_frames = frames
            if GROWTH * frames > self._enough_frames:
                voice.sample = []
        return voice.adaptation


def near_sound(cepstra: np.ndarray) -> np.ndarray:
    """Without the middles of long pauses. Training hears none, so they must not set the mean."""
    loud = cepstra[:, 0] >= np.percentile(cepstra[:, 0], [5, 98]).mean()
    return cepstra[np.convolve(loud, np.ones(2 * PAUSE_FRAMES + 1))[PAUSE_FRAMES:-PAUSE_FRAMES] > 0]


def speech_moments(cepstra: np.ndarray) -> np.ndarray:
    """The sum of [x, 1] [x, 1]' over the louder half of the frames. The rest is mostly the room."""
    cepstra = near_sound(cepstra)
    loud = cepstra[cepstra[:, 0] >= np.median(cepstra[:, 0]), :CEPSTRA]
    extended = np.column_stack([loud, np.ones(len(loud))])
    return extended.T @ extended


def cluster(moments: np.ndarray, distinct: int, penalty_weight: float) -> np.ndarray:
    """For each of `moments`, the lowest index in its cluster. The first `distinct` never join each other."""
    moments, count, size = moments.copy(), len(moments), moments.shape[1] - 1
    labels, own_costs, changes = np.arange(count), _costs(moments), np.full((count, count), np.inf)

    def compare(one: int, others: np.ndarray) -> None:
        joined = moments[one] + moments[others]
        penalty = penalty_weight * size * (size + 3) / 4 * np.log(joined[:, -1, -1])
        changes[one, others] = changes[others, one] = _costs(joined) - own_costs[one] - own_costs[others] - penalty

    for index in range(distinct, count):
        compare(index, labels[:index])
    while changes.min() < 0:
        kept, gone = sorted(divmod(int(changes.argmin()), count))
        moments[kept] += moments[gone]
        own_costs[kept] = _costs(moments[kept])
        labels[labels == gone] = kept
        changes[[kept, gone]] = changes[:, [kept, gone]] = np.inf
        others = np.unique(labels[labels != kept])
        compare(kept, others[others >= distinct] if kept < distinct else others)
    return labels


def _costs(moments: np.ndarray) -> np.ndarray:
    """Minus the log-likelihood of the frames under their own Gaussian, but for a constant per frame."""
    frames, sums = moments[..., -1:, -1:], moments[..., :-1, -1:]
    scatter = moments[..., :-1, :-1] - sums * sums.swapaxes(-1, -2) / frames
    covariance = (scatter + PRIOR_FRAMES * PRIOR_VARIANCE * np.eye(sums.shape[-2])) / (frames + PRIOR_FRAMES)
    return frames[..., 0, 0] / 2 * np.linalg.slogdet(covariance)[1]
