"""`stemnet score`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from stemnet.cli.text import KeepApostrophes, KeepCircumflexes, text_settings


def score(
    reference: Annotated[Path, typer.Argument(metavar="REF", help="What was said: an id and its words on each line.")],
    hypothesis: Annotated[Path, typer.Argument(metavar="HYP", help="What was recognised, in the same form.")],
    normalize: Annotated[
        bool | None, typer.Option("--normalize/--no-normalize", help="Turn both sides into spoken Turkish first.")
    ] = None,
    keep_apostrophes: KeepApostrophes = None,
    keep_circumflexes: KeepCircumflexes = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as a JSON object.")] = False,
) -> None:
    """Print the error rates of one Kaldi text file against another."""
    from stemnet.decode.score_files import describe, score_files

    settings = text_settings(
        normalize=normalize, keep_apostrophes=keep_apostrophes, keep_circumflexes=keep_circumflexes
    )
    result = score_files(reference, hypothesis, settings)
    print(json.dumps(asdict(result) | settings.model_dump()) if as_json else describe(result))
