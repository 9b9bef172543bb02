"""Training the encoder together with a network that has first learned on its frozen frames."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from torch import Tensor, nn

from stemnet.acoustic.neural import ENCODER_STRIDE
from stemnet.acoustic.neural.encoded_examples import EncodedExamples
from stemnet.acoustic.neural.examples import AlignedFrames, Examples
from stemnet.acoustic.neural.network import Network
from stemnet.acoustic.neural.training import History, Objective, run_epochs
from stemnet.acoustic.settings import NeuralSettings
from stemnet.acoustic.shards import Shard
from stemnet.audio.read import FULL_SCALE, read_utterances
from stemnet.kaldi.datadir import Utterance
from stemnet.learning import Optimiser, choose_device, torch_threads
from stemnet.pretrained import RATE, resampled
from stemnet.pretrained.encoder import Encoder, levelled
from stemnet.utils.processes import usable_cores

SAMPLES_PER_FRAME = RATE // 100
# A step hears about this many frames, in two parts.
BATCH_FRAMES = 6000
# Resampling moves the pitch along with the tempo, so it goes less far than the stored frames do.
MOST_SPEED = 0.12
WEIGHT_DECAY = 0.01


class SampledExamples(Examples):
    """The frames are samples, and a stretch fills one of the encoder's windows."""

    stride, tolerance, parts = ENCODER_STRIDE, EncodedExamples.tolerance, 2

    def __init__(self, speech: AlignedFrames, settings: NeuralSettings, window_frames: int) -> None:
        super().__init__(speech, settings)
        self.stretch_frames = self.stride * min(window_frames, len(speech.frames) // (4 * self.stride) * 2)
        self.stretches_per_part = max(BATCH_FRAMES // (self.parts * self.stretch_frames), 1)

    def _rates(self, count: int, random: np.random.Generator) -> np.ndarray:
        return 1 + random.uniform(-1, 1, count) * min(self.settings.tempo, MOST_SPEED)

    def _inputs(self, times: np.ndarray, random: np.random.Generator) -> np.ndarray:
        samples, size = self.speech.frames.reshape(-1), self.stretch_frames * SAMPLES_PER_FRAME
        stretches = np.zeros((len(times), size), np.float32)
        for stretch, (start, second) in zip(stretches, times[:, :2].tolist(), strict=True):
            rate = second - start
            own = samples[int(start * SAMPLES_PER_FRAME) :][: int(rate * size)].astype(np.float32) / FULL_SCALE
            played = resampled(own, rate * RATE)[:size]
            stretch[: len(played)] = played
        return self._masked(stretches[..., None], random)[..., 0]


def shard_samples(shard: Shard, utterances: Sequence[Utterance], rate: int) -> np.ndarray:
    """(frames, SAMPLES_PER_FRAME), as the encoder hears them. `utterances` are in the shard's order."""
    parts = []
    for rows, samples in zip(shard.utterance_rows.values(), read_utterances(utterances, rate), strict=True):
        size = (rows.stop - rows.start) * SAMPLES_PER_FRAME
        own = (levelled(resampled(samples, rate)[:size]) * (FULL_SCALE - 1)).astype(np.int16)
        parts.append(np.pad(own, (0, size - len(own))))
    return np.concatenate(parts).reshape(-1, SAMPLES_PER_FRAME)


class _Whole(nn.Module):
    def __init__(self, encoder: Encoder, network: Network) -> None:
        super().__init__()
        self.encoder, self.network = encoder, network

    def forward(self, samples: Tensor, kept: Tensor) -> Tensor:
        return self.network((self.encoder(samples) - self.network.mean) / self.network.deviation, kept)


def fine_tune(
    encoder: Encoder, network: Network, speech: AlignedFrames, settings: NeuralSettings, epochs: int, checkpoint: Path
) -> History:
    """Train both in place. Training resumes from `checkpoint` if that exists."""
    examples = SampledExamples(speech, settings, encoder.family.window_frames)
    whole = _Whole(encoder.thawed(), network).to(choose_device(settings.device))
    optimiser = Optimiser(whole, [], settings.encoder_learning_rate, epochs * examples.batches, WEIGHT_DECAY)
    # Parts side by side would each hold a gradient of the whole encoder, so the threads share each operation.
    with torch_threads(settings.threads or usable_cores()):
        return run_epochs(Objective.prepare(whole, network.shape, examples), optimiser, epochs, checkpoint)
