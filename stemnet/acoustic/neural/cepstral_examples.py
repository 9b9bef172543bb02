"""Examples for a network that hears the GMM's speaker-adapted features."""

from collections.abc import Sequence

import numpy as np

from stemnet.acoustic.neural import NETWORK_STRIDE
from stemnet.acoustic.neural.examples import AlignedFrames, Examples
from stemnet.acoustic.settings import NeuralSettings

SAMPLE_FRAMES = 100_000
# The share of stretches that come as a first pass hears them, with no adaptation.
UNADAPTED_SHARE = 0.15


class CepstralExamples(Examples):
    """The frames are adapted features, and `transforms` are those of some speakers."""

    stride = stacked = NETWORK_STRIDE
    stretch_frames, tolerance = 100 * NETWORK_STRIDE, 3

    def __init__(self, speech: AlignedFrames, settings: NeuralSettings, transforms: Sequence[np.ndarray]) -> None:
        super().__init__(speech, settings)
        sample = speech.frames[:: len(speech.frames) // SAMPLE_FRAMES + 1].astype(np.float32)
        self.mean, self.deviation = sample.mean(0), sample.std(0) + 1e-3
        identity = np.eye(sample.shape[1] + 1)
        square = [np.vstack([transform, identity[-1]]) for transform in transforms] or [identity]
        # (speakers, dimension + 1, dimension): [x, 1] times one of these undoes that speaker's adaptation of x.
        self._inverses = np.linalg.inv(square)[:, :-1].swapaxes(1, 2).astype(np.float32)

    def _inputs(self, times: np.ndarray, random: np.random.Generator) -> np.ndarray:
        features = self._revoiced(self.speech.frames[times.astype(np.int64)].astype(np.float32), random)
        return self._masked(self._distorted((features - self.mean) / self.deviation, random), random)

    def _revoiced(self, features: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Moved some of the way towards, or away from, how another speaker would have sounded unadapted."""
        count, most = len(features), self.settings.voices
        shares = np.where(random.random(count) < UNADAPTED_SHARE, 1, random.uniform(-most, most, count))
        inverses = self._inverses[random.integers(len(self._inverses), size=count)]
        moved = features @ inverses[:, :-1] + inverses[:, -1:]
        return features + (moved - features) * shares.astype(np.float32)[:, None, None]

    def _distorted(self, features: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """As a worse transform would leave them."""
        stretches, _, size = features.shape
        amounts = 2 * self.settings.distortion * random.random((stretches, 1, 1), np.float32)
        errors = random.standard_normal((stretches, size + 1, size), np.float32) * amounts / size**0.5
        return features + features @ errors[:, :-1] + 3 * errors[:, -1:]
