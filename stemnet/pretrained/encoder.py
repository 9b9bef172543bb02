"""A pretrained speech encoder, up to one of its layers: samples in, and a frame for every 40 ms out."""

import math
from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Self

import numpy as np
import torch
from safetensors.torch import save
from torch import Tensor, nn
from torch.nn import functional

from stemnet.learning import choose_device
from stemnet.pretrained import RATE
from stemnet.pretrained.families import FAMILIES, FRAME, FULL_RATE_LAYERS, Family
from stemnet.pretrained.hardware import for_inference
from stemnet.pretrained.hub import CONFIG, EXTRACTOR, WEIGHTS, read_config
from stemnet.pretrained.loading import load_pretrained, load_processor
from stemnet.utils.atomic import write_bytes, write_json

# Of full scale. Nearly all samples of each chunk lie below this, so the gain of a recording does not matter.
LEVEL = 0.4


class Encoder(nn.Module):
    """`layer` counts from 1, and is by default the last that the folder has.

    The layers above `full_rate_layers` hear the mean of each two frames, and so take a third of the time. By default
    that is as the folder was saved, or else all layers hear every frame.
    """

    def __init__(self, folder: Path, layer: int | None = None, full_rate_layers: int | None = None) -> None:
        super().__init__()
        config = read_config(folder)
        self.family: Family = FAMILIES[config["model_type"]]
        depth = config[self.family.depth]
        self._extractor = load_processor(resolve_name(self.family.extractor), folder)
        options = {self.family.depth: layer or depth, **self.family.options}
        self.model = load_pretrained(resolve_name(self.family.model), folder, **options)
        full_rate_layers = config.get(FULL_RATE_LAYERS) if full_rate_layers is None else full_rate_layers
        self._is_halved = full_rate_layers is not None and full_rate_layers < (layer or depth)
        if self._is_halved:
            setattr(self.model.config, FULL_RATE_LAYERS, full_rate_layers)
            self.model.layers[full_rate_layers].register_forward_pre_hook(lambda _, own: (_halved(own[0]), *own[1:]))

    def frozen(self, device: str) -> Self:
        for_inference(self.model, choose_device(device))
        return self

    def thawed(self) -> Self:
        """Only the transformer's layers learn, less any that hear more frames than the rest. Dropout stays off."""
        self.model.requires_grad_(False)
        layers = self.model.layers if self.family.fixed_window else self.model.encoder.layers
        layers[getattr(self.model.config, FULL_RATE_LAYERS, 0) :].requires_grad_(True)
        return self

    def forward(self, windows: Tensor) -> Tensor:
        """(windows, samples), `levelled`, to (windows, frames, width)."""
        frames = windows.shape[1] // FRAME
        samples = windows.float().cpu().numpy()
        # The others' frames begin where Whisper's have their middle, and none reaches past the end.
        samples = samples if self.family.fixed_window else np.pad(samples, ((0, 0), (FRAME // 4, FRAME // 2)))
        with torch.autocast("cpu", enabled=False):
            inputs = self._extractor(list(samples), sampling_rate=RATE, return_tensors="pt")[self.model.main_input_name]
        weight = next(self.model.parameters())
        states = self.model(inputs.to(weight.device, weight.dtype)).last_hidden_state.float()
        states = functional.layer_norm(states, states.shape[-1:])
        return (states if self._is_halved else _halved(states))[:, :frames]

    @torch.inference_mode()
    def encode(self, chunks: Sequence[np.ndarray]) -> list[Tensor]:
        """The (frames, width) of each chunk. They are heard one after another, in windows that overlap."""
        counts = [max(math.ceil(len(samples) / FRAME), 1) for samples in chunks]
        padded = (
            np.pad(levelled(own), (0, count * FRAME - len(own))) for own, count in zip(chunks, counts, strict=True)
        )
        samples, parts = torch.from_numpy(np.concatenate(list(padded))), []
        for heard, kept in self.family.windows(sum(counts)):
            parts.append(self(samples[None, heard.start * FRAME : heard.stop * FRAME])[0, kept])
        return list(torch.cat(parts).split(counts))

    def save(self, folder: Path) -> None:
        """In half precision, which is all that Whisper was published in. `transformers` loads the folder too."""
        write_json(folder / CONFIG, self.model.config.to_dict() | {"_name_or_path": ""})
        write_json(folder / EXTRACTOR, self._extractor.to_dict())
        weights = {
            name: tensor.to("cpu", torch.float16).contiguous() for name, tensor in self.model.state_dict().items()
        }
        write_bytes(folder / WEIGHTS, save(weights, {"format": "pt"}))


def _halved(states: Tensor) -> Tensor:
    return states[:, : states.shape[1] // 2 * 2].unflatten(1, (-1, 2)).mean(2)


def levelled(samples: np.ndarray) -> np.ndarray:
    peak = np.percentile(np.abs(samples), 99.9) if len(samples) else 0
    return np.clip(samples * (LEVEL / peak if peak else 0), -1, 1).astype(np.float32)
