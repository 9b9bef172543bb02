"""A frozen encoder's frames of the training speech: computed once, a shard at a time, and kept as bytes."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from stemnet.acoustic.neural import ENCODER_STRIDE
from stemnet.acoustic.shards import Shard
from stemnet.audio.read import read_utterances
from stemnet.kaldi.datadir import Utterance
from stemnet.pretrained import RATE, resampled
from stemnet.pretrained.hub import WEIGHTS
from stemnet.utils.atomic import atomic_path
from stemnet.utils.batches import gathered
from stemnet.utils.cache import identity

if TYPE_CHECKING:
    from stemnet.pretrained.encoder import Encoder

# A byte then spans five deviations on each side of the mean.
STEPS_PER_DEVIATION = 24
SAMPLE_FRAMES = 20_000
OPEN_FILES = 200


class Encoding(NamedTuple):
    """One shard, played at one speed."""

    folder: Path
    shard: int
    speed: float

    @property
    def frames(self) -> Path:
        """(frames, width) bytes, by the mean and deviation in `contents`."""
        return self.folder / f"frames.{self.shard}.{self.speed:g}.npy"

    @property
    def contents(self) -> Path:
        """It is written last. `spans` has each utterance's first frame and their number, in the shard's order."""
        return self.folder / f"index.{self.shard}.{self.speed:g}.npz"

    def rows(self, shard: Shard) -> np.ndarray:
        """For each of the shard's frames of cepstra, the row of `frames` that is nearest in the utterance."""
        with np.load(self.contents) as index:
            spans, lengths = index["spans"].tolist(), (rows.stop - rows.start for rows in shard.utterance_rows.values())
        # The middle of the first frame of cepstra is at 12.5 ms.
        places = (((np.arange(length) + 1.25) / ENCODER_STRIDE / self.speed).astype(np.int64) for length in lengths)
        return np.concatenate(
            [first + own.clip(max=count - 1) for (first, count), own in zip(spans, places, strict=True)]
        )

    def statistics(self) -> np.ndarray:
        """(2, width): the mean and the deviation."""
        with np.load(self.contents) as index:
            return index["statistics"]


def encode_shard(encoder_folder: Path, device: str, rate: int, job: tuple[Encoding, Sequence[Utterance]]) -> None:
    """The utterances are in the shard's order. They are heard as a model of this `rate` will hear speech."""
    encoding, utterances = job
    if encoding.contents.exists():
        return
    encoder, parts = frozen_encoder(encoder_folder, device, identity(encoder_folder / WEIGHTS)), []
    has_room = encoder.family.has_room
    # Each utterance has the neighbours that it would have in its recording.
    order = sorted(range(len(utterances)), key=lambda n: (utterances[n].recording, utterances[n].start or 0))
    chunks = (resampled(own, rate * encoding.speed) for own in read_utterances([utterances[n] for n in order], rate))
    for group in gathered(chunks, lambda run, own: not has_room([len(x) / RATE for x in run], len(own) / RATE)):
        parts += [frames.half().cpu().numpy() for frames in encoder.encode(group)]
    counts, spans = np.array([len(frames) for frames in parts]), np.empty((len(parts), 2), np.int64)
    spans[order] = np.column_stack([counts.cumsum() - counts, counts])
    sample = np.concatenate([frames[:: counts.sum() // SAMPLE_FRAMES + 1] for frames in parts]).astype(np.float32)
    mean, deviation = sample.mean(0), sample.std(0) + 1e-3
    steps = (np.rint((frames - mean) * (STEPS_PER_DEVIATION / deviation)) for frames in parts)
    with atomic_path(encoding.frames) as path:
        np.save(path, np.concatenate([own.clip(-127, 127).astype(np.int8) for own in steps]))
    with atomic_path(encoding.contents) as path:
        np.savez(path, spans=spans, statistics=np.stack([mean, deviation]))


class EncodedFrames:
    """The frames of many encodings, numbered through, and standardised alike."""

    def __init__(self, encodings: Sequence[Encoding]) -> None:
        self._open = lru_cache(OPEN_FILES)(lambda number: np.load(encodings[number].frames, mmap_mode="r"))
        self._firsts = np.cumsum([0, *(len(self._open(number)) for number in range(len(encodings)))])
        self.firsts = dict(zip(encodings, self._firsts.tolist(), strict=False))
        means, deviations = np.stack([encoding.statistics() for encoding in encodings], 1)
        self.mean, self.deviation = means.mean(0), np.sqrt(np.square(deviations).mean(0) + means.var(0))
        self._offsets = (means - self.mean) / self.deviation
        self._steps = deviations / self.deviation / STEPS_PER_DEVIATION

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        owners, frames = self._firsts.searchsorted(rows, "right") - 1, np.empty((len(rows), len(self.mean)), np.float32)
        for owner in np.unique(owners).tolist():
            stored = self._open(owner)[rows[owners == owner] - self._firsts[owner]]
            frames[owners == owner] = stored * self._steps[owner] + self._offsets[owner]
        return frames


@lru_cache(maxsize=1)
def frozen_encoder(folder: Path, device: str, _: object) -> "Encoder":
    from stemnet.pretrained.encoder import Encoder  # loads transformers

    return Encoder(folder).frozen(device)
