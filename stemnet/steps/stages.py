"""The recipe: the stages in order, and the folders that each of their tasks reads and writes."""

import re
from collections.abc import Iterator
from itertools import chain, count
from pathlib import Path
from typing import Any

from stemnet.kaldi.datadir import AUDIO_FILES, WRITTEN_TEXT, Utterance, load_data_dir
from stemnet.local.corpora import corpus_inputs
from stemnet.local.paths import audio_files
from stemnet.recipe.fingerprint import DATA_TEXTS
from stemnet.recipe.runner import Stage
from stemnet.recipe.settings import Settings
from stemnet.recipe.systems import ENCODED, LOCAL, NEURAL, System, all_systems, main_systems, percent
from stemnet.recipe.task import Task
from stemnet.stemmer.settings import ARCHITECTURES
from stemnet.steps.compute_features import CHUNKS, FEATURES, needs_chunking
from stemnet.steps.decode import LATTICES, SCORE
from stemnet.steps.export_model import EXPORT, export_inputs
from stemnet.steps.make_graph import GRAMMAR, GRAPH
from stemnet.steps.prepare_data import DATA
from stemnet.steps.prepare_text import GENERAL_TEXT, HELD_OUT_WORDS, LEXICON, SAMPLE, TRANSCRIPT_TEXT, TRANSCRIPTS
from stemnet.steps.prepare_units import LANG, TOKENS, TRAINING_LANG, UNITS
from stemnet.steps.train_gmm import GMM
from stemnet.steps.train_lm import LM
from stemnet.steps.train_neural import NETWORK
from stemnet.steps.train_on_encoder import ENCODINGS, ON_ENCODER
from stemnet.steps.train_stemmer import STEMMER
from stemnet.steps.write_report import EXPERIMENTS, REPORT, report_inputs
from stemnet.steps.write_results import RESULTS, result_inputs
from stemnet.units import registry
from stemnet.utils.cache import cached_by_file
from stemnet.utils.errors import StemnetError

TRAIN, DEV, TEST = (Path("data", name) for name in ("train", "dev", "test"))
HELD_OUT = [DEV / "text", TEST / "text"]
TEXTS, USER_LEXICON, CEPSTRA = LOCAL / "text", LOCAL / "lexicon" / "lexiconp.txt", Path("mfcc")
_load_once = cached_by_file(lambda table: load_data_dir(table.parent))


def data(settings: Settings) -> Iterator[Task]:
    inputs = corpus_inputs(settings.corpus)
    yield DATA.task("data", settings, Path("data"), reads=inputs)


def text(settings: Settings) -> Iterator[Task]:
    for folder in TRAIN, DEV, TEST:
        yield TRANSCRIPTS.task(f"transcripts {folder.name}", settings, folder / WRITTEN_TEXT, folder / "text")
    reads = [TRAIN / WRITTEN_TEXT, *HELD_OUT]
    yield TRANSCRIPT_TEXT.task(
        "text transcripts", settings, TRAIN, TEXTS / "transcripts", held_out=HELD_OUT, reads=reads
    )
    for name, source in _general_texts(settings).items():
        yield GENERAL_TEXT.task(
            f"text {name}", settings, source, TEXTS / name, held_out=[DEV / WRITTEN_TEXT, TEST / WRITTEN_TEXT]
        )
    for system in all_systems(settings):
        if system.text_share < 1 and not _general_texts(settings) and TRAIN.exists():
            raise StemnetError(
                "experiments.text_shares takes parts of the general text, and there is none: set lm.texts"
            )
        for name in _general_texts(settings) if system.text_share < 1 else ():
            part = _part(name, system.text_share)
            yield SAMPLE.task(f"text {part.name}", settings, TEXTS / name, part, share=system.text_share)
        if system.closed:
            yield HELD_OUT_WORDS.task("text held_out_words", settings, TEXTS / "held_out_words", held_out=HELD_OUT)
    if settings.lexicon:
        yield LEXICON.task("lexicon", settings, settings.lexicon, USER_LEXICON.parent)


