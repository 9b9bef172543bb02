"""Cross-entropy training of the network on aligned frames."""

import math
import os
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from stemnet.acoustic.neural.examples import STRETCH_FRAMES, STRETCHES, Examples, disturb
from stemnet.acoustic.neural.network import Network, Shape
from stemnet.acoustic.settings import NeuralSettings
from stemnet.utils.atomic import atomic_path
from stemnet.utils.learning import Optimiser, choose_device, torch_threads
from stemnet.utils.progress import note

SAMPLE_FRAMES = 100_000


def train_network(
    examples: Examples, pdf_count: int, hours: float, settings: NeuralSettings, checkpoint: Path
) -> tuple[Network, list[dict[str, float]]]:
    """The network, and a row of figures for each epoch. Training resumes from `checkpoint` if that exists."""
    (layers, width, epochs), device = settings.sizes_for(hours), choose_device(settings.device)
    steps = math.ceil(len(examples.pdfs) / (STRETCHES * STRETCH_FRAMES))
    torch.manual_seed(settings.seed)
    network = Network(Shape(examples.features.shape[1], pdf_count, layers, width), settings.dropout)
    _set_statistics(network, examples)
    network.to(device)
    matrices = [parameter for parameter in network.layers.parameters() if parameter.ndim == 2] + [network.spread.weight]
    optimiser, history = Optimiser(network, matrices, settings.learning_rate, epochs * steps), []
    if checkpoint.exists():
        saved = torch.load(checkpoint, device, weights_only=True)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        history = saved["history"]
        note(f"  neural: resuming after epoch {len(history)}")

    with torch_threads(settings.threads or len(os.sched_getaffinity(0))):
        for epoch in range(len(history), epochs):
            random = np.random.default_rng([settings.seed, epoch])
            torch.manual_seed(int(random.integers(1 << 62)))
            loss = sum(_step(network, optimiser, examples, settings, random) for _ in range(steps)) / steps
            history.append({"cross_entropy": round(loss, 4)})
            with atomic_path(checkpoint) as path, path.open("wb") as file:
                torch.save(
                    {"network": network.state_dict(), "optimiser": optimiser.state_dict(), "history": history}, file
                )
            note(f"  neural: epoch {epoch + 1} of {epochs}, cross-entropy {loss:.3f}")
    return network.eval(), history


def _step(
    network: Network, optimiser: Optimiser, examples: Examples, settings: NeuralSettings, random: np.random.Generator
) -> float:
    device = network.mean.device
    features, pdfs = (tensor.to(device) for tensor in examples.draw(random, settings.tempo))
    with torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device)):
        logits = network(disturb(network.standardise(features), settings))
    loss = functional.cross_entropy(logits.float().flatten(0, 1), pdfs.flatten())
    optimiser.step(loss)
    return loss.item()


def _set_statistics(network: Network, examples: Examples) -> None:
    sample = torch.from_numpy(examples.features[:: len(examples.pdfs) // SAMPLE_FRAMES + 1].astype(np.float32))
    network.mean, network.deviation = sample.mean(0), sample.std(0).clamp(1e-3)
    # The floor keeps a pdf that was hardly seen from winning on its tiny prior.
    counts = np.full(network.shape.pdfs, 0.1 * len(examples.pdfs) / network.shape.pdfs)
    for start in range(0, len(examples.pdfs), SAMPLE_FRAMES):
        counts += np.bincount(examples.pdfs[start : start + SAMPLE_FRAMES], minlength=len(counts))
    network.log_priors = torch.from_numpy(np.log(counts / counts.sum())).float()
    network.exit.bias.data.copy_(network.log_priors)


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
