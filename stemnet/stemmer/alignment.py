"""Where a stem ends in its word, and how its spelling changes there."""

from os.path import commonprefix
from typing import NamedTuple


class Rewrite(NamedTuple):
    """The last letters of a surface stem, and what the stem has in their place: `b`, `p` for `kitab`, `kitap`."""

    surface: str
    stem: str


def surface_cut(word: str, stem: str) -> int:
    """The length of the word's start that is fewest edits from the stem; on a tie, the nearest to it in length."""
    if word.startswith(stem):
        return max(len(stem), 1)
    distances = list(range(len(word) + 1))
    for row, letter in enumerate(stem, 1):
        above, distances = distances, [row]
        for column, other in enumerate(word):
            distances.append(min(above[column] + (letter != other), above[column + 1] + 1, distances[-1] + 1))
    return min(range(1, len(word) + 1), key=lambda cut: (distances[cut], abs(cut - len(stem))))


def rewrite_of(surface: str, stem: str) -> Rewrite:
    """Covers at least one letter of the surface, unless nothing changes."""
    if surface == stem:
        return Rewrite("", "")
    shared = min(len(commonprefix([surface, stem])), len(surface) - 1)
    return Rewrite(surface[shared:], stem[shared:])
