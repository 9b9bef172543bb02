"""The running text of a plain, compressed or HTML file, or of a folder of them."""

import re
from collections.abc import Iterable, Iterator
from html.parser import HTMLParser
from itertools import chain
from pathlib import Path

from stemnet.utils.errors import StemnetError
from stemnet.utils.folders import visible_files
from stemnet.utils.textfile import BLOCK_SIZE, read_blocks

_HTML_SUFFIXES = frozenset({".html", ".htm", ".xhtml"})
_HTML_START = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)", re.IGNORECASE)
ARPA_HEADER = re.compile(r"\\data\\\s+ngram\s+1\s*=")
_UNSPOKEN = frozenset({"script", "style", "noscript", "template", "svg", "nav", "select"})
_INLINE = re.compile("a|abbr|b|bdi|big|cite|code|em|font|i|ins|mark|q|s|small|span|strong|sub|sup|time|tt|u|wbr")


def text_files(source: Path) -> list[Path]:
    """The file itself, or the visible files of a folder, in the order of their names."""
    if not source.exists():
        raise StemnetError(f"the text {source} does not exist: correct its path")
    return sorted(filter(Path.is_file, visible_files(source))) if source.is_dir() else [source]


def read_text(files: Iterable[Path]) -> Iterator[str]:
    """Blocks of whole lines, a paragraph on each. Small files share a block."""
    blocks: list[str] = []
    size = 0
    for block in chain.from_iterable(map(_read_file, files)):
        blocks.append(block)
        size += len(block)
        if size >= BLOCK_SIZE // 2:
            yield "".join(blocks)
            blocks, size = [], 0
    if blocks:
        yield "".join(blocks)


def _read_file(path: Path) -> Iterator[str]:
    blocks = read_blocks(path)
    first = next(blocks, "")
    if ARPA_HEADER.search(first):
        raise StemnetError(f"{path} is an ARPA language model, not text: give it as lm.arpa")
    blocks = chain([first], blocks)
    if _HTML_SUFFIXES.intersection(map(str.lower, path.suffixes)) or _HTML_START.match(first):
        return _Page().paragraphs(blocks)
    return blocks


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self._text: list[str] = []
        self._open_unspoken: list[str] = []

    def paragraphs(self, blocks: Iterable[str]) -> Iterator[str]:
        for block in blocks:
            self.feed(block)
            finished, newline, unfinished = "".join(self._text).rpartition("\n")
            # A page with no paragraphs at all must not pile up.
            if len(unfinished) > BLOCK_SIZE:
                finished, newline, unfinished = f"{finished}\n{unfinished}", "\n", ""
            self._text = [unfinished]
            yield finished + newline
        self.close()
        yield "".join(self._text) + "\n"

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in _UNSPOKEN:
            self._open_unspoken.append(tag)
        self._end_paragraph(tag)

    def handle_endtag(self, tag: str) -> None:
        # An end tag also closes whatever was left open inside it.
        if tag in self._open_unspoken:
            while self._open_unspoken.pop() != tag:
                pass
        self._end_paragraph(tag)

    def handle_data(self, data: str) -> None:
        if not self._open_unspoken:
            self._text.append(data.replace("\n", " "))

    def _end_paragraph(self, tag: str) -> None:
        if not _INLINE.fullmatch(tag):
            self._text.append("\n")
