"""A residual time-delay network that thinks at a third of the frame rate and answers for every frame."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn
from torch.nn import functional

from stemnet.utils.atomic import write_bytes
from stemnet.utils.errors import StemnetError

FORMAT = 1
STRIDE = 3
# Posteriors span fewer nats than Gaussians do. This lets both models share beams and LM weights.
SCALE = 1.5


@dataclass(frozen=True)
class Shape:
    dimension: int
    pdfs: int
    layers: int
    width: int


class Network(nn.Module):
    log_priors: Tensor
    mean: Tensor
    deviation: Tensor

    def __init__(self, shape: Shape, dropout: float = 0.0) -> None:
        super().__init__()
        self.shape, self.dropout, width = shape, dropout, shape.width
        self.entry = nn.Linear(STRIDE * shape.dimension, width)
        # Convolutions, written as matrix products because those are faster on a CPU.
        self.layers = nn.ModuleList(nn.Linear(3 * width, width) for _ in range(shape.layers))
        self.spread = nn.Linear(width, STRIDE * (width // 2))
        self.exit = nn.Linear(width // 2, shape.pdfs)
        for name, size in {"log_priors": shape.pdfs, "mean": shape.dimension, "deviation": shape.dimension}.items():
            self.register_buffer(name, torch.ones(size))

    def forward(self, features: Tensor) -> Tensor:
        """Standardised (batch, frames, dimension) to logits (batch, frames, pdfs); frames is a multiple of STRIDE."""
        batch, frames, _ = features.shape
        hidden = self.entry(features.reshape(batch, frames // STRIDE, -1))
        for number, layer in enumerate(self.layers):
            reach = 2 if number % 3 == 2 else 1
            padded = functional.pad(_normalise(hidden), (0, 0, reach, reach))
            change = layer(torch.cat([padded[:, : -2 * reach], padded[:, reach:-reach], padded[:, 2 * reach :]], 2))
            # One mask for a whole stretch: neighbouring frames would give away what a frame's own mask hides.
            kept = functional.dropout(change.new_ones(batch, 1, self.shape.width), self.dropout, self.training)
            hidden = torch.addcmul(hidden, change.relu(), kept)
        return self.exit(self.spread(_normalise(hidden)).reshape(batch, frames, -1))

    def standardise(self, features: Tensor) -> Tensor:
        return (features - self.mean) / self.deviation

    @torch.inference_mode()
    def log_likelihoods(self, features: np.ndarray) -> np.ndarray:
        """Up to a constant for each frame, which no search can see."""
        padded = np.pad(features, ((0, -len(features) % STRIDE), (0, 0)), "edge")
        logits = self(self.standardise(torch.from_numpy(padded))[None])[0, : len(features)]
        return logits.log_softmax(1).sub_(self.log_priors).mul_(SCALE).numpy()

    def save(self, path: Path) -> None:
        weights = {name: tensor.cpu() for name, tensor in self.state_dict().items()}
        write_bytes(path, save(weights, {"stemnet": json.dumps({"format": FORMAT, "shape": asdict(self.shape)})}))

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with safe_open(path, "pt") as file:
                header = json.loads(file.metadata()["stemnet"])
                if header["format"] != FORMAT:
                    raise StemnetError(f"{path} is from a newer stemnet: upgrade stemnet")
                network = cls(Shape(**header["shape"]))
                network.load_state_dict({name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
        except (SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
            raise StemnetError(f"{path} is damaged ({error}): copy it again") from None
        return network.eval()


def _normalise(hidden: Tensor) -> Tensor:
    return functional.layer_norm(hidden, hidden.shape[-1:])
