"""Our chunking beside Silero VAD and WebRTC VAD, on clips joined into a long recording, on one thread.

    pip install onnxruntime webrtcvad-wheels
    python benchmarks/chunking.py CLIPS_DIR [--clips N] [--same-level]

Speech is what Silero VAD marks in the separate clips. `METHODS` serves other benchmarks too.
"""

import argparse
import os
import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from long_recordings import CONDITIONS, RATE, Stretch, join
from numpy.lib.stride_tricks import sliding_window_view
from threadpoolctl import threadpool_limits

from stemnet.audio.chunking import chunk_stream
from stemnet.audio.read import FULL_SCALE, read_audio
from stemnet.audio.settings import ChunkingSettings
from stemnet.audio.stretches import runs, speech_stretches
from stemnet.report.tables import print_table

FRAME = 480  # 30 ms


def stemnet(samples: np.ndarray, method: str) -> list[Stretch]:
    settings = ChunkingSettings.shipped("chunking", method=method)
    return [(chunk.start, chunk.end) for chunk in chunk_stream([samples], RATE, settings)]


def noise_floor(samples: np.ndarray) -> list[Stretch]:
    """The default's rules for pieces, with a level in place of the network: 6 dB over the floor of 6 s around."""
    levels = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME).std(axis=1)
    floor = sliding_window_view(np.pad(levels, 100, "edge"), 201).min(axis=1)
    found = speech_stretches(1.0 * (levels > 2 * floor), levels, FRAME / RATE, ChunkingSettings.shipped("chunking"))
    return [(start * FRAME / RATE, end * FRAME / RATE) for start, end in found]


def silero_vad(samples: np.ndarray) -> list[Stretch]:
    """The package's fastest runner, with its default settings."""
    from silero_vad import get_speech_timestamps_sequence

    found = get_speech_timestamps_sequence(samples / FULL_SCALE, _silero_model())
    return [(stretch["start"] / RATE, stretch["end"] / RATE) for stretch in found]


def webrtc_vad(samples: np.ndarray) -> list[Stretch]:
    """The strictest mode. As in the package's example, nine frames in ten must agree to start or end a piece."""
    import webrtcvad

    detector, frames = webrtcvad.Vad(3), samples[: len(samples) // FRAME * FRAME].astype(np.int16).reshape(-1, FRAME)
    votes = np.convolve([detector.is_speech(frame.tobytes(), RATE) for frame in frames], np.ones(10))[: len(frames)]
    kept, speaking = np.zeros(len(frames), bool), False
    for position, count in enumerate(votes):
        if not speaking and count >= 9:
            kept[max(0, position - 9) : position] = True
        kept[position] = speaking = count > 1 if speaking else count >= 9
    return [(start * FRAME / RATE, end * FRAME / RATE) for start, end in runs(kept)]


@cache
def _silero_model() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from silero_vad import load_silero_vad

    return load_silero_vad(sequence=True)


# Each takes float32 samples at 16 kHz on the 16-bit scale, and gives starts and ends in seconds.
METHODS: dict[str, Callable[[np.ndarray], list[Stretch]]] = {
    "none": partial(stemnet, method="none"),
    "fixed": partial(stemnet, method="fixed"),
    "default": partial(stemnet, method="silero"),
    "noise floor": noise_floor,
    "Silero VAD": silero_vad,
    "WebRTC VAD": webrtc_vad,
}


def overlaps(these: Sequence[Stretch], those: Sequence[Stretch]) -> np.ndarray:
    """(these, those) seconds in common."""
    rows, columns = np.reshape(these, (-1, 1, 2)), np.reshape(those, (1, -1, 2))
    return (np.minimum(rows[..., 1], columns[..., 1]) - np.maximum(rows[..., 0], columns[..., 0])).clip(0)


def compare(clips: Sequence[np.ndarray]) -> list[dict[str, object]]:
    marked, rows = [silero_vad(clip) for clip in clips], []
    for condition in CONDITIONS:
        recording, places = join(clips, condition, seed="clips")
        samples, duration = recording.astype(np.float32), len(recording) / RATE
        speech = [(at + start, at + end) for (at, _), found in zip(places, marked, strict=True) for start, end in found]
        pauses = np.reshape([0, *np.ravel(places), duration], (-1, 2)).tolist()
        for name, method in METHODS.items():
            method(samples[:RATE])
            started = time.perf_counter()
            pieces = method(samples)
            elapsed = time.perf_counter() - started
            rows.append(
                {
                    "condition": condition,
                    "method": name,
                    "speech kept %": 100 * overlaps(speech, pieces).sum() / np.diff(speech).sum(),
                    "pause dropped %": 100 - 100 * overlaps(pauses, pieces).sum() / np.diff(pauses).sum(),
                    "cuts inside clips": int((np.count_nonzero(overlaps(places, pieces), axis=1) - 1).clip(0).sum()),
                    "times real time": round(duration / elapsed),
                }
            )
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="CLIPS_DIR")
    parser.add_argument("--clips", type=int, default=50, help="how many to take, evenly spread over the folder")
    parser.add_argument("--same-level", action="store_true", help="make the clips equally loud, as one speaker's are")
    arguments = parser.parse_args()
    paths = sorted(arguments.folder.iterdir())
    chosen = paths[:: max(1, len(paths) // arguments.clips)][: arguments.clips]
    clips = [read_audio(path, RATE) for path in chosen]
    if arguments.same_level:
        clips = [clip * (2000 / clip.std()) for clip in clips]
    with threadpool_limits(1):
        print_table(compare(clips))
