"""Rows of results, as a table on the terminal and as CSV."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from stemnet.utils.atomic import atomic_path
from stemnet.utils.spreadsheets import escape

Row = Mapping[str, Any]

# For plots and the page. CSV files keep the names, which scripts rely on.
TITLES = {
    "dev_wer": "Dev WER (%)",
    "test_wer": "Test WER (%)",
    "oov_rate": "Out of vocabulary (%)",
    "perplexity": "Perplexity per word",
    "graph_mb": "Graph (MB)",
    "speed": "Speed (× real time)",
    "precision": "Precision (%)",
    "recall": "Recall (%)",
    "lm_weight": "LM weight",
    "max_active": "Most active states",
    "text_share": "Share of the text",
    "log_likelihood": "Log-likelihood",
    "mmi": "MMI objective",
}


def title(name: str) -> str:
    return TITLES.get(name) or name.replace("_percent", " (%)").replace("_", " ").capitalize()


def _printed_cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.2g}" if 0 < abs(value) < 0.1 else f"{value:.2f}"
    return str(value)


def print_table(rows: Sequence[Row]) -> None:
    """Print a Markdown table, aligned so that it reads well as it is. Cells are never cut short."""
    columns = [_aligned(name, [row.get(name) for row in rows]) for name in column_names(rows)]
    for cells in zip(*columns, strict=True):
        print(f"| {' | '.join(cells)} |")


def write_csv(rows: Sequence[Row], path: Path) -> None:
    names = column_names(rows)
    # Without a byte-order mark Excel garbles Turkish letters.
    with atomic_path(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        lines: list[list] = [names, *([row.get(name) for name in names] for row in rows)]
        csv.writer(file).writerows(map(_csv_cell, line) for line in lines)


def column_names(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _aligned(name: str, values: list[object]) -> list[str]:
    cells = [" ".join(_printed_cell(value).split()).replace("|", r"\|") for value in [name, *values]]
    width = max(3, *map(len, cells))
    numeric = not any(isinstance(value, str) for value in values)
    header, *body = [cell.rjust(width) if numeric else cell.ljust(width) for cell in cells]
    return [header, ":".rjust(width, "-") if numeric else "-" * width, *body]


def _csv_cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.8g}"
    return value if value is None or isinstance(value, int) else escape(str(value))
