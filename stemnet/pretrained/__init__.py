"""Models that others have trained. All modules but `hub` and `families` load torch and transformers."""

import numpy as np
import soxr

# Hz. Whisper, wav2vec2 and w2v-BERT all hear this rate.
RATE = 16000
# The name under which `hardware` gives transformers its attention.
ATTENTION = "stemnet"


def resampled(samples: np.ndarray, rate: float) -> np.ndarray:
    """From `rate` to RATE."""
    return samples if rate == RATE else soxr.resample(samples, rate, RATE)
