"""The one place that opens users' text."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from stemnet.utils.errors import StemnetError
from stemnet.utils.progress import note

OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
BLOCK_SIZE = 1 << 20
LONGEST_LINE = 10_000_000

_NOT_TEXT = "this is binary, damaged or of mixed encodings: save it as UTF-8, or name it .gz, .bz2 or .xz if compressed"
# Latin letters, punctuation and the byte-order mark. No Windows-1254 text spells their UTF-8 bytes by chance.
_SURELY_UTF8 = re.compile("[\u00c0-\u017f\u2010-\u2027\ufeff]")


class _Unreadable(Exception):
    """Its arguments are the problem, and the number of line ends between the last text given out and it."""


def read_blocks(path: Path | None) -> Iterator[str]:
    """Large blocks of whole lines, each ending in a newline. `None` is standard input.

    From a pipe or terminal, a block is whatever has arrived, so that a filter can answer line by line.
    """
    name, line, rest = path or "standard input", 1, ""
    opened = nullcontext(sys.stdin.buffer) if path is None else OPENERS.get(path.suffix.lower(), open)(path, "rb")
    with opened as stream:
        try:
            for text in _decode(stream, name):
                text = rest + text
                if len(text) > LONGEST_LINE and text.find("\n", 0, LONGEST_LINE + 1) < 0:
                    raise _Unreadable(f"longer than {LONGEST_LINE:,} characters: put each paragraph on a line", 0)
                end = text.rfind("\n") + 1
                line, rest = line + text.count("\n"), text[end:]
                if end:
                    yield text[:end]
        except _Unreadable as error:
            raise StemnetError(f"{name}, line {line + error.args[1]}: {error.args[0]}") from None
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            problem = f"the file is cut off, damaged or misnamed ({error}): fetch or pack it again"
            raise StemnetError(f"{name}, line {line}: {problem}") from None
    if rest:
        yield rest + "\n"


def read_lines(path: Path | None) -> Iterator[str]:
    """Every line, blank ones too, without its line end."""
    for block in read_blocks(path):
        yield from block[:-1].split("\n")


def _decode(stream: Any, name: object) -> Iterator[str]:
    """Text as it arrives. The first bytes that are not all ASCII settle the encoding."""
    read = stream.read if stream.seekable() else stream.read1
    encoding, decoder = "ascii", codecs.getincrementaldecoder("ascii")()
    newlines, ended = io.IncrementalNewlineDecoder(None, translate=True), False
    while not ended:
        content = read(BLOCK_SIZE)
        ended = not content
        if encoding == "ascii" and not content.isascii():
            content += b"" if content.endswith(b"\n") else stream.readline(4 * LONGEST_LINE)
            encoding = _encoding_of(content)
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            text = newlines.decode(decoder.decode(content, ended), ended)
        except UnicodeDecodeError as error:
            raise _Unreadable(_NOT_TEXT, error.object.count(b"\n", 0, error.start)) from None
        if "\0" in text:
            raise _Unreadable(_NOT_TEXT, text.count("\n", 0, text.find("\0")))
        # One stray byte makes UTF-8 valid as Windows-1254 alone, which would garble every Turkish letter.
        if encoding == "cp1254" and (sign := _SURELY_UTF8.search(mixed := content.decode(errors="replace"))):
            raise _Unreadable(_NOT_TEXT, mixed.count("\n", 0, max(sign.start(), mixed.find("\ufffd"))))
        yield text.replace("\ufeff", "")
    if encoding == "cp1254":
        note(f"{name} is not Unicode, and was read as Windows-1254")


def _encoding_of(lines: bytes) -> str:
    """Of bytes that fit no encoding it says UTF-8, whose decoder then finds the line."""
    from charset_normalizer import from_bytes

    # With chunk_size=0 only validity counts: by its statistics, the UTF-8 of `SmartVirüs` is Windows-1254.
    # The padding completes a line end of UTF-16.
    match = from_bytes(
        lines + b"\n" * (len(lines) % 2),
        cp_isolation=["utf_8", "utf_16", "cp1254"],
        steps=1,
        chunk_size=0,
        preemptive_behaviour=False,
    ).best()
    return match.encoding if match else "utf_8"
