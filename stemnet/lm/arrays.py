"""A model's arrays as they are in memory, in a safetensors file, which loads in a fraction of an ARPA file's time."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from stemnet.lm.model import NgramModel
from stemnet.lm.trie import Level
from stemnet.utils.atomic import write_bytes

LEVEL_ARRAYS = "history", "word", "suffix"


def write_arrays(model: NgramModel, path: Path) -> None:
    arrays = {"vocabulary": np.frombuffer("\n".join(model.vocabulary).encode(), np.uint8)}
    arrays |= {f"{name}.{n}": getattr(level, name) for n, level in enumerate(model.levels) for name in LEVEL_ARRAYS}
    arrays |= {f"probability.{n}": values for n, values in enumerate(model.probabilities)}
    arrays |= {f"backoff.{n}": values for n, values in enumerate(model.backoffs)}
    write_bytes(path, save({name: np.ascontiguousarray(values) for name, values in arrays.items()}))


def read_arrays(path: Path) -> NgramModel:
    arrays = load_file(path)
    depths = range(sum(name.startswith("word.") for name in arrays))
    return NgramModel(
        arrays["vocabulary"].tobytes().decode().split("\n"),
        [Level(*(arrays[f"{name}.{depth}"] for name in LEVEL_ARRAYS)) for depth in depths],
        [arrays[f"probability.{depth}"] for depth in depths],
        [arrays[f"backoff.{depth}"] for depth in depths[:-1]],
    )
