"""Training frames on disk, and batches of randomly changed stretches of them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from stemnet.acoustic.front_end import FrontEnd
from stemnet.acoustic.model import read_model
from stemnet.acoustic.settings import NeuralSettings
from stemnet.acoustic.shards import Shard
from stemnet.acoustic.training import read_alignment
from stemnet.acoustic.transforms import apply_affine
from stemnet.utils.kaldi_binary import read_matrices

STRETCHES, STRETCH_FRAMES = 24, 240
# The middle of a long pause teaches nothing new, and pauses can be a third of a corpus.
PAUSE_FRAMES_KEPT = 20
MASK_FRAMES = 6


@dataclass(frozen=True)
class Examples:
    """Utterances end to end. Both arrays are mapped from disk, so memory does not grow with the corpus."""

    features: np.ndarray  # (frames, dimension)
    pdfs: np.ndarray  # (frames,)

    def draw(self, random: np.random.Generator, tempo: float) -> tuple[Tensor, Tensor]:
        """Features and pdfs of a batch of stretches, each at its own tempo."""
        rates = np.exp(random.uniform(-1, 1, (STRETCHES, 1)) * np.log1p(tempo))
        times = random.uniform(0, len(self.pdfs), (STRETCHES, 1)) + rates * np.arange(STRETCH_FRAMES)
        frames = times.astype(np.int64) % len(self.pdfs)
        return torch.from_numpy(self.features[frames]).float(), torch.from_numpy(self.pdfs[frames]).long()


def write_examples(shards: list[Shard], gmm: Path, silence_phones: list[int], scratch: Path) -> Examples:
    transitions, front_end = read_model(gmm / "final.mdl").transitions, FrontEnd.read(gmm)
    paths = scratch / "features", scratch / "pdfs"
    with paths[0].open("wb") as features_file, paths[1].open("wb") as pdfs_file:
        for shard in shards:
            features = np.concatenate([front_end.apply(cepstra) for cepstra in shard.cepstra()])
            if (transforms := gmm / f"trans.{shard.number}").exists():
                for speaker, transform in read_matrices(transforms).items():
                    rows = shard.speaker_rows[speaker]
                    features[rows] = apply_affine(transform, features[rows])
            alignment = read_alignment(gmm, shard)
            speech = ~np.isin(transitions.phones, silence_phones)[alignment]
            edges = np.zeros(len(speech), bool)
            edges[[rows.start for rows in shard.utterance_rows.values()]] = True
            near = np.convolve(speech | edges, np.ones(2 * PAUSE_FRAMES_KEPT + 1))[PAUSE_FRAMES_KEPT:][: len(speech)]
            kept = (near > 0) & (alignment > 0)
            features_file.write(features[kept].astype(np.float16).data)
            pdfs_file.write(transitions.pdfs[alignment[kept]].astype(np.int32).data)
    pdfs = np.memmap(paths[1], np.int32, "r")
    return Examples(np.memmap(paths[0], np.float16, "r").reshape(len(pdfs), -1), pdfs)


def disturb(features: Tensor, settings: NeuralSettings) -> Tensor:
    """Standardised (stretches, frames, dimension), as a worse transform and short drop-outs would leave them."""
    stretches, frames, size = features.shape
    amounts = 2 * settings.distortion * features.new_empty(stretches, 1, 1).uniform_()
    errors = features.new_empty(stretches, size + 1, size).normal_() * amounts / size**0.5
    features = features + torch.baddbmm(3 * errors[:, -1:], features, errors[:, :-1])
    heard = features.new_empty(stretches, frames // MASK_FRAMES, 1).bernoulli_(1 - settings.masks)
    return features * heard.repeat_interleave(MASK_FRAMES, 1)
