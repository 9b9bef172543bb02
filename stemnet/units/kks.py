"""The `kks` unit: a stem and one ending (kök and kök sonrası), as in `kes+ +ildiği`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from stemnet.units.analyser import Analyser
from stemnet.units.splits import APOSTROPHE, Pieces, cut_at, read_splits, write_splits
from stemnet.units.splitter import Splitter, Training


@dataclass
class StemAndEnding(Splitter):
    analyser: Analyser
    # Words that the text writes with an apostrophe, which shows the end of the stem better than any stemmer.
    written: dict[str, Pieces]

    @classmethod
    def train(cls, training: Training, size: int) -> Self:
        return cls(training.analyser, {word: cut_at(word, [cut]) for word, cut in training.apostrophes.items()})

    def split(self, words: Sequence[str]) -> list[Pieces]:
        splits = {word: self._at_apostrophe(word) for word in words}
        others = [word for word, pieces in splits.items() if not pieces]
        splits.update(zip(others, self.analyser.stems_and_endings(others), strict=True))
        return [splits[word] for word in words]

    def _at_apostrophe(self, word: str) -> Pieces:
        if APOSTROPHE in word[1:-1]:
            return cut_at(word, [word.rindex(APOSTROPHE, 1, -1)])
        return self.written.get(word, ())

    def save(self, folder: Path) -> None:
        self.analyser.save(folder)
        write_splits(folder / "apostrophes.txt", self.written.values())

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Analyser.load(folder), read_splits(folder / "apostrophes.txt"))
