"""Running a transformer as fast as the hardware allows: in 8-bit integers on x86, and in half precision on a GPU."""

from typing import Any

import numpy as np
import torch
from numba import njit
from torch import Tensor, nn
from torch.nn import functional
from transformers import AttentionInterface

from stemnet.jobs.executor import ThreadExecutor
from stemnet.learning import has_bfloat16, processor_has
from stemnet.pretrained import ATTENTION
from stemnet.utils.processes import usable_cores

ZERO_POINT = 128


class Int8Linear(nn.Module):
    """Each row of the weights and of the input has a scale of its own, so no row of a batch affects another."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        weight, bias = layer.weight, layer.bias
        # Without VNNI, x86 adds pairs of products in 16 bits, which full weights could overflow.
        largest = 127 if processor_has("avx512vnni") or processor_has("avxvnni") else 63
        quantised, self._scales = _quantised(weight.detach().float(), largest)
        self._packed = torch.ops.onednn.qlinear_prepack(quantised.bitwise_xor_(ZERO_POINT).view(torch.int8), None)
        self._zero_points = torch.zeros(len(weight), dtype=torch.int64)
        self._bias = torch.zeros(len(weight)) if bias is None else bias.detach().float().clone()

    def forward(self, inputs: Tensor) -> Tensor:
        rows, scales = _quantised(inputs.reshape(-1, inputs.shape[-1]), 127)
        products = torch.ops.onednn.qlinear_pointwise.default(
            rows,
            1.0,
            ZERO_POINT,
            self._packed,
            self._scales,
            self._zero_points,
            None,
            1.0,
            0,
            torch.float32,
            "none",
            [],
            "",
        )
        return torch.addcmul(self._bias, products, scales[:, None], out=products).view(*inputs.shape[:-1], -1)


def for_inference(model: nn.Module, device: torch.device) -> None:
    """Change `model` in place. It can then be neither trained nor saved."""
    model.eval().requires_grad_(False)
    if device.type == "cpu" and processor_has("avx2"):
        layers = {name: own for name, own in model.named_modules() if isinstance(own, nn.Linear)}
        with ThreadExecutor(usable_cores()) as threads:
            for name, quick in zip(layers, threads.run(Int8Linear, layers.values()), strict=True):
                model.set_submodule(name, quick)
    model.to(device, torch.float32 if device.type == "cpu" else torch.float16)


def attention_type(device: torch.device) -> torch.dtype:
    return torch.float16 if device.type != "cpu" else torch.bfloat16 if has_bfloat16(device) else torch.float32


def _attention(
    _: nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: None, *, scaling: float, **__: Any
) -> tuple[Tensor, None]:
    """An encoder's attention, on (batch, heads, frames, size). No input is padded, so nothing is masked."""
    if attention_type(query.device) != torch.bfloat16:
        return functional.scaled_dot_product_attention(query, key, value, scale=scaling).transpose(1, 2), None
    # Torch's fused kernel takes twice as long on AMD. Head by head, the scores stay in the cache.
    heads = zip(*(part.flatten(0, 1).bfloat16() for part in (query * scaling, key, value)), strict=True)
    mixed = torch.stack([(queries @ keys.T).softmax(-1) @ values for queries, keys, values in heads])
    return mixed.view(query.shape).transpose(1, 2).to(query.dtype, memory_format=torch.contiguous_format), None


AttentionInterface.register(ATTENTION, _attention)


def _quantised(matrix: Tensor, largest: int) -> tuple[Tensor, Tensor]:
    """Bytes within `largest` of ZERO_POINT, and the value of one step in each row."""
    values = matrix.contiguous().numpy()
    steps, scales = np.empty(values.shape, np.uint8), np.empty(len(values), np.float32)
    _quantise(values, values.view(np.int32), largest, steps, scales)
    return torch.from_numpy(steps), torch.from_numpy(scales)


@njit(cache=True, nogil=True, fastmath=True)
def _quantise(values: np.ndarray, bits: np.ndarray, largest: int, steps: np.ndarray, scales: np.ndarray) -> None:
    """In one pass over memory, where torch needs five."""
    for row in range(len(values)):
        # Magnitudes sort as their bits do, and only a maximum of integers is vectorised.
        peak = np.int32(0)
        for column in range(values.shape[1]):
            peak = max(peak, np.int32(bits[row, column] & 0x7FFFFFFF))
        scales[row] = np.maximum(np.int32(peak).view(np.float32), 1e-8) / largest
        factor = np.float32(1) / scales[row]
        for column in range(values.shape[1]):
            steps[row, column] = np.int32(values[row, column] * factor + np.float32(ZERO_POINT + 0.5))
