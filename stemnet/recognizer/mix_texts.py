"""A model's lexicon and language model with the user's texts mixed in."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from stemnet.graph.dictionary import Dictionary, Lexicon, write_dictionary
from stemnet.graph.grammar import read_full_model, write_full_model, write_grammar
from stemnet.graph.lang import write_lang
from stemnet.jobs.executor import Executor
from stemnet.lm.corpus import Corpus, Pieces
from stemnet.lm.kneser_ney import train
from stemnet.lm.memory import Memory
from stemnet.lm.mixing import mix
from stemnet.lm.model import NgramModel, model_vocabulary
from stemnet.lm.pruning import prune
from stemnet.recognizer.folder import DICTIONARY, LANG, UNITS, ModelFolder
from stemnet.recognizer.settings import ModelSettings
from stemnet.text.corpus import prepare_text
from stemnet.text.settings import TextSettings
from stemnet.text.symbols import NOISE
from stemnet.text.written import merge_forms
from stemnet.units.model import Tokens, UnitModel
from stemnet.units.registry import load_units
from stemnet.utils.defaults import Tree
from stemnet.utils.progress import note

WORDS_SHOWN = 10


class Mixed(NamedTuple):
    """What the texts brought."""

    words: int
    written_forms: Mapping[str, str]
    settings: Tree  # those that change


class Texts:
    """The user's texts, normalised into `scratch`."""

    def __init__(self, paths: Sequence[Path], settings: TextSettings, scratch: Path) -> None:
        self._sentences = {scratch / f"{number}.txt": path for number, path in enumerate(paths)}
        self.summaries = [
            prepare_text(path, own, settings=settings, executor=Executor()) for own, path in self._sentences.items()
        ]
        self.words = sum(summary.words for summary in self.summaries)

    def pieces(self, units: UnitModel) -> dict[str, Tokens]:
        words = sorted({word for summary in self.summaries for word in summary.word_counts})
        return dict(zip(words, units.split(words), strict=True))

    def train(self, order: int, vocabulary: list[str], pieces: Pieces, memory: Memory) -> list[NgramModel]:
        """A model of each."""
        corpora = (replace(Corpus.read(own, memory), name=str(path)) for own, path in self._sentences.items())
        return [train(corpus, order, vocabulary, memory, pieces, quiet=True) for corpus in corpora]


def mix_texts(
    model: ModelFolder,
    settings: ModelSettings,
    dictionary: Dictionary,
    listed: Lexicon,
    paths: Sequence[Path],
    weight: float,
    scratch: Path,
) -> Mixed:
    """Write dict/ and lang/ in `scratch`. The texts share `weight` by their sizes, and a listed word stays whole."""
    texts, memory = Texts(paths, settings.text, scratch), Memory()
    units = load_units(model.path / UNITS)
    units.whole_words |= set(listed)
    units.counts = dict.fromkeys(listed, 1.0) | dict(units.counts)
    pieces = texts.pieces(units)

    tokens = {*dictionary.lexicon, *(token for own in pieces.values() for token in own)}
    lexicon = dictionary.lexicon | {word: [*dictionary.lexicon.get(word, []), *own] for word, own in listed.items()}
    lost = write_dictionary(tokens, dictionary.phones, lexicon, scratch / DICTIONARY, by_rule=settings.by_rule)
    if lost:
        shown = " ".join(lost[:WORDS_SHOWN]) + (" ..." if len(lost) > WORDS_SHOWN else "")
        note(f"{len(lost):,} words of the text have no pronunciation, unless --words gives one: {shown}")

    note("mixing the language models")
    full, vocabulary = read_full_model(model.path / LANG), model_vocabulary(tokens.difference(lost, [NOISE]))
    parts, summaries, total = texts.train(full.order, vocabulary, pieces, memory), texts.summaries, texts.words
    full = mix([full, *parts], [1 - weight, *(weight * summary.words / total for summary in summaries)], memory)
    # New words must not crowd n-grams out of the graph.
    size = settings.graph_ngrams and settings.graph_ngrams + len(tokens.difference(lost, dictionary.lexicon))
    small = prune(full, memory, threshold=settings.prune_threshold, size=size)

    write_lang(scratch / DICTIONARY, scratch / LANG, settings.graph)
    write_full_model(full, scratch / LANG)
    write_grammar(small, scratch / LANG)
    forms = merge_forms(summary.written_forms for summary in summaries)
    return Mixed(total, forms, {"graph_ngrams": size, "rescore": small is not full})
