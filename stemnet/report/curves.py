"""Training curves, as points for the page to draw: loading matplotlib would take longer than the whole report."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Curve(NamedTuple):
    model: str
    measure: str
    values: Sequence[float]
    pdfs: int
    gaussians: int | None  # None for a network

    @property
    def points(self) -> list[tuple[float, float]]:
        """In the unit square, with y downwards as in SVG."""
        low, high, last = min(self.values), max(self.values), len(self.values) - 1
        return [
            (number / last if last else 0.5, (high - value) / (high - low) if high > low else 0.5)
            for number, value in enumerate(self.values)
        ]


def read_curves(history: Path) -> list[Curve]:
    """One for each measure in a model's `training.json`."""
    training = json.loads(history.read_bytes())
    rounds = training["iterations"]
    return [
        Curve(history.parent.name, name, [own[name] for own in rounds], training["pdfs"], rounds[-1].get("gaussians"))
        for name in rounds[-1]
        if name != "gaussians"
    ]
