"""A copy of a model with the user's words and text."""

import os
from collections.abc import Sequence
from pathlib import Path

from stemnet.recognizer.adapt_graph import GRAPH_PARTS, adapt_graph
from stemnet.recognizer.folder import ModelFolder, refuse_pipe_symbol
from stemnet.recognizer.publish import publish, staging
from stemnet.recognizer.settings import WhisperSettings
from stemnet.utils.errors import StemnetError
from stemnet.utils.progress import note


def adapt(
    path: str | os.PathLike,
    out: Path,
    *,
    texts: Sequence[Path],
    words: Path | None,
    weight: float,
    language: str | None = None,
) -> None:
    """`weight` is the share of the texts in the new language model."""
    if not texts and not words:
        raise StemnetError("there is nothing to add: give --text FILE, --words FILE or both")
    model = ModelFolder.open(path, language)
    if out.resolve().is_relative_to(model.path.resolve()):
        raise StemnetError(f"{out} would change the model it is made from: name a folder outside {path}")
    refuse_pipe_symbol(out)
    needed = () if isinstance(model.settings, WhisperSettings) else GRAPH_PARTS
    model.check(*(part for part in dict.fromkeys([*needed, *model.manifest.parts]) if part != "card"))
    with staging(out) as place:
        if isinstance(model.settings, WhisperSettings):
            from stemnet.recognizer.adapt_whisper import adapt_whisper  # loads the n-gram toolkit

            new = adapt_whisper(model, model.settings, texts, words, weight, place)
        else:
            new = adapt_graph(model, model.settings, texts, words, weight, place)
        added = {
            "texts": [text.name for text in texts],
            "text_words": new.text_words,
            "text_weight": weight if texts else 0,
            "listed_words": new.listed_words,
        }
        card = model.card | {"adaptations": [*model.card.get("adaptations", []), added]}
        kinds, settings = {"acoustic": model.acoustic_kind, **new.kinds}, (model.manifest.settings or {}) | new.settings
        publish(place / "model", out, kinds, settings, card)
    note(f"{out}: added {new.listed_words:,} listed words and {new.text_words:,} words of text")
