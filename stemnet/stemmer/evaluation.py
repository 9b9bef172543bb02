"""Scores stemmers: on pairs, by cross-validation, and over a grid of sizes."""

import random
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from stemnet.stemmer.network import NO_PAIRS, Labels
from stemnet.stemmer.pairs import Pair, labels_of
from stemnet.stemmer.settings import StemmerSettings
from stemnet.stemmer.stemmer import Analysis, Epoch, Stemmer
from stemnet.stemmer.training import fit
from stemnet.utils.atomic import atomic_path, write_lines
from stemnet.utils.errors import StemnetError
from stemnet.utils.progress import note

FOLDS = 10


class Outcome(NamedTuple):
    word: str
    stem: str
    analysis: Analysis


class Fold(NamedTuple):
    name: str
    outcomes: list[Outcome]
    history: list[Epoch]
    cpu_seconds: float


def evaluate(stemmer: Stemmer, labels: Labels) -> list[Outcome]:
    """One outcome for each distinct pair, so a word with two stems is wrong at least once."""
    analyses = zip(labels, stemmer.analyse(labels), strict=True)
    return [Outcome(word, stem, analysis) for word, analysis in analyses for stem in labels[word]]


def accuracies(outcomes: Sequence[Outcome]) -> tuple[float, float]:
    """The percentages of stems that come first, and among the first three."""
    first = sum(stem == analysis.stem for _, stem, analysis in outcomes)
    later = sum(stem == other.stem for _, stem, analysis in outcomes for other in analysis.alternatives)
    return 100 * first / len(outcomes), 100 * (first + later) / len(outcomes)


def score_row(outcomes: Sequence[Outcome]) -> str:
    return "{}\t{:.2f}\t{:.2f}".format(len(outcomes), *accuracies(outcomes))


def search(
    labels: Labels,
    architecture: str,
    grid: Sequence[StemmerSettings],
    text: Mapping[str, int],
    related: Labels = NO_PAIRS,
) -> Stemmer:
    """Train with each of the settings, and keep the stemmer that does best on the validation words."""

    def trials() -> Iterator[Stemmer]:
        for settings in grid:
            stemmer = fit(labels, architecture, settings, text, related)
            sizes = stemmer.description.sizes
            note(f"layers {sizes.layers}, embedding {sizes.embedding}, state {sizes.state}: {_best_epoch(stemmer)}")
            yield stemmer

    return max(trials(), key=lambda stemmer: _best_epoch(stemmer).merit())


def size_grid(
    settings: StemmerSettings, architecture: str, choices: Mapping[str, Sequence[int] | None]
) -> list[StemmerSettings]:
    """Every combination of the sizes given. A size with no choices keeps its setting."""
    given = {name: values for name, values in choices.items() if values}
    sizes = getattr(settings, architecture)
    combinations = (dict(zip(given, values, strict=True)) for values in product(*given.values()))
    return [settings.model_copy(update={architecture: sizes.model_copy(update=chosen)}) for chosen in combinations]


def assign_folds(pairs: Sequence[Pair], folds: int | None, seed: int) -> dict[str, str]:
    """Each word's fold: as the pairs name it, unless they name none or `folds` asks for a new deal."""
    if folds is None and len({pair.fold for pair in pairs}) < 2:
        folds = FOLDS
    if folds is not None:
        words = sorted({pair.word for pair in pairs})
        if len(words) < folds:
            raise StemnetError(f"{len(words)} words cannot fill {folds} folds: lower --folds")
        return {word: str(place % folds) for place, word in enumerate(random.Random(seed).sample(words, len(words)))}
    fold_of: dict[str, str] = {}
    for word, _, fold in pairs:
        if not fold or fold_of.setdefault(word, fold) != fold:
            raise StemnetError(f"{word} must be in exactly one fold: mend the `fold` column, or deal anew with --folds")
    return fold_of


def cross_validate(
    pairs: Sequence[Pair],
    fold_of: Mapping[str, str],
    architecture: str,
    grid: Sequence[StemmerSettings],
    text: Mapping[str, int],
    related: Labels = NO_PAIRS,
) -> Iterator[Fold]:
    """Stem each fold's words with a stemmer that was trained, and chosen, on the other folds alone."""
    related = {word: stems for word, stems in related.items() if word not in fold_of}
    for name in sorted(set(fold_of.values()), key=lambda name: (len(name), name)):
        start = time.process_time()
        labels = labels_of(pair for pair in pairs if fold_of[pair.word] != name)
        stemmer = search(labels, architecture, grid, text, related)
        outcomes = evaluate(stemmer, labels_of(pair for pair in pairs if fold_of[pair.word] == name))
        yield Fold(name, outcomes, stemmer.description.history, time.process_time() - start)


def write_errors(path: Path, outcomes: Iterable[Outcome]) -> None:
    """The most confident errors come first: they are the likeliest to be slips in the pairs."""
    errors = sorted((o for o in outcomes if o.stem != o.analysis.stem), key=lambda o: -o.analysis.confidence)
    rows = (f"{word}\t{stem}\t{analysis.stem}\t{analysis.confidence:.3f}" for word, stem, analysis in errors)
    write_lines(path, ["word\tstem\tpredicted\tconfidence", *rows])


def plot_losses(path: Path, histories: Sequence[Sequence[Epoch]]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    for history in histories:
        epochs = range(1, len(history) + 1)
        axes.plot(epochs, [epoch.training_loss for epoch in history], "C0.-")
        axes.plot(epochs, [epoch.validation_loss for epoch in history], "C1.-")
    axes.legend(["training", "validation"])
    axes.set(xlabel="epoch", ylabel="loss per word")
    axes.locator_params(axis="x", integer=True)
    with atomic_path(path) as partial:
        figure.savefig(partial)


def _best_epoch(stemmer: Stemmer) -> Epoch:
    return max(stemmer.description.history, key=Epoch.merit)
