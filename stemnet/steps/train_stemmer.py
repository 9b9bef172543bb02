"""Stage 2: a stemmer of the user's own, when `stemmer.model` names an architecture."""

from pathlib import Path

from stemnet.recipe.command_line import run_alone
from stemnet.recipe.task import Run, Step
from stemnet.recipe.text_source import SENTENCES
from stemnet.stemmer.settings import ARCHITECTURES
from stemnet.utils.errors import StemnetError


def train_stemmer(out: Path, *, text: list[Path], run: Run) -> None:
    """Train on stemmer.pairs, with the unlabelled words of the text sources as evidence."""
    from stemnet.stemmer import training  # loads torch, which most runs never need

    settings = run.settings.stemmer
    if settings.model not in ARCHITECTURES or not settings.pairs:
        raise StemnetError(f"to train a stemmer, set stemmer.pairs and stemmer.model ({', '.join(ARCHITECTURES)})")
    texts = [source / SENTENCES for source in text]
    training.train_stemmer(settings.pairs, settings.model, settings, texts=texts).save(out)


STEMMER = Step(train_stemmer, settings=["stemmer", "-stemmer.device"], one_process=True)

if __name__ == "__main__":
    run_alone(STEMMER)
