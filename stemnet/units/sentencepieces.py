"""The `bpe` and `unigram` units, from SentencePiece."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from stemnet.text.pronounce import LETTERS
from stemnet.units.splits import Pieces
from stemnet.units.splitter import Splitter, Training
from stemnet.utils.atomic import write_bytes

WORD_START = "▁"
FILE = "sentencepiece.model"
# To seed a unigram model, SentencePiece writes each word out as often as its count, at over 100 bytes a time.
MOST_UNIGRAM_WORDS = 10_000_000


@dataclass
class Bpe(Splitter):
    processor: SentencePieceProcessor
    algorithm: ClassVar[str] = "bpe"
    sized = True

    @classmethod
    def train(cls, training: Training, size: int) -> Self:
        return cls(train_sentencepiece(training.weights, size, cls.algorithm))

    def split(self, words: Sequence[str]) -> list[Pieces]:
        splits = []
        for word, (first, *others) in zip(words, self.processor.encode(list(words), out_type=str), strict=True):
            splits.append((word,) if WORD_START in word else (first[1:], *others) if first[1:] else tuple(others))
        return splits

    def save(self, folder: Path) -> None:
        write_bytes(folder / FILE, self.processor.serialized_model_proto())

    @classmethod
    def load(cls, folder: Path) -> Self:
        # The constructor would take an empty file for no model at all, and fail only when used.
        processor = SentencePieceProcessor()
        processor.load_from_serialized_proto((folder / FILE).read_bytes())
        return cls(processor)


class Unigram(Bpe):
    algorithm = "unigram"


def train_sentencepiece(weights: Mapping[str, float], size: int, algorithm: str) -> SentencePieceProcessor:
    """A model of `size` pieces, or of fewer when the text does not have that many."""
    scale = min(1, MOST_UNIGRAM_WORDS / sum(weights.values())) if algorithm == "unigram" else 1
    # Counts must be whole numbers. Letters are listed so that none is unknown.
    counts = dict.fromkeys(LETTERS, 1) | {word: max(1, round(scale * weight)) for word, weight in weights.items()}
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=(f"{word}\t{count}" for word, count in counts.items()),
        input_format="tsv",
        model_writer=model,
        model_type=algorithm,
        vocab_size=size,
        hard_vocab_limit=False,
        character_coverage=1.0,
        # Pieces must join to give the word exactly.
        normalization_rule_name="identity",
        split_by_unicode_script=False,
        bos_id=-1,
        eos_id=-1,
        # The result depends on the number of threads.
        num_threads=1,
        minloglevel=2,
    )
    return SentencePieceProcessor(model_proto=model.getvalue())
