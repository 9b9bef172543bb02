"""Stems running text, in which most tokens have been met before."""

from collections.abc import Iterable, Iterator

from stemnet.stemmer.stemmer import Stemmer
from stemnet.stemmer.words import words_in

# The memory of tokens starts afresh at this size, so that endless text needs no endless memory.
REMEMBERED_TOKENS = 2_000_000


def stem_text(stemmer: Stemmer, blocks: Iterable[str], *, root: bool, suffixes: bool) -> Iterator[bytes]:
    """For each block, UTF-8 rows of a word, its stem or root, and perhaps its morphs. Punctuation gets no row."""
    rows: dict[str, bytes] = {}
    for block in blocks:
        if len(rows) > REMEMBERED_TOKENS:
            rows.clear()
        tokens = block.split()
        new = {token: words_in(token) for token in dict.fromkeys(tokens) if token not in rows}
        words = list(dict.fromkeys(word for inside in new.values() for word in inside if word not in rows))
        columns = [words, stemmer.roots(words) if root else stemmer.stems(words)]
        if suffixes:
            columns.append([" ".join(morphs) for morphs in stemmer.morphs(words)])
        rows.update((row[0], ("\t".join(row) + "\n").encode()) for row in zip(*columns, strict=True))
        rows.update((token, b"".join(rows[word] for word in inside)) for token, inside in new.items())
        yield b"".join(map(rows.__getitem__, tokens))
