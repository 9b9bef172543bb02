"""Words cut into pieces, and the files that store them."""

from collections.abc import Iterable
from itertools import accumulate, pairwise
from pathlib import Path

from stemnet.utils.atomic import write_lines

Pieces = tuple[str, ...]

APOSTROPHE = "'"


def cut_at(word: str, cuts: Iterable[int]) -> Pieces:
    """Cuts must rise. Those at the edges of the word are ignored."""
    return tuple(word[start:end] for start, end in pairwise([0, *cuts, len(word)]) if word[start:end])


def attach_apostrophes(pieces: Pieces) -> Pieces:
    """Every piece needs a phone, so an apostrophe goes with the next letter, or with the last of the word."""
    word = "".join(pieces)
    cuts = (len(word[:end].rstrip(APOSTROPHE)) for end in accumulate(map(len, pieces)))
    return cut_at(word, (cut for cut in cuts if cut < len(word.rstrip(APOSTROPHE))))


def write_splits(path: Path, splits: Iterable[Pieces]) -> None:
    write_lines(path, sorted(map(" ".join, splits)))


def read_splits(path: Path) -> dict[str, Pieces]:
    return {"".join(pieces): pieces for pieces in read_fields(path)}


def read_fields(path: Path) -> list[tuple[str, ...]]:
    """The lines of one of a model's own files."""
    return [tuple(line.split()) for line in path.read_text(encoding="utf-8").split("\n") if line]
