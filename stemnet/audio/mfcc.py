"""Kaldi's MFCCs, computed for many frames at once."""

import zlib
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stemnet.audio.settings import FeatureSettings
from stemnet.audio.threads import one_blas_thread

FRAME_MS = 25
SHIFT_MS = 10
PREEMPHASIS = 0.97
LIFTER = 22
# Frames transformed together: few enough to stay in the processor's cache.
BATCH = 128
NOISE_RUN = 1 << 15


@one_blas_thread()
def mfcc(samples: np.ndarray, settings: FeatureSettings, *, seed: str) -> np.ndarray:
    """(samples,) on the 16-bit scale to (frames, cepstra). `seed`, the utterance id, fixes the dither."""
    window, mel_banks, cosines = _tables(settings)
    length, shift = len(window), settings.sample_rate * SHIFT_MS // 1000
    if len(samples) < length:
        return np.empty((0, settings.cepstra), np.float32)
    signal = samples.astype(np.float32)
    if settings.dither:
        _dither(signal, settings.dither, seed)
    frames = sliding_window_view(signal, length)[::shift]
    offsets = np.einsum("ij->i", frames)[:, None] * ((1 - PREEMPHASIS) / length)
    # Kaldi emphasises each frame apart. That differs only in a frame's first sample, where the window is zero.
    signal[1:] -= PREEMPHASIS * signal[:-1]

    energies = np.empty((len(frames), settings.mel_bins), np.float32)
    padded = np.zeros((BATCH, _fft_size(length)), np.float32)
    for first in range(0, len(frames), BATCH):
        batch, windowed = slice(first, first + BATCH), padded[: len(frames) - first]
        np.multiply(frames[batch] - offsets[batch], window, out=windowed[:, :length])
        # Only a scaled transform keeps NumPy in single precision; the mel banks undo the scale.
        parts = np.fft.rfft(windowed, norm="forward").view(np.float32)
        energies[batch] = np.square(parts, out=parts) @ mel_banks
    return np.log(np.maximum(energies, np.finfo(np.float32).eps)) @ cosines


def kaldi_options(settings: FeatureSettings) -> list[str]:
    """The lines of the mfcc.conf with which Kaldi makes the same features."""
    return [
        "--use-energy=false",
        f"--sample-frequency={settings.sample_rate}",
        f"--num-ceps={settings.cepstra}",
        f"--num-mel-bins={settings.mel_bins}",
        f"--low-freq={settings.low_freq:g}",
        f"--high-freq={settings.high_freq:g}",
        f"--dither={settings.dither:g}",
    ]


@cache
def _tables(settings: FeatureSettings) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Povey's window, the mel banks (squared real and imaginary parts, bins) and the liftered DCT (bins, cepstra)."""
    length, bins = settings.sample_rate * FRAME_MS // 1000, settings.mel_bins
    size = _fft_size(length)
    window = np.hanning(length) ** 0.85

    edges = np.linspace(_mel(settings.low_freq), _mel(settings.upper_edge), bins + 2)
    distances = np.abs(_mel(np.fft.rfftfreq(size, 1 / settings.sample_rate))[:, None] - edges[1:-1])
    mel_banks = np.maximum(0, 1 - distances / (edges[1] - edges[0])).repeat(2, axis=0) * size**2

    orders = np.arange(settings.cepstra)
    cosines = np.cos(np.pi / bins * np.outer(np.arange(bins) + 0.5, orders)) * np.sqrt(np.where(orders, 2, 1) / bins)
    cosines *= 1 + LIFTER / 2 * np.sin(np.pi * orders / LIFTER)
    return window.astype(np.float32), mel_banks.astype(np.float32), cosines.astype(np.float32)


def _dither(signal: np.ndarray, deviation: float, seed: str) -> None:
    """Add runs from one stock of noise, since fresh noise would cost as much as all the rest."""
    for first in range(0, len(signal), NOISE_RUN):
        run = signal[first : first + NOISE_RUN]
        run += _noise(deviation)[zlib.crc32(f"{seed} {first}".encode()) % (7 * NOISE_RUN) :][: len(run)]


@cache
def _noise(deviation: float) -> np.ndarray:
    return deviation * np.random.default_rng(0).standard_normal(8 * NOISE_RUN, np.float32)


def _fft_size(length: int) -> int:
    return 1 << (length - 1).bit_length()


def _mel(hertz: np.ndarray | float) -> np.ndarray:
    return 1127 * np.log1p(hertz / 700)
