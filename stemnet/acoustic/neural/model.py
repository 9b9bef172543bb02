"""The network as the search sees it. Its folder's Gaussians serve only as the target of adaptation."""

from pathlib import Path

import numpy as np

from stemnet.acoustic.gmm.mixtures import Mixtures
from stemnet.acoustic.gmm.model import GmmModel
from stemnet.acoustic.neural import NETWORK, NETWORK_STRIDE
from stemnet.audio.settings import FeatureSettings


class NeuralModel(GmmModel):
    files = (*GmmModel.files, NETWORK)
    frame_seconds = NETWORK_STRIDE * GmmModel.frame_seconds
    # MMI trains scores for an LM weight near 1.
    scale = 8.0

    def __init__(self, folder: Path, settings: FeatureSettings) -> None:
        from stemnet.acoustic.neural.network import Network  # loads torch, which listing the files does not need

        super().__init__(folder, settings)
        self._network = Network.load(folder / NETWORK)

    def _log_likelihoods(self, features: np.ndarray, mixtures: Mixtures) -> np.ndarray:
        return self._network.log_likelihoods(features)
