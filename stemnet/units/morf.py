"""The `morf` and `morf_kks` units: morphs that are learned from the text alone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

from stemnet.units.morph_learning import learn_morphs
from stemnet.units.morph_lexicon import MorphLexicon
from stemnet.units.splits import Pieces
from stemnet.units.splitter import Splitter, Training


@dataclass
class Morf(Splitter):
    lexicon: MorphLexicon
    merge_suffixes: ClassVar[bool] = False

    @classmethod
    def train(cls, training: Training, size: int) -> Self:
        seen: Counter[str] = Counter()
        for source in training.sources:
            seen.update(source)
        settings = training.settings.morf
        return cls(learn_morphs([word for word in training.weights if seen[word] > settings.more_than], settings))

    def split(self, words: Sequence[str]) -> list[Pieces]:
        return self.lexicon.split(words, self.merge_suffixes)

    def save(self, folder: Path) -> None:
        self.lexicon.save(folder / "morphs.json")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(MorphLexicon.load(folder / "morphs.json"))


class MorfWithEndings(Morf):
    merge_suffixes = True
