"""The `word` unit: whole words, of which the vocabulary holds the commonest."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from stemnet.units.splits import Pieces
from stemnet.units.splitter import Splitter, Training


class Word(Splitter):
    falls_back = False

    @classmethod
    def train(cls, training: Training, size: int) -> Self:
        return cls()

    def split(self, words: Sequence[str]) -> list[Pieces]:
        return [(word,) for word in words]

    def save(self, folder: Path) -> None:
        """The vocabulary is all there is."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls()
