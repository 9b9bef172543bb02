"""Lattice-free MMI (Povey et al., 2016): the transcript's phones should outscore every other sequence of phones."""

from typing import NamedTuple

import numpy as np
from numba import njit

FOREVER = 1 << 30


class Acceptor(NamedTuple):
    """An arc leads from a node into a state, which lasts one frame or more and ends in a node."""

    arcs: np.ndarray  # (arcs, 2) node and state
    probabilities: np.ndarray  # (arcs,)
    states: np.ndarray  # (states, 5) first pdf, later pdf, node, and the first and last frame that it may hold
    initial: np.ndarray  # (states,) the weight of being in a state before the first frame


def numerator_graph(pdfs: np.ndarray, edges: np.ndarray, tolerance: int) -> Acceptor:
    """These phones in order. `edges` (phones + 1,) are their boundaries, in the network's frames.

    A phone may begin `tolerance` frames earlier, or end as many later.
    """
    numbers, edges = np.arange(len(pdfs)), np.rint(edges).astype(np.int64)
    earliest, latest = edges[:-1] - tolerance, edges[1:] - 1 + tolerance
    states = np.column_stack([pdfs, numbers + 1, earliest, latest])
    return Acceptor(np.column_stack([numbers, numbers]), np.ones(len(pdfs)), states, (earliest < 0) * 1.0)


def denominator_graph(counts: np.ndarray, pair_pdfs: np.ndarray) -> Acceptor:
    """A bigram of phones, from the `counts` of their pairs. A model this weak leaves the network more to learn."""
    before, phone = counts.nonzero()
    states, targets = np.unique(np.column_stack([pair_pdfs[before, phone], phone]), axis=0, return_inverse=True)
    return Acceptor(
        np.column_stack([before, targets]),
        counts[before, phone] / counts.sum(axis=1)[before],
        np.column_stack([states, np.tile([0, FOREVER], (len(states), 1))]),
        np.bincount(targets.ravel(), counts[before, phone]) / counts.sum(),
    )


def occupancies(acceptor: Acceptor, likelihoods: np.ndarray, out: np.ndarray) -> float:
    """Add each pdf's posterior to `out` (frames, pdfs). Returns the log-likelihood; minus infinity if no path fits."""
    arcs, probabilities, states, initial = acceptor
    # Unsigned indices spare numba a test for negative ones.
    indices = arcs.astype(np.uint32), states[:, :3].astype(np.uint32)
    return _forward_backward(*indices, states[:, 3:].copy(), probabilities, initial, likelihoods, out)


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc", "arcp"})
def _forward_backward(
    arcs: np.ndarray,
    states: np.ndarray,
    windows: np.ndarray,
    probabilities: np.ndarray,
    initial: np.ndarray,
    likelihoods: np.ndarray,
    out: np.ndarray,
) -> float:
    frames, count = len(likelihoods), len(states)
    entered, stayed, totals = np.zeros((frames, count)), np.zeros((frames, count)), np.ones(frames + 1)
    nodes, held = np.zeros(max(arcs[:, 0].max(), states[:, 2].max()) + 1), initial.copy()
    for frame in range(frames):
        nodes[:] = 0
        for state in range(count):
            held[state] /= totals[frame]
            nodes[states[state, 2]] += held[state]
        for arc in range(len(arcs)):
            entered[frame, arcs[arc, 1]] += nodes[arcs[arc, 0]] * probabilities[arc]
        for state in range(count):
            allowed = windows[state, 0] <= frame <= windows[state, 1]
            entered[frame, state] *= allowed * likelihoods[frame, states[state, 0]]
            stayed[frame, state] = allowed * held[state] * likelihoods[frame, states[state, 1]]
            held[state] = entered[frame, state] + stayed[frame, state]
        totals[frame + 1] = held.sum()
        if not totals[frame + 1] > 0:
            return -np.inf

    onward, entering = np.ones(count), np.zeros(count)
    for frame in range(frames - 1, -1, -1):
        for state in range(count):
            # A state that no path reaches would only let its weight grow past all bounds.
            weight = onward[state] / totals[frame + 1] if entered[frame, state] + stayed[frame, state] > 1e-200 else 0.0
            out[frame, states[state, 0]] += entered[frame, state] * weight
            out[frame, states[state, 1]] += stayed[frame, state] * weight
            entering[state] = weight * likelihoods[frame, states[state, 0]]
            onward[state] = weight * likelihoods[frame, states[state, 1]]
        nodes[:] = 0
        for arc in range(len(arcs)):
            nodes[arcs[arc, 0]] += entering[arcs[arc, 1]] * probabilities[arc]
        for state in range(count):
            onward[state] += nodes[states[state, 2]]
    return np.log(totals).sum()
