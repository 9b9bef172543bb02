"""Rows of results, as line plots."""

import math
from collections.abc import Sequence
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stemnet.report.tables import Row, title
from stemnet.utils.atomic import atomic_path

PANELS_ACROSS = 3
PANEL_INCHES = (3.6, 2.9)
# Shapes keep the lines apart in print, and for readers who cannot tell the colours.
MARKERS = "osD^vP*X<>"
# Users' names are not TeX; a fixed salt makes an SVG file the same on every run.
STYLE: dict = {"text.parse_math": False, "svg.hashsalt": "stemnet"}


def line_plot(
    rows: Sequence[Row], path: Path, *, x: str, ys: Sequence[str], series: str | Sequence[str], log_x: bool = False
) -> None:
    """Draw one panel per column in `ys`, with one line for each value of the `series` column or columns.

    The extension of `path` chooses the format. A row that lacks a value is left out of that panel.
    """
    keys = [series] if isinstance(series, str) else series
    lines: dict[str, list[Row]] = {}
    for row in rows:
        lines.setdefault(", ".join(str(row[key]) for key in keys), []).append(row)
    across = min(len(ys), PANELS_ACROSS)
    down = math.ceil(len(ys) / across)
    with rc_context(STYLE):
        figure = Figure(figsize=(PANEL_INCHES[0] * across + 1.5, PANEL_INCHES[1] * down), layout="constrained")
        for position, y in enumerate(ys, 1):
            panel = figure.add_subplot(down, across, position, xlabel=title(x), ylabel=title(y))
            _draw_lines(panel, list(lines.values()), x, y)
            _mark_x_axis(panel, {row[x] for row in rows}, log_x)
        figure.legend(figure.axes[0].lines, list(lines), title=", ".join(map(title, keys)), loc="outside right upper")
        with atomic_path(path) as partial:
            figure.savefig(partial, dpi=120, metadata={"Date": None} if path.suffix == ".svg" else None)


def _draw_lines(panel: Axes, lines: list[list[Row]], x: str, y: str) -> None:
    for number, rows in enumerate(lines):
        points = sorted((row[x], row[y]) for row in rows if row.get(y) is not None)
        panel.plot([at for at, _ in points], [value for _, value in points], marker=MARKERS[number % len(MARKERS)])
    panel.grid(alpha=0.3)


def _mark_x_axis(panel: Axes, values: set, log_x: bool) -> None:
    if any(isinstance(value, str) for value in values):
        return
    if log_x:
        panel.set_xscale("log")
        panel.minorticks_off()
        ticks = sorted(values)
        labels = [f"{tick:,}" if isinstance(tick, int) else f"{tick:g}" for tick in ticks]
        panel.set_xticks(ticks, labels, rotation=45, horizontalalignment="right", rotation_mode="anchor")
