"""Stems running text, in which most tokens have been met before."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import count, islice
from typing import BinaryIO, NamedTuple

from stemnet.stemmer.stemmer import Stemmer
from stemnet.stemmer.words import words_in

# The memory of tokens starts afresh at this size, so that endless text needs no endless memory.
REMEMBERED_TOKENS = 2_000_000
BLOCKS_AHEAD = 16


class _Block(NamedTuple):
    numbers: list[int]  # of its tokens
    first_new: int
    new: list[list[str]]  # the words of each token from `first_new` on


def stem_text(stemmer: Stemmer, blocks: Iterable[str], out: BinaryIO, *, root: bool, suffixes: bool) -> None:
    """Write UTF-8 rows of a word, its stem or root, and perhaps its morphs. Punctuation gets no row."""
    by_word: dict[str, bytes] = {}
    by_token: list[bytes] = []
    waiting: deque[_Block] = deque()

    def stem_waiting() -> None:
        """All that was read meanwhile: a file fills the network's batches, and a typed line is answered at once."""
        arrived = [waiting.popleft() for _ in range(len(waiting))]
        if len(by_word) > REMEMBERED_TOKENS:
            by_word.clear()
        words = list({word: 0 for block in arrived for own in block.new for word in own if word not in by_word})
        columns = [words, stemmer.roots(words) if root else stemmer.stems(words)]
        if suffixes:
            columns.append([" ".join(morphs) for morphs in stemmer.morphs(words)])
        by_word.update((row[0], ("\t".join(row) + "\n").encode()) for row in zip(*columns, strict=True))
        for block in arrived:
            by_token[block.first_new :] = [b"".join(map(by_word.__getitem__, own)) for own in block.new]
            out.write(b"".join(map(by_token.__getitem__, block.numbers)))
        out.flush()

    with ThreadPoolExecutor(1) as thread:
        turns: deque[Future] = deque()
        for block in _numbered(blocks):
            waiting.append(block)
            turns.append(thread.submit(stem_waiting))
            while len(turns) > BLOCKS_AHEAD or (turns and turns[0].done()):
                turns.popleft().result()
        for turn in turns:
            turn.result()


def _numbered(blocks: Iterable[str]) -> Iterator[_Block]:
    known: dict[bytes, int] = {}
    for block in blocks:
        if not 0 < len(known) <= REMEMBERED_TOKENS:
            known = defaultdict(count().__next__)
        first_new, numbers = len(known), list(map(known.__getitem__, block.encode().split()))
        newest_first = map(bytes.decode, islice(reversed(known), len(known) - first_new))
        yield _Block(numbers, first_new, list(map(words_in, newest_first))[::-1])
