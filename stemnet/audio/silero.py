"""Silero VAD's probability of speech, made independent of the recording's gain.

The network is magnitude spectra, four convolutions within each frame, and an LSTM across frames. Its weights come from
the silero-vad package, and NumPy runs them. The package's own runners need torch, which takes seconds to import, or
ONNX Runtime, which is slower on so small a network and sends telemetry by default.
"""

from functools import cache
from importlib.metadata import distribution

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from safetensors.numpy import load_file

from stemnet.audio.threads import one_blas_thread

RATE = 16000
FRAME = 512
CONTEXT = 64
FRAME_SECONDS = FRAME / RATE
FFT_SIZE = 256
STRIDES = {"conv1": 1, "conv2": 2, "conv3": 2, "conv4": 1}
HIDDEN = 128
SLICE = 48
# Left to run, the LSTM comes to take an even, unbroken voice for background and drops whole sentences.
# So it starts afresh for every lap of this many frames, a little ahead of the first.
LAP = 25
WARM_UP = 12

# The network misses faint speech, so each frame gets the gain that brings the loud ones within REACH frames to this
# level. The very loudest may be a click.
LOUD_LEVEL = 0.15
REACH = 48
CLICK_FRAMES = 2


class Silero:
    """Hears one recording, a few seconds at a time."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._earlier_levels = np.zeros(WARM_UP + REACH, np.float32)
        self._context = np.zeros(CONTEXT + WARM_UP * FRAME, np.float32)

    def measure(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each frame's probability of speech and its level. Every batch but the last holds whole frames."""
        # An offset would be amplified along with faint speech.
        samples = samples - samples.mean()
        if self._rate != RATE:
            samples = soxr.resample(samples, self._rate, RATE)
        padding = np.zeros(-len(samples) % FRAME if len(samples) else FRAME, np.float32)
        signal = np.concatenate([self._context, samples, padding])
        self._context = signal[-len(self._context) :]
        frames = sliding_window_view(signal, CONTEXT + FRAME)[::FRAME]
        levels = np.sqrt(np.vecdot(frames[WARM_UP:, CONTEXT:], frames[WARM_UP:, CONTEXT:]) / FRAME)
        known = np.concatenate([self._earlier_levels, levels])
        self._earlier_levels = known[-len(self._earlier_levels) :]
        around = np.sort(sliding_window_view(np.pad(known, (0, REACH)), 2 * REACH + 1))
        # Beside digital silence, even a click is the level.
        loud = np.maximum(around[:, -1 - CLICK_FRAMES], around[:, -1] / 100)
        return speech_probabilities(frames, LOUD_LEVEL / np.where(loud > 0, loud, 1)), levels


@one_blas_thread()
def speech_probabilities(frames: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """(frames, CONTEXT + FRAME) samples to the probabilities of all but the first WARM_UP. Full scale is 1 / gains."""
    weights = _weights()
    window = weights["window"]
    # In slices, since the system would hand out fresh pages for every large array.
    values = np.concatenate([_magnitudes(frames[i : i + SLICE], window) for i in range(0, len(frames), SLICE)])
    values *= gains[:, None, None]
    for name, stride in STRIDES.items():
        values = _convolved(values, weights[f"{name}.weight"], weights[f"{name}.bias"], stride)
    gates = values[:, 0] @ weights["weight_ih"] + (weights["bias_ih"] + weights["bias_hh"])
    logits = np.maximum(_lstm(gates, weights["weight_hh"]), 0) @ weights["final_conv.weight"].ravel()
    return 0.5 + 0.5 * np.tanh((logits + weights["final_conv.bias"]) / 2)


def _magnitudes(frames: np.ndarray, window: np.ndarray) -> np.ndarray:
    mirrored = np.concatenate([frames, frames[:, -2 : -CONTEXT - 2 : -1]], axis=1)
    spectra = np.fft.rfft(sliding_window_view(mirrored, FFT_SIZE, 1)[:, :: FFT_SIZE // 2] * window, norm="forward")
    return np.abs(spectra)


def _convolved(values: np.ndarray, kernel: np.ndarray, bias: np.ndarray, stride: int) -> np.ndarray:
    """(frames, steps, inputs) through a zero-padded kernel (3, inputs, outputs) and a ReLU."""
    count, steps, _ = values.shape
    result = np.empty((count, steps // stride, len(bias)), np.float32)
    for step in range(0, steps, stride):
        first, last = max(0, step - 1), min(steps, step + 2)
        taps = kernel[first - step + 1 : last - step + 1].reshape(-1, len(bias))
        np.matmul(values[:, first:last].reshape(count, -1), taps, out=result[:, step // stride])
    result += bias
    return np.maximum(result, 0, out=result)


def _lstm(inputs: np.ndarray, recurrence: np.ndarray) -> np.ndarray:
    """All laps side by side. One tanh serves the four gates, since sigmoid(2x) = (1 + tanh x) / 2."""
    count = len(inputs) - WARM_UP
    steps = np.minimum(np.arange(WARM_UP + LAP)[:, None] + np.arange(0, count, LAP), len(inputs) - 1)
    hidden = cell = np.zeros((steps.shape[1], HIDDEN), np.float32)
    outputs = []
    for positions in steps:
        gates = np.tanh(inputs[positions] + hidden @ recurrence).reshape(-1, 4, HIDDEN).swapaxes(0, 1)
        admit, keep, emit = 0.5 + 0.5 * gates[:3]
        cell = keep * cell + admit * gates[3]
        hidden = emit * np.tanh(cell)
        outputs.append(hidden)
    return np.stack(outputs[WARM_UP:], axis=1).reshape(-1, HIDDEN)[:count]


@cache
def _weights() -> dict[str, np.ndarray]:
    # Found without importing the package, which would import torch.
    stored = load_file(str(distribution("silero-vad").locate_file("silero_vad/data/silero_vad_16k.safetensors")))
    weights = {name: array.T.copy() for name, array in stored.items() if "conv" in name and "stft" not in name}
    for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh"):
        admit, keep, candidate, emit = np.split(stored[f"lstm_cell.{name}"], 4)
        weights[name] = np.concatenate([admit / 2, keep / 2, emit / 2, candidate]).T.copy()
    # Only a scaled transform keeps NumPy in single precision; the window undoes the scale.
    return {**weights, "window": stored["stft_conv.weight"][0, 0] * FFT_SIZE}
