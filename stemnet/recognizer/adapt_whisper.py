"""The parts that make Whisper the user's own: a sub-word language model of their text, and their names."""

import math
from collections.abc import Sequence
from pathlib import Path

from stemnet.lm.arrays import read_arrays, write_arrays
from stemnet.lm.memory import Memory
from stemnet.lm.mixing import mix
from stemnet.lm.model import model_vocabulary
from stemnet.pretrained.hub import model_files
from stemnet.recognizer.folder import ACOUSTIC, ARRAYS, NAMES, NGRAMS, UNITS, ModelFolder
from stemnet.recognizer.mix_texts import Texts
from stemnet.recognizer.publish import Additions, copy_files
from stemnet.recognizer.settings import TURKISH, WhisperSettings
from stemnet.recognizer.word_list import load_names, read_names, save_names
from stemnet.units.registry import load_units, train_units
from stemnet.utils.defaults import Tree
from stemnet.utils.errors import StemnetError
from stemnet.whisper.tokens import Tokens

UNIT, VOCABULARY, ORDER = "morf", 50_000, 3
LEAST_WORDS, ENOUGH_WORDS = 200, 200_000


def adapt_whisper(
    model: ModelFolder, settings: WhisperSettings, texts: Sequence[Path], words: Path | None, weight: float, place: Path
) -> Additions:
    """Write the new model's parts to `place`/model."""
    staged, parts = place / "model", model.manifest.parts
    Tokens(model.acoustic).prompt(settings.language)
    if texts and settings.language != TURKISH:
        raise StemnetError(
            f"text is read as Turkish, and this model's language is {settings.language}: give only --words"
        )
    new = read_names(words) if words else {}
    if names := (load_names(model.path / NAMES) if "names" in parts else {}) | new:
        save_names(names, staged / NAMES)
    changes: Tree = {"language": settings.language}
    text_words = 0
    if texts:
        prepared = Texts(texts, settings.text, place / "scratch")
        _add_texts(model, prepared, weight, staged)
        text_words, earlier = prepared.words, sum(own["text_words"] for own in model.card.get("adaptations", []))
        changes["lm_weight"] = _lm_weight(settings.default_tree()["lm_weight"], earlier + text_words)
    elif "language_model" in parts:
        copy_files([*model.files("language_model"), *model.files("units")], model.path, staged)
    copy_files(model_files(model.acoustic), model.acoustic, staged / ACOUSTIC)
    return Additions({"language_model": ARRAYS}, changes, text_words, len(set(new.values())))


def _lm_weight(full: float, words: int) -> float:
    """At the full weight, a model of a few pages would bring more errors than it mends."""
    return round(full * min(max(math.log(words / LEAST_WORDS) / math.log(ENOUGH_WORDS / LEAST_WORDS), 0.1), 1), 2)


def _add_texts(model: ModelFolder, texts: Texts, weight: float, staged: Path) -> None:
    counts, memory = [summary.word_counts for summary in texts.summaries], Memory()
    earlier = [read_arrays(model.path / NGRAMS)] if "language_model" in model.manifest.parts else []
    units = load_units(model.path / UNITS) if earlier else train_units(UNIT, counts, VOCABULARY)
    units.save(staged / UNITS)
    parts = texts.train(ORDER, model_vocabulary(units.vocabulary), texts.pieces(units), memory)
    # Texts differ in kind as well as size, and by size alone the statutes would drown the news.
    shares = [(weight if earlier else 1) / len(parts)] * len(parts)
    write_arrays(mix([*earlier, *parts], [1 - weight] * len(earlier) + shares, memory), staged / NGRAMS)
