"""Reads what a stemmer learns from: words with their stems, and plain text."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from stemnet.stemmer.words import APOSTROPHE, LONGEST_WORD, fold_case, words_in
from stemnet.utils.errors import StemnetError
from stemnet.utils.progress import note
from stemnet.utils.spreadsheets import find_layout, read_rows
from stemnet.utils.textfile import read_blocks, read_lines

COLUMNS = ("word", "stem", "fold")
CONLLU_FIELDS = 10
EXAMPLES_SHOWN = 5


class Pair(NamedTuple):
    word: str
    stem: str
    fold: str = ""


def read_pairs(files: Sequence[Path]) -> list[Pair]:
    """Pairs in lower case and without apostrophes, one for each row or token."""
    pairs = []
    for path in files:
        lines = list(read_lines(path))
        first = next((line for line in lines if line.strip() and not line.startswith("#")), "")
        is_conllu = len(first.split("\t")) == CONLLU_FIELDS and re.match(r"[0-9]+(-[0-9]+)?\t", first)
        kept, dropped = [], []
        for word, stem, fold in _conllu_pairs(path, lines) if is_conllu else _table_pairs(path, lines):
            pair = Pair(APOSTROPHE.sub("", fold_case(word)), APOSTROPHE.sub("", fold_case(stem)), fold)
            if _is_word(pair.word) and _is_word(pair.stem):
                kept.append(pair)
            else:
                dropped.append(word)
        if not kept:
            raise StemnetError(f"{path} holds no pairs: give a word, a tab and its stem on each line, or CoNLL-U")
        if dropped:
            examples = " ".join(word[:20] for word in list(dict.fromkeys(dropped))[:EXAMPLES_SHOWN])
            note(f"{path}: left out {len(dropped)} words or stems that are not 1 to {LONGEST_WORD} letters: {examples}")
        pairs += kept
    return pairs


def labels_of(pairs: Iterable[Pair]) -> dict[str, Counter[str]]:
    """Each word's stems, with how often each is attested."""
    labels: dict[str, Counter[str]] = defaultdict(Counter)
    for pair in sorted(pairs):
        labels[pair.word][pair.stem] += 1
    return dict(labels)


def count_words(texts: Sequence[Path]) -> Counter[str]:
    """The words of unlabelled text. A name is counted without the ending after its apostrophe."""
    tokens = Counter(token for path in texts for block in read_blocks(path) for token in block.split())
    counts: Counter[str] = Counter()
    for token, count in tokens.items():
        for written in words_in(token):
            word = APOSTROPHE.split(fold_case(written))[0]
            if _is_word(word):
                counts[word] += count
    return counts


def _is_word(text: str) -> bool:
    return 0 < len(text) <= LONGEST_WORD and (
        text.isalpha() or all(unicodedata.category(letter)[0] in "LM" for letter in text)
    )


def _table_pairs(path: Path, lines: list[str]) -> Iterator[Pair]:
    lines = ["" if line.startswith("#") else line for line in lines]
    layout = find_layout(lines, _is_header)
    columns = [name.lower() for name in _fields(layout.header)] or COLUMNS[:2]
    for number, cells in read_rows(path, lines, layout, sign_of_row=r"\n."):
        if _is_header(cells):
            raise StemnetError(f"{path}:{number}: a new header stands among the pairs: give each table its own file")
        row = dict(zip(columns, _fields(cells), strict=False))
        if not row.get("word") or not row.get("stem"):
            raise StemnetError(
                f"{path}:{number}: expected a word, a tab and its stem, found {lines[number - 1][:60]!r}"
            )
        yield Pair(*(row.get(name, "") for name in COLUMNS))


def _fields(cells: list[str]) -> list[str]:
    """A row without the delimiter is split at its spaces."""
    return cells[0].split() if len(cells) == 1 else [cell.strip() for cell in cells]


def _is_header(cells: list[str]) -> bool:
    return {"word", "stem"}.issubset(map(str.lower, _fields(cells)))


def _conllu_pairs(path: Path, lines: list[str]) -> Iterator[Pair]:
    """A word that the treebank splits counts as its whole form, with its first part's lemma."""
    form, lemma, parts_left = "", "", 0
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.startswith("#"):
            continue
        fields = line.strip().split("\t")
        position = re.fullmatch(r"([0-9]+)(?:-([0-9]+)|(\.[0-9]+))?", fields[0])
        if len(fields) != CONLLU_FIELDS or not position:
            raise StemnetError(f"{path}:{number}: expected the {CONLLU_FIELDS} tab-separated fields of CoNLL-U")
        first, last, empty_node = position.groups()
        if last:
            form, parts_left = fields[1], int(last) - int(first) + 1
        elif not empty_node:
            form += "" if parts_left else fields[1]
            lemma = lemma or fields[2]
            parts_left = max(parts_left - 1, 0)
            # The Turkish Web Treebank ties the parts of a word together by the relation `ig`.
            if not parts_left and fields[7] != "ig":
                if any(map(str.isalpha, form)):
                    yield Pair(form, lemma)
                form = lemma = ""
