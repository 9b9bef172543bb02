"""What each kind of unit supplies, and what it may learn from."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

from stemnet.text.counts import weighted_counts
from stemnet.units.analyser import Analyser
from stemnet.units.settings import SubwordSettings
from stemnet.units.splits import Pieces
from stemnet.utils.symbols import MARKER, is_reserved


@dataclass(frozen=True)
class Training:
    sources: Sequence[Mapping[str, int]]
    analyser: Analyser
    settings: SubwordSettings
    table: Path | None = None
    whole_words: frozenset[str] = frozenset()
    apostrophes: Mapping[str, int] = field(default_factory=dict)

    @cached_property
    def weights(self) -> dict[str, float]:
        """The source-weighted count of each word, in alphabetical order."""
        weights = weighted_counts(self.sources)
        return {word: weights[word] for word in sorted(weights) if weights[word] > 0 and is_word(word)}


class Splitter(ABC):
    """Cuts words into pieces. Marks, the vocabulary and the fallback are the business of `UnitModel`."""

    # Whether a piece outside the vocabulary is split further.
    falls_back: ClassVar[bool] = True
    # Whether training depends on the vocabulary size.
    sized: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def train(cls, training: Training, size: int) -> Self: ...

    @abstractmethod
    def split(self, words: Sequence[str]) -> list[Pieces]:
        """Non-empty pieces that join to give each word."""

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    @classmethod
    @abstractmethod
    def load(cls, folder: Path) -> Self: ...

    def favoured_tokens(self) -> Collection[str]:
        """Marked tokens that enter the vocabulary before commoner ones."""
        return ()


def is_word(token: str) -> bool:
    return bool(token) and MARKER not in token and not is_reserved(token)
