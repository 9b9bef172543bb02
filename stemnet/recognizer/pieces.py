"""From a file or an array to the cepstra of its pieces of speech, some minutes at a time."""

import math
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stemnet.acoustic.cepstra import padded_mfcc
from stemnet.audio.chunking import Chunk
from stemnet.audio.formats import BLOCK_FRAMES
from stemnet.audio.read import LOWEST_RATE, mixed, resampled, stream_audio
from stemnet.audio.settings import FeatureSettings
from stemnet.utils.errors import StemnetError

Audio = str | os.PathLike | np.ndarray

MOST_CHANNELS = 8
# Below this deviation, on the 16-bit scale, dither shrinks with the signal, which it would otherwise drown.
FAINT_LEVEL = 512
MOST_HALVINGS = 12


class Piece(NamedTuple):
    start: float
    cepstra: np.ndarray


def read_samples(audio: Audio, audio_rate: int | None, rate: int) -> Iterator[np.ndarray]:
    """Blocks of mono samples on the 16-bit scale. `audio_rate` is that of an array."""
    if isinstance(audio, str | os.PathLike):
        return stream_audio(Path(audio), rate)
    samples = np.asarray(audio)
    if samples.dtype.kind != "f" and samples.dtype not in (np.int16, np.int32):
        raise StemnetError(f"audio is a path, or an array of floats, int16 or int32, not of {samples.dtype}")
    if samples.ndim == 1:
        samples = samples[:, None]
    elif samples.ndim == 2 and (samples.shape[1] > MOST_CHANNELS or len(samples) == 1):
        samples = samples.T
    if samples.ndim != 2 or samples.shape[1] > MOST_CHANNELS:
        raise StemnetError(f"an array of shape {np.shape(audio)} is not audio: give (samples,) or (samples, channels)")
    if audio_rate is not None and not audio_rate >= LOWEST_RATE:
        raise StemnetError(f"a sample rate of {audio_rate} is too low for speech: give it in Hz")
    return resampled(mixed(_scaled_blocks(samples)), audio_rate or rate, rate)


def piece_of(chunk: Chunk, settings: FeatureSettings) -> Piece:
    halvings = min(MOST_HALVINGS, max(0, math.ceil(math.log2(FAINT_LEVEL / (float(chunk.samples.std()) + 1e-9)))))
    settings = settings.model_copy(update={"dither": settings.dither / 2**halvings})
    return Piece(chunk.start, padded_mfcc(chunk.samples, settings, f"{chunk.start:.2f}"))


def in_windows(pieces: Iterable[Piece], frames: int, most_pieces: int) -> Iterator[list[Piece]]:
    """Runs of about `frames` frames. What was read before a failure is given out before it."""
    window: list[Piece] = []
    try:
        for piece in pieces:
            window.append(piece)
            if len(window) == most_pieces or sum(len(own.cepstra) for own in window) >= frames:
                yield window
                window = []
    except StemnetError:
        if window:
            yield window
        raise
    if window:
        yield window


def _scaled_blocks(samples: np.ndarray) -> Iterator[np.ndarray]:
    full_scale = 1 if samples.dtype.kind == "f" else np.iinfo(samples.dtype).max + 1
    for first in range(0, len(samples), BLOCK_FRAMES):
        block = samples[first : first + BLOCK_FRAMES].astype(np.float32) / full_scale
        if not np.isfinite(block).all():
            raise StemnetError("the array holds a sample that is not a number (NaN or infinite)")
        yield block
