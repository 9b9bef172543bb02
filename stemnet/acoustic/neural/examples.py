"""Training speech on disk, and stretches of it that are changed anew each time they are drawn."""

import math
from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stemnet.acoustic.neural.sequences import Acceptor, numerator_graph
from stemnet.acoustic.neural.supervision import AlignedShard
from stemnet.acoustic.settings import NeuralSettings
from stemnet.utils.errors import StemnetError

# The middle of a long pause teaches nothing new, and pauses can be a third of a corpus.
PAUSE_FRAMES_KEPT = 15
MASK_STRIDES = 2
LEAST_FRAMES = 1200


class AlignedFrames(NamedTuple):
    """Utterances end to end. The first three arrays are mapped from disk, so memory does not grow with the corpus."""

    frames: np.ndarray  # (frames, width): what a kind of `Examples` keeps of each 10 ms
    phones: np.ndarray  # (phones,)
    edges: np.ndarray  # (phones + 1,) their boundaries, in frames
    pair_pdfs: np.ndarray  # as `hmms.pair_pdfs` gives them


class Examples(ABC):
    # The network answers once for `stride` frames of 10 ms, and takes `stacked` frames of its input for each answer.
    stride: int
    stacked: int
    stretch_frames: int
    tolerance: int  # how many answers a phone's edge may lie from the GMM's
    # A batch is always cut into the same parts, each computed by one thread and summed in order. The weights thus do
    # not depend on the number of threads.
    parts, stretches_per_part = 8, 4
    # Of each dimension of the input before it was standardised.
    mean: np.ndarray
    deviation: np.ndarray

    def __init__(self, speech: AlignedFrames, settings: NeuralSettings) -> None:
        self.speech, self.settings = speech, settings

    @property
    def batches(self) -> int:
        """Those of one epoch."""
        return math.ceil(len(self.speech.frames) / (self.parts * self.stretches_per_part * self.stretch_frames))

    def draw(self, random: np.random.Generator) -> tuple[np.ndarray, list[Acceptor]]:
        """The network's input for the stretches of one part, each at its own tempo, and their phones."""
        count = self.stretches_per_part
        rates = self._rates(count, random)
        starts = random.uniform(0, 1, count) * (len(self.speech.frames) - rates * self.stretch_frames)
        times = starts[:, None] + rates[:, None] * np.arange(self.stretch_frames)
        return self._inputs(times, random), list(map(self._numerator, starts, rates))

    def _rates(self, count: int, random: np.random.Generator) -> np.ndarray:
        return np.exp(random.uniform(-1, 1, count) * np.log1p(self.settings.tempo))

    @abstractmethod
    def _inputs(self, times: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """`times` are (stretches, stretch_frames) places in `speech.frames`, with their fractions."""

    def _masked(self, features: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Standardised (stretches, frames, dimension), as short drop-outs would leave them."""
        runs = self.stretch_frames // (MASK_STRIDES * self.stride)
        heard = random.random((len(features), runs, 1)) >= self.settings.masks
        return features * heard.repeat(features.shape[1] // runs, 1)

    def _numerator(self, start: float, rate: float) -> Acceptor:
        _, phones, edges, pair_pdfs = self.speech
        margin = (self.tolerance + 1) * self.stride
        first, last = edges.searchsorted((start + rate * np.array([-margin, self.stretch_frames + margin])).astype(int))
        numbers = np.arange(max(first - 1, 0), min(last, len(phones)))
        own_edges = (edges[numbers[0] : numbers[-1] + 2] - start) / (rate * self.stride)
        return numerator_graph(pair_pdfs[phones[numbers - 1], phones[numbers]], own_edges, self.tolerance)


class FrameWriter:
    """Appends the aligned speech of one shard after another to files in `scratch`."""

    def __init__(self, pause: int, scratch: Path) -> None:
        self._pause, self._count = pause, 0
        self._frames, self._phones, self._edges = scratch / "frames", scratch / "phones", scratch / "edges"
        scratch.mkdir(exist_ok=True)
        # A run that was interrupted has left these files behind.
        for path, start in (self._frames, b""), (self._phones, b""), (self._edges, np.int64(0).tobytes()):
            path.write_bytes(start)

    def add(self, speech: AlignedShard, frames: np.ndarray) -> None:
        """`frames` has a row for each frame of the shard."""
        is_aligned, frame_phones = speech.phones > 0, speech.phones[speech.owners]
        is_middle = np.minimum(speech.frames_before, speech.frames_after) >= PAUSE_FRAMES_KEPT
        kept = (frame_phones > 0) & ~(is_middle & (frame_phones == self._pause))
        lengths = np.bincount(speech.owners[kept], minlength=len(speech.phones))[is_aligned]
        _append(self._frames, frames[kept])
        _append(self._phones, speech.phones[is_aligned].astype(np.int32))
        _append(self._edges, self._count + lengths.cumsum(dtype=np.int64))
        self._count, self._type = self._count + int(lengths.sum()), frames.dtype

    def finish(self, pair_pdfs: np.ndarray) -> AlignedFrames:
        if self._count < LEAST_FRAMES:
            raise StemnetError("a few seconds of speech are too little to train a network on: set neural.enabled=false")
        return AlignedFrames(
            np.memmap(self._frames, self._type, "r").view(np.ndarray).reshape(self._count, -1),
            np.memmap(self._phones, np.int32, "r").view(np.ndarray),
            np.memmap(self._edges, np.int64, "r").view(np.ndarray),
            pair_pdfs,
        )


def _append(path: Path, values: np.ndarray) -> None:
    with path.open("ab") as file:
        file.write(values.tobytes())