def stemmer(settings: Settings) -> Iterator[Task]:
    for system in all_systems(settings):
        if (folder := _stemmer(system)) and system.settings.stemmer.model in ARCHITECTURES:
            sources = _sources(settings)
            reads = [*sources, *settings.stemmer.pairs, *settings.stemmer.related]
            yield STEMMER.task(folder.name, system.settings, folder, text=sources, reads=reads)


def units(settings: Settings) -> Iterator[Task]:
    lexicon, systems = USER_LEXICON if settings.lexicon else None, all_systems(settings)
    dictionary = LOCAL / "dict"
    yield TRAINING_LANG.task(
        "lang",
        settings,
        TRAIN / "text",
        dictionary,
        Path("data/lang"),
        lexicon=lexicon,
        reads=[TRAIN / "text", lexicon],
        also_writes=[dictionary],
    )
    for system in systems:
        own, sources = system.settings, _sources(settings, system.units_share, closed=system.closed)
        options: dict[str, Any] = {
            "unit": system.unit,
            "text": sources,
            "stemmer": _stemmer(system),
            "lexicon": lexicon,
        }
        reads = [DEV / "text", *sources, _stemmer(system), lexicon, own.lm.arpa, own.unit_table]
        yield UNITS.task(f"units {system.units_name}", own, DEV / "text", system.units, reads=reads, **options)
    for system in systems:
        tokens, dictionary = system.units / TOKENS, LOCAL / f"dict_{system.graph_name}"
        yield LANG.task(
            f"lang {system.graph_name}",
            settings,
            tokens,
            dictionary,
            system.lang,
            lexicon=lexicon,
            reads=[tokens, lexicon],
            also_writes=[dictionary],
        )


def language_models(settings: Settings) -> Iterator[Task]:
    for system in all_systems(settings):
        own, sources = system.settings, _sources(settings, system.text_share, closed=system.closed)
        reads = [system.units, DEV / "text", *([own.lm.arpa] if own.lm.arpa else sources)]
        yield LM.task(f"lm {system.graph_name}", own, system.units, DEV / "text", system.lm, text=sources, reads=reads)


def features(settings: Settings) -> Iterator[Task]:
    sets = {TRAIN: (TRAIN, settings)}
    sets |= {_heard(folder, s.settings): (folder, s.settings) for s in all_systems(settings) for folder in (DEV, TEST)}
    for heard, (folder, own) in sets.items():
        audio = audio_files(_utterances(folder))
        if heard != folder:
            yield CHUNKS.task(f"chunks {heard.name}", own, folder, heard, reads=_audio_tables(folder), recordings=audio)
        tables = [heard / name for name in ("feats.scp", "cmvn.scp", "utt2num_frames")]
        yield FEATURES.task(
            f"features {heard.name}",
            settings,
            heard,
            CEPSTRA / heard.name,
            reads=_audio_tables(heard),
            recordings=audio,
            also_writes=tables,
        )


def gmm(settings: Settings) -> Iterator[Task]:
    previous, inputs = None, (CEPSTRA / "train", Path("data/lang"))
    for step in settings.gmm.steps:
        out, reads = Path("exp", step.name), [TRAIN / "text", *inputs, previous]
        yield GMM.task(
            f"gmm {step.name}", settings, TRAIN, *inputs, out, step=step.name, previous=previous, reads=reads
        )
        previous = out


def neural(settings: Settings) -> Iterator[Task]:
    cepstra, aligned = CEPSTRA / "train", (main_systems(settings)[0].gmm, Path("data/lang"))
    if settings.neural.enabled and (encoder := settings.neural.encoder):
        audio, tables = audio_files(_utterances(TRAIN)), _audio_tables(TRAIN)
        reads = [cepstra, *tables, Path(encoder) if Path(encoder).is_absolute() else None]
        yield ENCODINGS.task("encoder", settings, TRAIN, cepstra, ENCODED, reads=reads, recordings=audio)
        reads = [cepstra, ENCODED, *aligned]
        yield ON_ENCODER.task("neural", settings, TRAIN, cepstra, ENCODED, *aligned, NEURAL, reads=reads)
    elif settings.neural.enabled:
        yield NETWORK.task("neural", settings, cepstra, *aligned, NEURAL)


