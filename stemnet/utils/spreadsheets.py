"""CSV and TSV files, which spreadsheets save and open."""

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from stemnet.utils.errors import StemnetError

DELIMITERS = "\t;,|"
HEADER_WITHIN = 20  # lines that are not blank

# A spreadsheet runs a cell that starts so as a formula, or takes its quotation mark for quoting.
_NOT_PLAIN = r'(?= *[-=+@"\t\r\n])'


class Layout(NamedTuple):
    delimiter: str
    header: list[str]  # empty where there is none
    header_line: int


def find_layout(lines: list[str], is_header: Callable[[list[str]], bool]) -> Layout:
    """What stands above a header is a title. Without a header, the delimiter is the one that most lines hold."""
    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    for number, line in islice(filled, HEADER_WITHIN):
        for delimiter in DELIMITERS:
            with suppress(csv.Error):
                if is_header(cells := next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])):
                    return Layout(delimiter, cells, number)
    return Layout(max(DELIMITERS, key=lambda mark: sum(mark in line for line in lines)), [], 0)


def read_rows(path: Path, lines: list[str], layout: Layout, *, sign_of_row: str) -> list[tuple[int, list[str]]]:
    """The line and the cells of each row, but not of blank ones or of a header that comes again in joined files.

    A cell of several lines that matches the pattern `sign_of_row` has swallowed other rows, and is refused.
    """
    try:
        rows = list(_quoted_rows(path, lines, layout, sign_of_row))
    except StemnetError:
        if layout.delimiter != "\t":
            raise
        # Programs write TSV without quoting, so a quotation mark in it is text.
        rows = [(number, line.split("\t")) for number, line in enumerate(lines, 1) if number > layout.header_line]
    return [(number, cells) for number, cells in rows if any(map(str.strip, cells)) and cells != layout.header]


def escape(text: str) -> str:
    """The cell that a spreadsheet shows as `text`."""
    return f"'{text}" if re.match(_NOT_PLAIN, text) else text


def unescape(cell: str) -> str:
    return re.sub(f"^'{_NOT_PLAIN}", "", cell)


def _quoted_rows(path: Path, lines: list[str], layout: Layout, sign_of_row: str) -> Iterator[tuple[int, list[str]]]:
    body, number = (f"{line.rstrip(' ')}\n" for line in lines[layout.header_line :]), layout.header_line + 1
    reader = csv.reader(body, delimiter=layout.delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            if any("\n" in cell and re.search(sign_of_row, cell) for cell in cells):
                raise csv.Error("a quotation runs on into other rows")
            yield number, cells
            number = layout.header_line + reader.line_num + 1
    except csv.Error as error:
        raise StemnetError(
            f"{path}:{number}: cannot read this row ({error}): quote the whole cell, and double the quotes inside it"
        ) from None
