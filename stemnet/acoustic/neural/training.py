"""Training the network: MMI over whole stretches, steadied by cross-entropy on each frame."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from stemnet.acoustic.neural.examples import Examples
from stemnet.acoustic.neural.network import Network, Shape
from stemnet.acoustic.neural.sequences import Acceptor, denominator_graph, occupancies
from stemnet.learning import Optimiser, choose_device, has_bfloat16, torch_threads
from stemnet.utils.atomic import atomic_path
from stemnet.utils.processes import usable_cores
from stemnet.utils.progress import note, track

PHONES_PER_BLOCK = 1_000_000
CROSS_ENTROPY_WEIGHT = 0.2
# A pdf this many nats under a frame's best counts as no worse, so that some path always fits.
WORST_SCORE = -40

History = list[dict[str, float]]  # a row of figures for each epoch


def train_network(examples: Examples, sizes: tuple[int, int, int], checkpoint: Path) -> tuple[Network, History]:
    """`sizes` are the layers, the width and the epochs. Training resumes from `checkpoint` if that exists."""
    (layers, width, epochs), settings = sizes, examples.settings
    torch.manual_seed(settings.seed)
    shape = Shape(len(examples.mean), int(examples.speech.pair_pdfs.max()) + 1, layers, width, examples.stacked)
    network = Network(shape)
    network.mean, network.deviation = torch.from_numpy(examples.mean), torch.from_numpy(examples.deviation)
    network.to(choose_device(settings.device))
    matrices = [parameter for parameter in network.layers.parameters() if parameter.ndim == 2]
    optimiser = Optimiser(network, matrices, settings.learning_rate, epochs * examples.batches, settings.weight_decay)
    threads = settings.threads or usable_cores()
    with torch_threads(1), ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        return network, run_epochs(Objective.prepare(network, shape, examples), optimiser, epochs, checkpoint, pool.map)


def run_epochs(
    objective: "Objective", optimiser: Optimiser, epochs: int, checkpoint: Path, each: Callable[..., Iterable] = map
) -> History:
    """`each` is a `map`, perhaps over threads."""
    model, examples, steps = objective.model, objective.examples, objective.examples.batches
    history: History = []
    if checkpoint.exists():
        saved = torch.load(checkpoint, objective.device, weights_only=True)
        model.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        history = saved["history"]
        note(f"  neural: resuming after epoch {len(history)}")
    for epoch in range(len(history), epochs):
        mmi = 0.0
        for step in track(range(steps), f"epoch {epoch + 1}", steps):
            model.zero_grad()
            seeds = np.random.default_rng([examples.settings.seed, epoch, step]).spawn(examples.parts)
            for value, gradients in each(objective.gradients, seeds):
                mmi += value / steps
                for parameter, gradient in zip(objective.parameters, gradients, strict=True):
                    parameter.grad = gradient if parameter.grad is None else parameter.grad.add_(gradient)
            optimiser.update(each)
        history.append({"mmi": round(mmi, 4)})
        with atomic_path(checkpoint) as path, path.open("wb") as file:
            torch.save({"network": model.state_dict(), "optimiser": optimiser.state_dict(), "history": history}, file)
        note(f"  neural: epoch {epoch + 1} of {epochs}, MMI {mmi:.3f} a frame")
    return history


@dataclass(frozen=True)
class Objective:
    model: nn.Module  # a `Network`, or what ends in one
    shape: Shape  # of that network
    examples: Examples
    denominator: Acceptor
    priors: np.ndarray

    @classmethod
    def prepare(cls, model: nn.Module, shape: Shape, examples: Examples) -> Self:
        _, all_phones, edges, table = examples.speech
        pairs, later_frames = np.zeros((2, *table.shape[:2]))
        for first in range(0, len(all_phones) - 1, PHONES_PER_BLOCK):
            phones = all_phones[first : first + PHONES_PER_BLOCK + 1]
            lengths = np.diff(edges[first + 1 : first + 1 + len(phones)]) / examples.stride
            np.add.at(pairs, (phones[:-1], phones[1:]), 1)
            np.add.at(later_frames, (phones[:-1], phones[1:]), np.maximum(lengths - 1, 0))
        frames = np.bincount(table.ravel(), np.dstack([pairs, later_frames]).ravel())
        # The floor keeps a pdf that was hardly seen from winning on its tiny prior.
        frames += 0.1 * frames.mean()
        priors = (frames / frames.sum()).astype(np.float32)
        return cls(model, shape, examples, denominator_graph(pairs, table), priors)

    @cached_property
    def parameters(self) -> list[Tensor]:
        return [parameter for parameter in self.model.parameters() if parameter.requires_grad]

    @property
    def device(self) -> torch.device:
        return self.parameters[0].device

    def gradients(self, random: np.random.Generator) -> tuple[float, tuple[Tensor, ...]]:
        """One part's share of a batch's MMI, and of the gradient of its loss."""
        dropout, device = self.examples.settings.dropout, self.device
        features, numerators = self.examples.draw(random)
        # One mask for a whole stretch: neighbouring frames would give away what a frame's own mask hides.
        kept = random.random((self.shape.layers, len(features), 1, self.shape.width)) >= dropout
        inputs = (torch.from_numpy(part).to(device) for part in (features, kept / np.float32(1 - dropout)))
        with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device)):
            scores = self.model(*inputs).float()
        likelihoods = (scores.detach() - scores.detach().amax(2, keepdim=True)).clamp_(min=WORST_SCORE).exp_()
        derivatives = np.zeros(scores.shape, np.float32)
        mmi = sum(map(self._differentiate, numerators, likelihoods.cpu().numpy(), derivatives))
        share = 1 / (self.examples.parts * len(scores) * scores.shape[1])
        derivatives *= share
        gradients = torch.autograd.grad(scores, self.parameters, torch.from_numpy(derivatives).to(device))
        return mmi * share, gradients

    def _differentiate(self, numerator: Acceptor, likelihoods: np.ndarray, derivative: np.ndarray) -> float:
        """Fill in the loss's derivative by each score, and return MMI. Speech too fast for its phones gives none."""
        log_numerator = occupancies(numerator, likelihoods, derivative)
        if log_numerator == -np.inf:
            return 0
        derivative *= -1 - CROSS_ENTROPY_WEIGHT
        posteriors = likelihoods * self.priors
        derivative += posteriors * (CROSS_ENTROPY_WEIGHT / posteriors.sum(1, keepdims=True))
        return log_numerator - occupancies(self.denominator, likelihoods, derivative)
