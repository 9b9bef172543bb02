"""Examples for a network that hears a frozen encoder's stored frames."""

import numpy as np

from stemnet.acoustic.neural import ENCODER_STRIDE
from stemnet.acoustic.neural.encodings import EncodedFrames
from stemnet.acoustic.neural.examples import AlignedFrames, Examples
from stemnet.acoustic.settings import NeuralSettings

# The share of the dimensions that a stretch loses, the deviation of an offset to each of them, and that of noise.
LOST_SHARE, OFFSET, NOISE = 0.4, 0.2, 0.4
# Noise is picked from this many frames of it, which is cheaper than drawing it anew.
NOISE_FRAMES = 5000


class EncodedExamples(Examples):
    """Each frame of the speech holds its row in `stored`, once for each speed that it was encoded at."""

    stride, stacked, stretch_frames, tolerance = ENCODER_STRIDE, 1, 72 * ENCODER_STRIDE, 6

    def __init__(self, speech: AlignedFrames, settings: NeuralSettings, stored: EncodedFrames) -> None:
        super().__init__(speech, settings)
        self._stored, self.mean, self.deviation = stored, stored.mean, stored.deviation
        self._noise = NOISE * np.random.default_rng(0).standard_normal((NOISE_FRAMES, len(self.mean)), np.float32)

    def _inputs(self, times: np.ndarray, random: np.random.Generator) -> np.ndarray:
        speeds = random.integers(self.speech.frames.shape[1], size=(len(times), 1))
        rows = self.speech.frames[times[:, 1 :: self.stride].astype(np.int64), speeds]
        features = np.stack([self._stored[own] for own in rows])
        shape = len(features), 1, features.shape[2]
        features *= (random.random(shape) >= LOST_SHARE) / np.float32(1 - LOST_SHARE)
        features += OFFSET * random.standard_normal(shape, np.float32)
        features += self._noise[random.integers(NOISE_FRAMES, size=rows.shape)]
        return self._masked(features, random)
