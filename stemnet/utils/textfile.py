"""The one place that opens users' text."""

import bz2
import gzip
import io
import lzma
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from stemnet.utils.errors import StemnetError

OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def read_blocks(path: Path | None) -> Iterator[str]:
    """Large blocks of whole lines, each ending in a newline. `None` is standard input."""
    content = sys.stdin.buffer.read() if path is None else OPENERS.get(path.suffix, open)(path, "rb").read()
    match = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1254"], threshold=1.0).best()
    if match is None:
        raise StemnetError(f"{path} is not text: save it as UTF-8")
    text = io.StringIO(str(match).replace("\ufeff", ""), newline=None)
    while block := text.read(1 << 20) + text.readline():
        yield block if block.endswith("\n") else block + "\n"


def read_lines(path: Path | None) -> Iterator[str]:
    """Every line, blank ones too, without its line end."""
    for block in read_blocks(path):
        yield from block[:-1].split("\n")
