"""Silero VAD's probability of speech, made independent of the recording's gain.

The network is magnitude spectra, four convolutions within each frame, and an LSTM across frames. Its weights come from
the silero-vad package, and NumPy runs them. The package's own runners need torch, which takes seconds to import, or
ONNX Runtime, which is slower on so small a network and sends telemetry by default.
"""

from collections import deque
from functools import cache
from importlib.metadata import distribution

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from safetensors.numpy import load_file

RATE = 16000
FRAME = 512
CONTEXT = 64
FRAME_SECONDS = FRAME / RATE
FFT_SIZE = 256
SPECTRA_PER_FRAME = 4
STRIDES = {"conv1": 1, "conv2": 2, "conv3": 2, "conv4": 1}
HIDDEN = 128
SLICE = 48
# Left to run, the LSTM comes to take an even, unbroken voice for background and drops whole sentences.
# So it starts afresh for every lap of this many frames, a little ahead of the first.
LAP = 25
WARM_UP = 12

# The network misses faint speech, so the loud frames of the last few batches are brought to this level.
LOUD_LEVEL = 0.15
LOUD_PERCENTILE = 97
BATCHES_REMEMBERED = 3

Layer = tuple[np.ndarray, np.ndarray]


class Silero:
    """Hears one recording, a few seconds at a time."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._loud_levels: deque[float] = deque(maxlen=BATCHES_REMEMBERED)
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
        self._loud_levels.append(float(np.sort(levels)[len(levels) * LOUD_PERCENTILE // 100]))
        loud = max(self._loud_levels) or float(levels.max()) or 1.0
        return speech_probabilities(frames, LOUD_LEVEL / loud), levels


def speech_probabilities(frames: np.ndarray, gain: float) -> np.ndarray:
    """(frames, CONTEXT + FRAME) samples to the probabilities of all but the first WARM_UP. Full scale is 1 / gain."""
    window, (*convolutions, (into_gates, gate_bias), (into_output, output_bias)), recurrence = _weights()
    # In slices, since the system would hand out fresh pages for every large array.
    values = np.concatenate([_magnitudes(frames[i : i + SLICE], window * gain) for i in range(0, len(frames), SLICE)])
    for matrix, bias in convolutions:
        values = values @ matrix
        values += bias
        np.maximum(values, 0, out=values)
    values = np.maximum(_lstm(values @ into_gates + gate_bias, recurrence), 0)
    return 0.5 + 0.5 * np.tanh((values @ into_output + output_bias)[:, 0] / 2)


def _magnitudes(frames: np.ndarray, window: np.ndarray) -> np.ndarray:
    mirrored = np.concatenate([frames, frames[:, -2 : -CONTEXT - 2 : -1]], axis=1)
    spectra = np.fft.rfft(sliding_window_view(mirrored, FFT_SIZE, 1)[:, :: FFT_SIZE // 2] * window, norm="forward")
    return np.abs(spectra).reshape(len(frames), -1)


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
def _weights() -> tuple[np.ndarray, list[Layer], np.ndarray]:
    """The analysis window, every layer as a matrix and a bias, and the LSTM's recurrent matrix."""
    # Found without importing the package, which would import torch.
    weights = load_file(str(distribution("silero-vad").locate_file("silero_vad/data/silero_vad_16k.safetensors")))
    layers, steps = [], SPECTRA_PER_FRAME
    for name, stride in STRIDES.items():
        layers.append(_unrolled(weights[f"{name}.weight"], weights[f"{name}.bias"], steps, stride))
        steps //= stride

    def gates(name: str) -> np.ndarray:
        admit, keep, candidate, emit = np.split(weights[f"lstm_cell.{name}"], 4)
        return np.concatenate([admit / 2, keep / 2, emit / 2, candidate]).T.copy()

    layers.append((gates("weight_ih"), gates("bias_ih") + gates("bias_hh")))
    layers.append((weights["final_conv.weight"][0], weights["final_conv.bias"]))
    # Only a scaled transform keeps NumPy in single precision; the window undoes the scale.
    return weights["stft_conv.weight"][0, 0] * FFT_SIZE, layers, gates("weight_hh")


def _unrolled(kernel: np.ndarray, bias: np.ndarray, steps: int, stride: int) -> Layer:
    """A zero-padded convolution (outputs, inputs, 3) over a few steps, as one matrix on (steps * inputs,)."""
    outputs, inputs, width = kernel.shape
    matrix = np.zeros((steps + width - 1, inputs, steps // stride, outputs), np.float32)
    for step in range(steps // stride):
        matrix[step * stride : step * stride + width, :, step] = kernel.T
    return matrix[1:-1].reshape(steps * inputs, -1), np.tile(bias, steps // stride)
