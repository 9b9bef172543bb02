"""A graph with the user's words and text. Words are spliced in; text has the graph built again first."""

from collections.abc import Sequence
from pathlib import Path

from stemnet.graph.dictionary import Lexicon, read_dictionary
from stemnet.graph.hclg import write_graph
from stemnet.graph.lang import write_lang
from stemnet.graph.settings import GraphSettings
from stemnet.graph.splice import AddedWord, splice
from stemnet.kaldi.symbol_table import read_ids, write_symbols
from stemnet.recognizer import folder, word_list
from stemnet.recognizer.folder import DICTIONARY, GRAPH, LANG, WRITTEN_FORMS, ModelFolder
from stemnet.recognizer.publish import Additions, copy_files, copy_search_files
from stemnet.recognizer.settings import ModelSettings
from stemnet.recognizer.word_list import Entry, Known
from stemnet.text import written
from stemnet.text.normalize import Normalizer
from stemnet.utils.defaults import Tree
from stemnet.utils.progress import note

# Each case form of a listed name is this much as likely as the name.
CASE_FORM_SHARE = 1 / 3
GRAPH_PARTS = "graph", "language_model", "lexicon", "units", "written_forms"
LISTED = f"{GRAPH}/listed_words.tsv"


def adapt_graph(
    model: ModelFolder, settings: ModelSettings, texts: Sequence[Path], words: Path | None, weight: float, place: Path
) -> Additions:
    """Write the new model's parts to `place`/model."""
    dictionary = read_dictionary(model.path / DICTIONARY)
    known = Known(dictionary, written.read_forms(model.path / WRITTEN_FORMS), settings.by_rule)
    new = word_list.read_word_list(words, Normalizer(settings.text), known) if words else []
    entries = [*(word_list.load_entries(model.path / LISTED) if LISTED in model.manifest.files else []), *new]
    listed = word_list.pronunciations(entries, known, words)

    scratch, staged = place / "scratch", place / "model"
    copy_files([*model.files("acoustic"), *model.files("units")], model.path, staged)
    changes: Tree = {}
    text_words = 0
    guessed_forms = {entry.spoken: entry.written for entry in new if entry.is_case_form}
    if texts:
        # Importing the n-gram toolkit would add half a second to a list of words.
        from stemnet.recognizer.mix_texts import mix_texts

        mixed = mix_texts(model, settings, dictionary, listed, texts, weight, scratch)
        changes, text_words = mixed.settings, mixed.words
        guessed_forms |= mixed.written_forms
        _build_graph(model, settings.graph, scratch, staged)
    elif model.manifest.parts["graph"].kind != folder.HCLG_WITH_JUNCTIONS:
        copy_files([*model.files("lexicon"), *model.files("language_model")], model.path, scratch)
        write_lang(scratch / DICTIONARY, scratch / LANG, settings.graph)
        _build_graph(model, settings.graph, scratch, staged)
    else:
        for part in "lexicon", "language_model", "graph":
            copy_files(model.files(part), model.path, staged)
    if entries:
        _add_words(model, settings.graph, entries, listed, scratch, staged)

    # The list decides how its words are written. The texts and the case forms decide only about new words.
    forms = {spoken: form for spoken, form in guessed_forms.items() if spoken not in dictionary.lexicon}
    forms |= known.written_forms
    forms |= {own.spoken: own.written for own in new if not own.is_case_form and own.written != own.spoken}
    written.write_forms(forms, staged / WRITTEN_FORMS)
    listed_words = len({entry.spoken for entry in new if not entry.is_case_form})
    return Additions({"graph": folder.HCLG_WITH_JUNCTIONS}, changes, text_words, listed_words)


def _build_graph(model: ModelFolder, settings: GraphSettings, scratch: Path, staged: Path) -> None:
    note("building the graph")
    write_graph(scratch / LANG, model.acoustic, scratch / GRAPH, settings)
    copy_search_files(scratch / DICTIONARY, scratch / LANG, scratch / GRAPH, staged)


def _add_words(
    model: ModelFolder, settings: GraphSettings, entries: Sequence[Entry], listed: Lexicon, scratch: Path, staged: Path
) -> None:
    """Splice in all that was ever listed. The language model stays as it is, and new words follow its own."""
    shares = dict.fromkeys(listed, CASE_FORM_SHARE) | {own.spoken: 1.0 for own in entries if not own.is_case_form}
    probability = word_list.listed_probability(sum(shares.values()))
    ids = read_ids(staged / LANG / "words.txt")
    for word in listed:
        ids.setdefault(word, len(ids))
    added = [
        AddedWord(ids[word], phones, probability * shares[word] * chance)
        for word, own in listed.items()
        for phones, chance in own
    ]
    splice(staged / GRAPH, added, model.acoustic, settings, scratch)
    write_symbols(staged / GRAPH / "words.txt", ids)
    word_list.save_entries(entries, staged / LISTED)
