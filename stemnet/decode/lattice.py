"""Kaldi's compact lattices as arrays, and their best paths under any weights."""

import struct
from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit

NO_WORD = 0
# The columns of `Lattice.arcs`.
SOURCE, TARGET, TOKEN, FIRST_ID, FRAMES = range(5)


@dataclass(frozen=True)
class Lattice:
    """Arcs are in topological order. Final weights are arcs too, into one last state."""

    arcs: np.ndarray  # (arcs, 5)
    costs: np.ndarray  # (arcs, 2) graph cost and unscaled acoustic cost
    ids: np.ndarray  # holds each arc's transition ids, from its FIRST_ID on
    start: int
    end: int

    @classmethod
    def parse(cls, content: bytes) -> tuple[Self, int]:
        """The lattice at the start of `content`, in OpenFst's binary vector format, and its size in bytes."""
        position = 4
        for _ in ("container type", "arc type"):
            position += 4 + struct.unpack_from("<i", content, position)[0]
        *_, start, states, _ = struct.unpack_from("<iiQqqq", content, position)
        position += 40
        body = np.frombuffer(content[position:], np.int32, (len(content) - position) // 4)
        arcs, costs, used = _read_arcs(body, states)
        return cls(arcs, costs.view(np.float32), body, max(start, 0), states), position + 4 * used

    def best_paths(self, lm_weights: np.ndarray, penalties: np.ndarray, starts_word: np.ndarray) -> list[np.ndarray]:
        """For each pair of LM weight and word penalty, the arcs of the best path. `starts_word` is by token."""
        words = starts_word[self.arcs[:, TOKEN]].astype(np.float64)
        paths, lengths = _best_paths(self.arcs, self.costs, words, self.start, self.end, lm_weights, penalties)
        return [path[:length][::-1] for path, length in zip(paths, lengths, strict=True)]

    def tokens(self, path: np.ndarray) -> list[int]:
        return [token for token in self.arcs[path, TOKEN].tolist() if token != NO_WORD]

    def alignment(self, path: np.ndarray) -> np.ndarray:
        """The transition id of each frame."""
        spans = self.arcs[path][:, [FIRST_ID, FRAMES]].tolist()
        return np.concatenate([self.ids[:0], *(self.ids[first : first + frames] for first, frames in spans)])


@njit(cache=True)
def _read_arcs(body: np.ndarray, states: int) -> tuple[np.ndarray, np.ndarray, int]:
    """A state is a weight, a 64-bit count and its arcs; an arc is two labels, a weight and a target.

    A weight is two costs, a count and that many transition ids.
    """
    infinity = 0x7F800000
    found = np.empty((len(body) // 5 + 1, 7), np.int32)
    first_arcs, incoming = np.zeros(states + 2, np.int64), np.zeros(states + 1, np.int64)
    position = count = 0
    for state in range(states):
        arc_count = body[position + 3 + body[position + 2]]
        for arc in range(-1, arc_count):
            weight = position if arc < 0 else position + 2
            token, after = NO_WORD if arc < 0 else body[position], weight + 3 + body[weight + 2]
            target, position = (states, after + 2) if arc < 0 else (np.int64(body[after]), after + 1)
            if body[weight] != infinity:
                row = found[count]
                row[SOURCE], row[TARGET], row[TOKEN] = state, target, token
                row[FIRST_ID], row[FRAMES], row[5], row[6] = (
                    weight + 3,
                    body[weight + 2],
                    body[weight],
                    body[weight + 1],
                )
                incoming[target] += 1
                count += 1
        first_arcs[state + 1] = first_arcs[state + 2] = count

    arcs, costs = np.empty((count, 5), np.int32), np.empty((count, 2), np.int32)
    ready = [state for state in range(states) if incoming[state] == 0]
    count = 0
    while ready:
        state = ready.pop()
        for arc in range(first_arcs[state], first_arcs[state + 1]):
            for column in range(5):
                arcs[count, column] = found[arc, column]
            costs[count, 0], costs[count, 1] = found[arc, 5], found[arc, 6]
            count += 1
            incoming[found[arc, TARGET]] -= 1
            if incoming[found[arc, TARGET]] == 0:
                ready.append(int(found[arc, TARGET]))
    return arcs, costs, position


@njit(cache=True)
def _best_paths(
    arcs: np.ndarray,
    costs: np.ndarray,
    words: np.ndarray,
    start: int,
    end: int,
    lm_weights: np.ndarray,
    penalties: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    paths, lengths = np.empty((len(lm_weights), end + 1), np.int32), np.zeros(len(lm_weights), np.int64)
    for trial in range(len(lm_weights)):
        best, arrival = np.full(end + 1, np.inf), np.full(end + 1, -1)
        best[start] = 0
        for arc in range(len(arcs)):
            cost = costs[arc, 0] + costs[arc, 1] / lm_weights[trial] + penalties[trial] * words[arc]
            if best[arcs[arc, SOURCE]] + cost < best[arcs[arc, TARGET]]:
                best[arcs[arc, TARGET]], arrival[arcs[arc, TARGET]] = best[arcs[arc, SOURCE]] + cost, arc
        arc = arrival[end]
        while arc >= 0:
            paths[trial, lengths[trial]] = arc
            lengths[trial] += 1
            arc = arrival[arcs[arc, SOURCE]]
    return paths, lengths
