"""What the stemmer and the acoustic network share: a device, and an optimiser that needs few epochs."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor, nn

from stemnet.utils.errors import StemnetError

MOMENTUM = 0.9
LARGEST_GRADIENT = 5.0
# The shares of all steps over which the learning rate rises, and falls to zero.
RISE, FALL = 0.05, 0.6


class Optimiser:
    """Muon for the hidden `matrices`, and Adam for the rest.

    `torch.optim.Muon` works in bfloat16, which most CPUs only emulate.
    """

    def __init__(
        self, network: nn.Module, matrices: Iterable[Tensor], learning_rate: float, steps: int, decay: float = 0.0
    ) -> None:
        self._network, self._peak, self._steps, self._taken = network, learning_rate, steps, 0
        self._decay = decay
        self._momenta = {matrix: torch.zeros_like(matrix) for matrix in matrices}
        others = [own for own in network.parameters() if own.requires_grad and own not in self._momenta]
        # With no matrices Adam has all the work, and its fused kernel passes over the weights only once.
        kernel: dict[str, Any] = {"foreach": True} if self._momenta else {"fused": True}
        self._adam = torch.optim.AdamW(others, betas=(MOMENTUM, 0.98), **kernel)

    @property
    def is_slowing(self) -> bool:
        return self._taken > (1 - FALL) * self._steps

    def state_dict(self) -> dict[str, Any]:
        return {"taken": self._taken, "momenta": list(self._momenta.values()), "adam": self._adam.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._taken, self._momenta = state["taken"], dict(zip(self._momenta, state["momenta"], strict=True))
        self._adam.load_state_dict(state["adam"])

    def step(self, loss: Tensor) -> None:
        self._network.zero_grad()
        loss.backward()
        self.update()

    def update(self, each: Callable[..., Iterable[None]] = map) -> None:
        """Take a step along the parameters' gradients. `each` is a `map`, perhaps over threads."""
        nn.utils.clip_grad_norm_(self._network.parameters(), LARGEST_GRADIENT)
        self._taken += 1
        risen, left = self._taken / (RISE * self._steps), (self._steps - self._taken + 1) / (FALL * self._steps)
        rate = self._adam.param_groups[0]["lr"] = self._peak * min(risen, 1, left)
        self._adam.step()

        @torch.no_grad()
        def move(matrix: Tensor, momentum: Tensor) -> None:
            assert matrix.grad is not None
            direction = matrix.grad.lerp(momentum.lerp_(matrix.grad, 1 - MOMENTUM), MOMENTUM)
            matrix.mul_(1 - rate * self._decay)
            # This scale gives the update the size of Adam's, so that one rate serves both.
            matrix.sub_(orthogonalise(direction), alpha=rate * 0.2 * max(matrix.shape) ** 0.5)

        list(each(move, self._momenta, self._momenta.values()))


def orthogonalise(matrix: Tensor) -> Tensor:
    """Push the singular values towards one, by Newton-Schulz iterations with the coefficients of Muon."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix


def choose_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise StemnetError("PyTorch finds no GPU: set the device to cpu or auto")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


@cache
def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in it. Where torch only emulates it, single precision is faster."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return processor_has("avx512bf16")


@cache
def processor_has(feature: str) -> bool:
    """`feature` is LLVM's name of an instruction set."""
    from llvmlite.binding import get_host_cpu_features  # the stemmer has no use for it

    return get_host_cpu_features().get(feature, False)


@contextmanager
def own_torch_threads(count: int) -> Iterator[None]:
    """For the calling thread alone, as OpenMP's limit is. Torch's own would hold for the whole process."""
    # Torch resets OpenMP's limit at its first call in a thread, so that call comes first.
    torch.get_num_threads()
    with _openmp().limit(limits=count):
        yield


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")


@contextmanager
def torch_threads(count: int) -> Iterator[int]:
    """Give each operation `count` threads for a while. Yields the number that it had, and gets back."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield before
    finally:
        torch.set_num_threads(before)
