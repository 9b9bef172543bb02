"""Chunks side by side in Whisper's windows of 30 seconds. It takes as long over a window as over one word."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stemnet.audio import silero
from stemnet.audio.chunking import Chunk
from stemnet.audio.stretches import cut_to_length
from stemnet.pretrained import RATE
from stemnet.utils.batches import gathered

WINDOW_SECONDS, FRAME_SECONDS = 30, 0.02
# Silence between two chunks, which keeps their sentences apart.
GAP = 3 * RATE // 10
SPEECH_PROBABILITY, LEAST_SPEECH_SECONDS = 0.5, 0.12


class Passage(NamedTuple):
    """A chunk or part of one, with the detector's probability of speech and the level of each of its frames."""

    chunk: Chunk
    probabilities: np.ndarray
    levels: np.ndarray

    @property
    def seconds(self) -> float:
        return len(self.chunk.samples) / RATE

    @property
    def speech_seconds(self) -> float:
        return self.speech_before([self.seconds]).item()

    def speech_before(self, times: Sequence[float] | np.ndarray) -> np.ndarray:
        """The seconds of speech up to each of these times in the passage."""
        frames = np.append(0, np.cumsum(self.probabilities > SPEECH_PROBABILITY))
        return np.interp(np.divide(times, silero.FRAME_SECONDS), np.arange(len(frames)), frames) * silero.FRAME_SECONDS

    def cut(self, most_seconds: float) -> Iterator["Passage"]:
        """At its best pauses, and less the parts without speech."""
        chunk, longest = self.chunk, int(most_seconds / silero.FRAME_SECONDS)
        for first, last in cut_to_length((0, len(self.levels)), longest, *self[1:], silero.FRAME_SECONDS):
            samples = chunk.samples[first * silero.FRAME : last * silero.FRAME]
            start = chunk.start + first * silero.FRAME_SECONDS
            part = replace(chunk, start=start, end=start + len(samples) / RATE, samples=samples)
            passage = Passage(part, self.probabilities[first:last], self.levels[first:last])
            if passage.speech_seconds >= LEAST_SPEECH_SECONDS:
                yield passage


Window = list[Passage]


def pack(chunks: Iterable[Chunk]) -> Iterator[Window]:
    """Windows of one recording. However it was chunked, a passage with no speech in it never reaches Whisper."""
    wholes = (Passage(chunk, *silero.Silero(RATE).measure(chunk.samples)) for chunk in chunks if len(chunk.samples))
    passages = (part for whole in wholes for part in whole.cut(WINDOW_SECONDS))
    return gathered(passages, lambda window, own: offsets([*window, own])[-1] + own.seconds > WINDOW_SECONDS)


def offsets(window: Sequence[Passage]) -> np.ndarray:
    """The second at which each passage begins."""
    return np.cumsum([0, *(passage.seconds + GAP / RATE for passage in window[:-1])])


def speech_so_far(window: Sequence[Passage]) -> np.ndarray:
    """The seconds of speech up to each of Whisper's frames, for as far as the window holds sound."""
    starts = offsets(window)
    times = np.arange(0, starts[-1] + window[-1].seconds, FRAME_SECONDS)
    return np.sum([passage.speech_before(times - start) for passage, start in zip(window, starts, strict=True)], 0)


def joined(window: Sequence[Passage]) -> np.ndarray:
    return np.concatenate([np.pad(passage.chunk.samples, (0, GAP)) for passage in window])[:-GAP]
