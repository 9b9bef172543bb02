"""The `wordpiece` and `wordpiece_morph` units, as Hugging Face tokenizers."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Self

from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from stemnet.text.counts import commonest
from stemnet.text.symbols import MARKER
from stemnet.units.analyser import Analyser
from stemnet.units.sentencepieces import WORD_START, train_sentencepiece
from stemnet.units.splits import Pieces
from stemnet.units.splitter import Splitter, Training
from stemnet.utils.atomic import write_lines

FILE = "tokenizer.json"
CONTINUES = "##"
UNKNOWN = "[UNK]"
# The library needs cubic time for a word. A longer one stays whole.
MOST_LETTERS = 1000
NOTICE = [
    f"{FILE} takes normalised text whose suffixes are already marked: kalem<ler><i>, not kalemleri.",
    "To mark a text, run: stemnet units apply --suffix-symbols THIS_FOLDER TEXT",
]


@dataclass
class WordPiece(Splitter):
    tokenizer: Tokenizer
    sized = True

    @classmethod
    def train(cls, training: Training, size: int) -> Self:
        return cls(_train_tokenizer(training.weights, size))

    def split(self, words: Sequence[str]) -> list[Pieces]:
        splits = []
        for word, encoding in zip(words, self.tokenizer.encode_batch(list(words)), strict=True):
            pieces = tuple(map(self._pieces.__getitem__, encoding.ids))
            # A word with an unknown letter comes back as [UNK].
            splits.append(pieces if "".join(pieces) == word else (word,))
        return splits

    @cached_property
    def _pieces(self) -> dict[int, str]:
        return {number: token.removeprefix(CONTINUES) or token for token, number in self.tokenizer.get_vocab().items()}

    def save(self, folder: Path) -> None:
        write_lines(folder / FILE, [self.tokenizer.to_str(pretty=True)])

    @classmethod
    def load(cls, folder: Path) -> Self:
        # Not by the library, whose releases cannot read each other's files.
        stored = json.loads((folder / FILE).read_bytes())
        tokenizer = _tokenizer(stored["model"]["vocab"])
        tokenizer.add_tokens([symbol["content"] for symbol in stored["added_tokens"]])
        return cls(tokenizer)


@dataclass
class WordPieceWithSuffixes(Splitter):
    """WordPiece learns and splits roots alone. Each suffix is a symbol of its own, as in `kalem<ler><i>`."""

    roots: WordPiece
    analyser: Analyser
    sized = True

    @classmethod
    def train(cls, training: Training, size: int) -> Self:
        roots: dict[str, float] = defaultdict(float)
        suffixes: dict[str, float] = defaultdict(float)
        morphs = training.analyser.morphs(list(training.weights))
        for (root, *rest), weight in zip(morphs, training.weights.values(), strict=True):
            roots[root] += weight
            for suffix in rest:
                suffixes[suffix] += weight
        symbols = [f"<{suffix}>" for suffix in commonest(suffixes, size // 4)]
        tokenizer = _train_tokenizer(roots, size - len(symbols))
        tokenizer.add_tokens(symbols)
        return cls(WordPiece(tokenizer), training.analyser)

    def split(self, words: Sequence[str]) -> list[Pieces]:
        morphs = self.analyser.morphs(words)
        roots = list(dict.fromkeys(root for root, *_ in morphs))
        pieces = dict(zip(roots, self.roots.split(roots), strict=True))
        return [(*pieces[root], *suffixes) for root, *suffixes in morphs]

    def with_symbols(self, words: Sequence[str]) -> list[str]:
        """Words as `tokenizer.json` takes them. The root reaches up to the last suffix that has no symbol."""
        written = []
        for morphs in self.analyser.morphs(words):
            root = max(place for place, morph in enumerate(morphs) if not place or morph not in self._suffixes) + 1
            written.append("".join(chain(morphs[:root], (f"<{suffix}>" for suffix in morphs[root:]))))
        return written

    @cached_property
    def _suffixes(self) -> set[str]:
        return {symbol.content[1:-1] for symbol in self.roots.tokenizer.get_added_tokens_decoder().values()}

    def favoured_tokens(self) -> list[str]:
        return [f"{MARKER}{suffix}{right}" for suffix in self._suffixes for right in ("", MARKER)]

    def save(self, folder: Path) -> None:
        self.roots.save(folder)
        self.analyser.save(folder)
        write_lines(folder / "tokenizer.txt", NOTICE)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(WordPiece.load(folder), Analyser.load(folder))


def _train_tokenizer(weights: Mapping[str, float], size: int) -> Tokenizer:
    """Hugging Face's WordPiece vocabularies are BPE merges. SentencePiece makes them here, from weighted words."""
    merges = train_sentencepiece(weights, size, "bpe")
    pieces = [piece for piece in merges.id_to_piece(list(range(1, len(merges)))) if piece != WORD_START]
    letters = [piece for piece in pieces if len(piece) == 1]
    tokens = [piece[1:] if piece.startswith(WORD_START) else CONTINUES + piece for piece in pieces]
    alphabet = [UNKNOWN, *letters, *(CONTINUES + letter for letter in letters)]
    vocabulary = list(dict.fromkeys([*alphabet, *tokens]))[:size]
    return _tokenizer({token: number for number, token in enumerate(vocabulary)})


def _tokenizer(ids: dict[str, int]) -> Tokenizer:
    model = models.WordPiece(
        ids, unk_token=UNKNOWN, continuing_subword_prefix=CONTINUES, max_input_chars_per_word=MOST_LETTERS
    )
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.decoder = decoders.WordPiece(CONTINUES, cleanup=False)
    return tokenizer
