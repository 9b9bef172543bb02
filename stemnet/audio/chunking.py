"""Cut a recording into pieces of speech, in one pass and in bounded memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from stemnet.audio import silero
from stemnet.audio.settings import ChunkingSettings
from stemnet.audio.stretches import Stretch, cut_to_length, outside_quiet_windows, runs, speech_stretches

# A whole number of every detector's frames, at any sample rate.
BATCH_SECONDS = 8
# Kept on both sides of what is still undecided, for the windows that look across an edge.
MARGIN_SECONDS = 2
FIXED_MEASURES_PER_SECOND = 8


@dataclass(frozen=True, slots=True)
class Chunk:
    start: float  # seconds from the start of the recording
    end: float
    samples: np.ndarray


class Detector(Protocol):
    frame_seconds: float
    # How many seconds after its end a stretch can still change.
    reach: float

    def measure(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The probability of speech and the level of each frame of the next batch."""

    def stretches(self, probabilities: np.ndarray, levels: np.ndarray) -> list[Stretch]: ...


class SileroDetector(silero.Silero):
    frame_seconds = silero.FRAME_SECONDS

    def __init__(self, rate: int, settings: ChunkingSettings) -> None:
        super().__init__(rate)
        self._settings = settings
        self.reach = settings.min_seconds + 2 * (max(settings.min_pause, settings.merge_pause) + settings.padding)

    def stretches(self, probabilities: np.ndarray, levels: np.ndarray) -> list[Stretch]:
        return speech_stretches(probabilities, levels, self.frame_seconds, self._settings)


class FixedThreshold:
    """Silence is a second whose eight measures of the amplitude average less than `threshold`."""

    frame_seconds = 1 / FIXED_MEASURES_PER_SECOND
    reach = 1.0

    def __init__(self, rate: int, threshold: float) -> None:
        self._frame, self._threshold = rate * self.frame_seconds, threshold

    def measure(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        starts = np.arange(0, len(samples), self._frame).astype(int)
        levels = np.add.reduceat(np.abs(samples), starts) / np.diff(starts, append=len(samples))
        return np.ones_like(levels), levels

    def stretches(self, probabilities: np.ndarray, levels: np.ndarray) -> list[Stretch]:
        return runs(outside_quiet_windows(levels, self._threshold, FIXED_MEASURES_PER_SECOND))


def chunk_stream(blocks: Iterable[np.ndarray], rate: int, settings: ChunkingSettings) -> Iterator[Chunk]:
    """The pieces, in order and without overlap. They do not depend on how the samples are divided into `blocks`."""
    if settings.method == "silero":
        return detect_chunks(blocks, rate, SileroDetector(rate, settings), settings.longest)
    threshold = rate / 1000 if settings.method == "fixed" else 0
    return detect_chunks(blocks, rate, FixedThreshold(rate, threshold), settings.longest)


def detect_chunks(blocks: Iterable[np.ndarray], rate: int, detector: Detector, longest: float) -> Iterator[Chunk]:
    """After each batch, give out the pieces that nothing later can change, and forget what lies before the rest."""
    step = detector.frame_seconds
    reach, margin = round((detector.reach + MARGIN_SECONDS) / step), round(MARGIN_SECONDS / step)
    tape = _Tape(rate)
    probabilities = levels = np.empty(0, np.float32)
    origin = done = 0  # the recording's frame at which both arrays begin, and the first of them not given out
    for batch, is_last in _batches(blocks, BATCH_SECONDS * rate):
        tape.append(batch)
        new_probabilities, new_levels = detector.measure(batch)
        probabilities, levels = np.append(probabilities, new_probabilities), np.append(levels, new_levels)
        settled = len(levels) if is_last else len(levels) - reach
        stretches = [(max(start, done), end) for start, end in detector.stretches(probabilities, levels) if end > done]
        for stretch in stretches:
            for start, end in cut_to_length(stretch, int(longest / step), probabilities, levels, step):
                if end > settled:
                    settled = min(settled, start)
                elif len((chunk := tape.chunk((origin + start) * step, (origin + end) * step)).samples):
                    yield chunk
        done = max(done, settled)
        forgotten = max(0, done - margin)
        probabilities, levels = probabilities[forgotten:], levels[forgotten:]
        origin, done = origin + forgotten, done - forgotten
        tape.forget(origin * step)


class _Tape:
    """The latest batches of a recording."""

    def __init__(self, rate: int) -> None:
        self._rate, self._length = rate, 0
        self._batches: dict[int, np.ndarray] = {}  # by first sample

    def append(self, batch: np.ndarray) -> None:
        self._batches[self._length] = batch
        self._length += len(batch)

    def chunk(self, start: float, end: float) -> Chunk:
        first, last = round(start * self._rate), min(round(end * self._rate), self._length)
        parts = [batch[max(0, first - at) : last - at] for at, batch in self._batches.items() if at < last]
        return Chunk(first / self._rate, last / self._rate, np.concatenate(parts))

    def forget(self, before: float) -> None:
        self._batches = {at: batch for at, batch in self._batches.items() if at + len(batch) > before * self._rate}


def _batches(blocks: Iterable[np.ndarray], size: int) -> Iterator[tuple[np.ndarray, bool]]:
    """Batches of `size` samples, each with whether it is the last, which may be shorter but is never empty."""
    batch, filled = np.empty(size, np.float32), 0
    for block in blocks:
        while len(block):
            if filled == size:
                yield batch, False
                batch, filled = np.empty(size, np.float32), 0
            taken, block = block[: size - filled], block[size - filled :]
            batch[filled : filled + len(taken)] = taken
            filled += len(taken)
    if filled:
        yield batch[:filled], True
