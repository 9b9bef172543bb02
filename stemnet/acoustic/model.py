"""What the search knows of an acoustic model, and the kinds that there are."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar, NamedTuple

import numpy as np

from stemnet.audio.settings import FeatureSettings
from stemnet.kaldi.mdl import read_transitions
from stemnet.utils.errors import StemnetError

KINDS = {
    "gmm": "stemnet.acoustic.gmm.model:GmmModel",
    "neural": "stemnet.acoustic.neural.model:NeuralModel",
    "encoder": "stemnet.acoustic.neural.encoder_model:EncoderModel",
}


class FirstPass(NamedTuple):
    """What the search offers a model that adapts to a speaker without a transcript."""

    align: Callable[[np.ndarray], np.ndarray]  # from scores to the best path's transition ids; all 0 without a path
    silence_phones: list[int]
    passes: int
    seconds: float  # of speech that are enough


class AcousticModel(ABC):
    """Scores samples against the pdfs of the HMMs in its folder. Several threads may call it at once."""

    # Those that decoding and the building of graphs read. `final.mdl` begins with Kaldi's transition model.
    files: ClassVar[tuple[str, ...]] = ("final.mdl", "tree", "phones.txt")
    frame_seconds: float
    # The search multiplies the scores by this, so that one set of beams and LM weights suits every model.
    scale = 1.0
    # Whether `adapt` learns anything, and so whether it is worth telling voices apart.
    adapts = True

    def __init__(self, folder: Path, settings: FeatureSettings) -> None:
        self.folder, self.settings = folder, settings
        self.transitions = read_transitions(folder / "final.mdl")

    @abstractmethod
    def features(self, samples: np.ndarray) -> np.ndarray:
        """What the model keeps of a chunk until it knows the speaker. Samples are on the 16-bit scale."""

    def adapt(self, features: Sequence[np.ndarray], first_pass: FirstPass) -> Any:
        """What the model learns about a speaker from some of their chunks. Only the model looks inside it."""
        return None

    @abstractmethod
    def scores(self, features: np.ndarray, adaptation: Any) -> np.ndarray:
        """(frames, pdfs) log-likelihoods in single precision, up to a constant for each frame."""

    def scores_with(self, seconds: Sequence[float], following: float) -> bool:
        """Whether the `following` chunk is best scored together with those before it. All are given by their length."""
        return False

    def scores_of_all(self, features: Sequence[np.ndarray], adaptation: Any) -> list[np.ndarray]:
        return [self.scores(own, adaptation) for own in features]

    def write_adaptations(self, path: Path, adaptations: Mapping[str, Any]) -> None:  # noqa: B027
        """Save each speaker's adaptation for Kaldi's programs, if they have a use for it."""


def load_model(kind: str, folder: Path, settings: FeatureSettings) -> AcousticModel:
    return _model_class(kind)(folder, settings)


def model_files(kind: str, folder: Path) -> list[Path]:
    return [folder / name for name in _model_class(kind).files if (folder / name).exists()]


def _model_class(kind: str) -> type[AcousticModel]:
    if kind not in KINDS:
        raise StemnetError(f"this stemnet knows no acoustic model of the kind {kind}: upgrade stemnet")
    return resolve_name(KINDS[kind])
