"""report.html: one file that needs no network and holds no script."""

import base64
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from stemnet.report.corpus import Dropped, SetSummary
from stemnet.report.curves import Curve
from stemnet.report.mistakes import Alignment, Confusions
from stemnet.report.tables import Row, column_names, title
from stemnet.utils.atomic import write_lines

SIGNIFICANT = 0.05


class Result(NamedTuple):
    """A system's rows of results.json."""

    dev: Row
    test: Row


class Experiment(NamedTuple):
    name: str
    rows: Sequence[Row]
    plot: bytes  # SVG
    closed_vocabulary: bool


@dataclass(frozen=True, kw_only=True)
class Page:
    """The errors and the breakdowns are those of the best system, on test."""

    title: str
    results: Sequence[Result]  # the best on dev first
    p_value: float | None  # of the difference on test between the first two
    synthetic: bool
    own_language_model: bool
    undecoded: int  # test utterances, or chunks of them
    sets: Mapping[str, SetSummary]
    dropped: Sequence[Dropped]
    texts: Mapping[str, Row]  # the summary of each source of language-model text, the transcripts first
    experiments: Sequence[Experiment]
    curves: Sequence[Curve]
    breakdowns: Mapping[str, Sequence[Row]]
    confusions: Sequence[Confusions]
    worst: Sequence[Alignment]
    seconds: Mapping[str, Mapping[str, float]]  # by stage and task
    settings: Mapping[str, object]
    defaults: Mapping[str, object]
    versions: Mapping[str, str]

    def write(self, path: Path) -> None:
        import jinja2  # a run that skips the report does not wait for it

        templates = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.filters |= {"figure": figure, "duration": duration, "columns": column_names, "titled": title}
        templates.filters |= {"setting": _setting, "base64": lambda content: base64.b64encode(content).decode()}
        write_lines(path, [templates.get_template("page.html").render(vars(self), significant=SIGNIFICANT)])


def figure(value: object) -> str:
    """A number as precise as a reader needs it. Text stays as it is."""
    if value is None:
        return "–"
    if isinstance(value, float):
        return f"{value:.2g}" if 0 < abs(value) < 1 else f"{value:,.{1 if abs(value) < 1000 else 0}f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def _setting(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
