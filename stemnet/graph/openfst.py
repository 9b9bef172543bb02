"""OpenFst's binary files, for transducers that are held as arrays. Text through `fstcompile` is far slower."""

import struct
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stemnet.utils.atomic import atomic_path

ARC = np.dtype([("source", "<i4"), ("input", "<i4"), ("output", "<i4"), ("cost", "<f4"), ("target", "<i4")])

_MAGIC = 2125659606
_VECTOR_VERSION = 2
_EXPANDED_AND_MUTABLE = 3
# Version, flags, properties, start state, states, arcs.
_HEADER = struct.Struct("<iiQqqq")
_STATE_FIELDS, _ARC_FIELDS = 3, 4


class Size(NamedTuple):
    states: int
    arcs: int


def write_fst(path: Path, arcs: np.ndarray, final_costs: Mapping[int, float]) -> None:
    """Write a vector FST that starts in state 0, sorted by output label. `arcs` has the type `ARC`."""
    arcs = arcs[np.argsort(arcs["source"].astype(np.int64) << 32 | arcs["output"], kind="stable")]
    states = int(max(arcs["source"].max(), arcs["target"].max())) + 1
    fan_out = np.bincount(arcs["source"], minlength=states)
    finals = np.full(states, np.inf, "<f4")
    finals[list(final_costs)] = list(final_costs.values())

    # Each state is its final cost and a 64-bit count of its arcs, followed by those arcs.
    body = np.zeros(_STATE_FIELDS * states + _ARC_FIELDS * len(arcs), "<i4")
    state_offsets = _STATE_FIELDS * np.arange(states) + _ARC_FIELDS * (np.cumsum(fan_out) - fan_out)
    body[state_offsets], body[state_offsets + 1] = finals.view("<i4"), fan_out
    arc_offsets = _STATE_FIELDS * (arcs["source"] + np.int64(1)) + _ARC_FIELDS * np.arange(len(arcs))
    for offset, field in enumerate(("input", "output", "cost", "target")):
        body[arc_offsets + offset] = arcs[field].view("<i4")
    with atomic_path(path) as partial, partial.open("wb") as file:
        file.write(_signature(b"vector"))
        file.write(_HEADER.pack(_VECTOR_VERSION, 0, _EXPANDED_AND_MUTABLE, 0, states, len(arcs)))
        file.write(body.data)


def const_fst_size(path: Path) -> Size:
    """Read from the header; `fstinfo` would load and search the whole graph."""
    with path.open("rb") as file:
        file.seek(len(_signature(b"const")))
        return Size(*_HEADER.unpack(file.read(_HEADER.size))[-2:])


def _signature(fst_type: bytes) -> bytes:
    return struct.pack("<i", _MAGIC) + b"".join(struct.pack("<i", len(name)) + name for name in (fst_type, b"standard"))
