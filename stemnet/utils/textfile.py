"""The one place that opens users' text."""

import bz2
import codecs
import gzip
import io
import lzma
import math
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

# In order of preference: nearly any bytes are valid Windows-1254.
_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1254": "Windows-1254"}
_FIRST_BEYOND_ASCII = re.compile(rb"[\x80-\xff][^\r\n]*")
_UTF8_READ_AS_1254 = re.compile("Ã[§¶¼¢®»‡–œ]|Ä[±°Ÿ]|ÅŸ|â€")


class _Unreadable(Exception):
    """Its arguments are the problem, and the number of line ends between the last text given out and it."""


def read_blocks(path: Path | None) -> Iterator[str]:
    """Large blocks of whole lines, each ending in a newline. `None` is standard input.

    From a pipe or terminal, a block is whatever has arrived, so that a filter can answer line by line.
    """
    name = path or "standard input"
    opened = nullcontext(sys.stdin.buffer) if path is None else OPENERS.get(path.suffix.lower(), open)(path, "rb")
    pending: list[str] = []
    lines_given = size = line_length = 0
    with opened as stream:
        least = BLOCK_SIZE if stream.seekable() else 0
        try:
            for text in _decode(stream, name):
                first_end, last_end = text.find("\n"), text.rfind("\n")
                if line_length + (first_end if first_end >= 0 else len(text)) > LONGEST_LINE:
                    raise _Unreadable(f"longer than {LONGEST_LINE:,} characters: put each paragraph on a line", 0)
                line_length = len(text) - last_end - 1 + (line_length if last_end < 0 else 0)
                size += len(text)
                if last_end < 0 or size < least:
                    pending.append(text)
                    continue
                block = "".join([*pending, text[: last_end + 1]])
                pending, size = [text[last_end + 1 :]], line_length
                lines_given += block.count("\n")
                yield block
        except _Unreadable as error:
            problem, lines_ahead = error.args
            line = lines_given + "".join(pending).count("\n") + lines_ahead + 1
            raise StemnetError(f"{name}, line {line}: {problem}") from None
    if block := "".join(pending):
        yield block if block.endswith("\n") else block + "\n"


def read_lines(path: Path | None) -> Iterator[str]:
    """Every line, blank ones too, without its line end."""
    for block in read_blocks(path):
        yield from block[:-1].split("\n")


def _decode(stream: Any, name: object) -> Iterator[str]:
    """Text as it arrives. The first line that is not ASCII settles the encoding."""
    encoding = "ascii"
    decoder = codecs.getincrementaldecoder(encoding)()
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    while True:
        content = _read(stream.read1, BLOCK_SIZE)
        if encoding == "ascii" and not content.isascii():
            content, encoding = _settle_encoding(content, stream)
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            text = newlines.decode(decoder.decode(content, not content), not content)
        except UnicodeDecodeError as error:
            problem = f"this is not {_ENCODINGS[encoding]} text: the file is binary, damaged or of mixed encodings"
            raise _Unreadable(f"{problem}; save it as UTF-8", error.object.count(b"\n", 0, error.start)) from None
        if (position := text.find("\0")) >= 0:
            problem = "this is binary data, not text: save it as UTF-8 text, or name it .gz, .bz2 or .xz if compressed"
            raise _Unreadable(problem, text.count("\n", 0, position))
        if encoding == "cp1254" and (garbled := _UTF8_READ_AS_1254.search(text)):
            problem = "UTF-8 is mixed with another encoding: save the whole file as UTF-8"
            raise _Unreadable(problem, text.count("\n", 0, garbled.start()))
        yield text.replace("\ufeff", "")
        if not content:
            break
    if encoding == "cp1254":
        note(f"{name} is not Unicode, and was read as Windows-1254")


def _read(read: Callable[[int], bytes], size: int) -> bytes:
    try:
        return read(size)
    except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
        raise _Unreadable(f"the file is cut off, damaged or misnamed ({error}): fetch or pack it again", 0) from None


def _settle_encoding(content: bytes, stream: Any) -> tuple[bytes, str]:
    from charset_normalizer import from_bytes

    start, end = next(_FIRST_BEYOND_ASCII.finditer(content)).span()
    if end == len(content):
        content += _read(stream.readline, LONGEST_LINE // 2)
        start, end = next(_FIRST_BEYOND_ASCII.finditer(content)).span()
    # An even length, so as not to halve a UTF-16 character.
    sample = content[start : end + (end - start) % 2]
    matches = from_bytes(sample, cp_isolation=list(_ENCODINGS), threshold=math.inf, preemptive_behaviour=False)
    possible = {encoding for match in matches for encoding in match.could_be_from_charset}
    return content, next((encoding for encoding in _ENCODINGS if encoding in possible), "utf_8")