def graphs(settings: Settings) -> Iterator[Task]:
    systems = all_systems(settings)
    for system in systems:
        reads = [system.lm, system.lang / "words.txt"]
        yield GRAMMAR.task(f"grammar {system.graph_name}", settings, system.lm, system.lang, reads=reads)
    for system in systems:
        yield GRAPH.task(
            f"graph {system.model.name} {system.graph_name}", settings, system.lang, system.model, system.graph
        )


def decoding(settings: Settings) -> Iterator[Task]:
    for system in all_systems(settings):
        sets = {folder: _heard(folder, system.settings) for folder in (DEV, TEST)}
        for folder, chunks in sets.items():
            inputs = system.model, system.graph, system.lang
            yield LATTICES.task(
                f"decode {system.decode_name} {folder.name}",
                system.settings,
                *inputs,
                chunks,
                system.decoded(folder.name),
                kind=system.kind,
                reads=[*inputs, *_audio_tables(chunks)],
                recordings=audio_files(_utterances(folder)),
            )
        decoded = [system.decoded(folder.name) for folder in sets]
        reads = [*decoded, system.graph / "words.txt", *HELD_OUT, *(folder / "original_ids" for folder in sets)]
        yield SCORE.task(
            f"score {system.name}",
            system.settings,
            system.graph,
            system.scored,
            data=list(sets),
            heard=list(sets.values()),
            decoded=decoded,
            reads=reads,
        )


def export(settings: Settings) -> Iterator[Task]:
    reads = result_inputs(settings)
    yield RESULTS.task("results", settings, Path("results.json"), reads=reads, also_writes=[Path("experiments")])
    text = _sources(settings)
    yield EXPORT.task("model", settings, Path("model"), text=text, reads=export_inputs(settings, text))
    reads = report_inputs(settings, text)
    yield REPORT.task("report", settings, Path("report.html"), text=text, reads=reads, also_writes=[EXPERIMENTS])


STAGES = [
    Stage(0, "data", data),
    Stage(1, "text", text),
    Stage(2, "stemmer", stemmer),
    Stage(3, "units", units),
    Stage(4, "lm", language_models),
    Stage(5, "features", features),
    Stage(6, "gmm", gmm),
    Stage(7, "neural", neural),
    Stage(8, "graphs", graphs),
    Stage(9, "decode", decoding),
    Stage(10, "export", export, publishes=True),
]


def _general_texts(settings: Settings) -> dict[str, Path]:
    """By the name of each one's folder: the corpus's own texts, and then `lm.texts`."""
    names = {"transcripts": Path(), "held_out_words": Path()}
    for source in dict.fromkeys([*sorted(DATA_TEXTS.glob("[!.]*")), *settings.lm.texts]):
        name = re.sub(r"[^A-Za-z0-9-]+", "_", source.name.partition(".")[0]) or "text"
        numbered = (f"{name}_{number}" for number in count(2))
        names[next(free for free in chain([name], numbered) if free not in names)] = source
    return dict(list(names.items())[2:])


def _part(name: str, share: float) -> Path:
    return TEXTS / (name if share == 1 else f"{name}.{percent(share)}")


def _sources(settings: Settings, share: float = 1.0, *, closed: bool = False) -> list[Path]:
    general = [_part(name, share) for name in _general_texts(settings)]
    return [TEXTS / "transcripts", *general, *[TEXTS / "held_out_words"] * closed]


def _stemmer(system: System) -> Path | None:
    model = system.settings.stemmer.model
    if not registry.UNITS[system.unit].needs_stemmer or model == "shipped":
        return None
    return Path(f"exp/stemmer_{model}") if model in ARCHITECTURES else Path(model)


def _utterances(folder: Path) -> list[Utterance]:
    return _load_once(folder / "utt2dur") if (folder / WRITTEN_TEXT).exists() else []


def _heard(folder: Path, settings: Settings) -> Path:
    """The data folder that is decoded in place of `folder`."""
    long = any(needs_chunking(utterance, settings) for utterance in _utterances(folder))
    return folder.with_name(f"{folder.name}_{settings.chunking.method}") if long else folder


def _audio_tables(folder: Path) -> list[Path]:
    return [folder / name for name in AUDIO_FILES]
