"""A residual time-delay network that answers once for every few frames of its input."""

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

from stemnet.acoustic.neural import NETWORK_STRIDE
from stemnet.learning import own_torch_threads
from stemnet.utils.atomic import write_bytes
from stemnet.utils.errors import StemnetError

FORMAT, OLDEST_FORMAT = 3, 2


@dataclass(frozen=True)
class Shape:
    dimension: int
    pdfs: int
    layers: int
    width: int
    stacked: int = NETWORK_STRIDE  # frames of input for each answer; format 2 had no choice


class Network(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, width = shape, shape.width
        self.entry = nn.Linear(shape.stacked * shape.dimension, width)
        # Convolutions, written as matrix products because those are faster on a CPU.
        self.layers = nn.ModuleList(nn.Linear(3 * width, width) for _ in range(shape.layers))
        self.exit = nn.Linear(width, shape.pdfs)
        self.register_buffer("mean", torch.zeros(shape.dimension))
        self.register_buffer("deviation", torch.ones(shape.dimension))

    def forward(self, features: Tensor, kept: Tensor | None = None) -> Tensor:
        """Standardised (batch, stacked * frames, dimension) to (batch, frames, pdfs). `kept` masks each layer."""
        hidden = self.entry(features.reshape(len(features), -1, self.entry.in_features))
        for number, layer in enumerate(self.layers):
            reach = 2 if number % 3 == 2 else 1
            padded = functional.pad(_normalise(hidden), (0, 0, reach, reach))
            change = layer(torch.cat([padded[:, : -2 * reach], padded[:, reach:-reach], padded[:, 2 * reach :]], 2))
            hidden = hidden + change.relu() if kept is None else torch.addcmul(hidden, change.relu(), kept[number])
        return self.exit(_normalise(hidden))

    def standardise(self, features: np.ndarray) -> np.ndarray:
        return (features - self.mean.cpu().numpy()) / self.deviation.cpu().numpy()

    @torch.inference_mode()
    def log_likelihoods(self, features: np.ndarray) -> np.ndarray:
        """Up to a constant for each frame, which no search can see."""
        padded = np.pad(self.standardise(features), ((0, -len(features) % self.shape.stacked), (0, 0)), "edge")
        with own_torch_threads(1):
            return self(torch.from_numpy(padded)[None])[0].numpy()

    def save(self, path: Path) -> None:
        weights = {name: tensor.cpu() for name, tensor in self.state_dict().items()}
        write_bytes(path, save(weights, {"stemnet": json.dumps({"format": FORMAT, "shape": asdict(self.shape)})}))

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with safe_open(path, "pt") as file:
                header = json.loads(file.metadata()["stemnet"])
                if not OLDEST_FORMAT <= header["format"] <= FORMAT:
                    cure = "upgrade stemnet" if header["format"] > FORMAT else "run stage 7 again with --force"
                    raise StemnetError(f"{path} is from another version of stemnet: {cure}")
                network = cls(Shape(**header["shape"]))
                network.load_state_dict({name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
        except (SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
            raise StemnetError(f"{path} is damaged ({error}): copy it again") from None
        return network


def _normalise(hidden: Tensor) -> Tensor:
    return functional.layer_norm(hidden, hidden.shape[-1:])
