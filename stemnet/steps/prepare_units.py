"""Stage 3: the units, and Kaldi's dictionary and lang folders for them."""

from collections import Counter
from pathlib import Path

from stemnet.graph.dictionary import UNPRONOUNCED, phone_set, write_dictionary
from stemnet.graph.lang import write_lang
from stemnet.lm.arpa import read_arpa
from stemnet.recipe.command_line import run_alone
from stemnet.recipe.task import Run, Step
from stemnet.recipe.text_source import read_counts, written_forms
from stemnet.steps.prepare_text import spoken_words
from stemnet.text.lexicon import read_lexicon
from stemnet.text.written import apostrophe_cuts
from stemnet.units import registry
from stemnet.utils.atomic import write_lines
from stemnet.utils.errors import StemnetError
from stemnet.utils.progress import note

TOKENS, PIECES, UNIT_MODEL = "tokens.txt", "pieces.txt", "model"


def train_units(
    dev: Path,
    out: Path,
    *,
    unit: str,
    text: list[Path],
    stemmer: Path | None = None,
    lexicon: Path | None = None,
    run: Run,
) -> None:
    """Learn units from the text sources. Their words are split once, here, and those of DEV for its perplexity."""
    settings, sources = run.settings, [read_counts(source) for source in text]
    model = registry.train_units(
        unit,
        sources,
        settings.vocabulary,
        stemmer=stemmer or "shipped",
        table=settings.unit_table,
        whole_words=read_lexicon(lexicon) if lexicon else (),
        apostrophes=apostrophe_cuts(written_forms(text)),
        settings=settings.subwords,
    )
    model.save(out / UNIT_MODEL)
    words = sorted({word for words in (*sources, *spoken_words(dev).values()) for word in words})
    write_lines(
        out / PIECES, (" ".join([word, *pieces]) for word, pieces in zip(words, model.split(words), strict=True))
    )
    write_lines(out / TOKENS, read_arpa(settings.lm.arpa).vocabulary if settings.lm.arpa else model.vocabulary)


def prepare_lang(tokens: Path, dictionary: Path, out: Path, *, lexicon: Path | None = None, run: Run) -> None:
    """Write the folders DICTIONARY and OUT for decoding with these tokens."""
    _write_folders(Counter(tokens.read_text(encoding="utf-8").split()), lexicon, dictionary, out, run)


def prepare_training_lang(text: Path, dictionary: Path, out: Path, *, lexicon: Path | None = None, run: Run) -> None:
    """Write the folders DICTIONARY and OUT for the words of the training transcripts."""
    _write_folders(
        Counter(word for words in spoken_words(text).values() for word in words), lexicon, dictionary, out, run
    )


def _write_folders(counts: Counter[str], lexicon: Path | None, dictionary: Path, lang: Path, run: Run) -> None:
    entries, by_rule = read_lexicon(lexicon) if lexicon else None, run.settings.by_rule
    lost = write_dictionary(counts, phone_set(entries, by_rule=by_rule), entries, dictionary, by_rule=by_rule)
    if lost:
        problem = f"{len(lost):,} of the {len(counts):,} words for {lang} have no pronunciation"
        if 2 * sum(counts[word] for word in lost) > counts.total():
            cure = "give a lexicon that spells them alike, letter case included"
            raise StemnetError(f"{problem} (see {(dictionary / UNPRONOUNCED).absolute()}): {cure}")
        note(f"  {problem}, and count as unknown ({dictionary / UNPRONOUNCED})")
    write_lang(dictionary, lang, run.settings.graph)


UNITS = Step(train_units, settings=["vocabulary", "subwords.morf", "unit_table", "lm.arpa"], one_process=True)
LANG = Step(prepare_lang, settings=["text.normalize", "graph.silence_probability"], one_process=True)
TRAINING_LANG = Step(prepare_training_lang, settings=LANG.settings)

if __name__ == "__main__":
    run_alone(UNITS, LANG, TRAINING_LANG)
