"""A network on a pretrained encoder, as the search sees it. It needs no adaptation to the speaker."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from stemnet.acoustic.model import AcousticModel
from stemnet.acoustic.neural import ENCODER_STRIDE, NETWORK
from stemnet.acoustic.neural.model import NeuralModel
from stemnet.audio.mfcc import SHIFT_MS
from stemnet.audio.settings import FeatureSettings
from stemnet.pretrained import resampled
from stemnet.pretrained.hub import ENCODER_FILES, require_extra


class EncoderModel(AcousticModel):
    files = (*AcousticModel.files, NETWORK, *ENCODER_FILES)
    frame_seconds = ENCODER_STRIDE * SHIFT_MS / 1000
    scale, adapts = NeuralModel.scale, False

    def __init__(self, folder: Path, settings: FeatureSettings) -> None:
        require_extra()
        # These load torch and transformers, which listing the files does not need.
        from stemnet.acoustic.neural.network import Network
        from stemnet.pretrained.encoder import Encoder

        super().__init__(folder, settings)
        self._encoder, self._network = Encoder(folder).frozen("auto"), Network.load(folder / NETWORK)

    def features(self, samples: np.ndarray) -> np.ndarray:
        return resampled(samples, self.settings.sample_rate)

    def scores(self, features: np.ndarray, adaptation: None) -> np.ndarray:
        return self.scores_of_all([features], adaptation)[0]

    def scores_with(self, seconds: Sequence[float], following: float) -> bool:
        return self._encoder.family.has_room(seconds, following)

    def scores_of_all(self, features: Sequence[np.ndarray], adaptation: None) -> list[np.ndarray]:
        from stemnet.learning import own_torch_threads

        with own_torch_threads(1):
            return [self._network.log_likelihoods(frames.cpu().numpy()) for frames in self._encoder.encode(features)]
