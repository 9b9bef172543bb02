"""Stage 0: the corpus, as checked Kaldi data folders."""

from pathlib import Path

from stemnet.local.corpora import import_corpus
from stemnet.recipe.command_line import run_alone
from stemnet.recipe.task import Run, Step


def prepare_data(out: Path, *, run: Run) -> None:
    """Write OUT/train, OUT/dev and OUT/test."""
    import_corpus(run.settings.corpus, out, run.executor)


DATA = Step(prepare_data, settings=["corpus"])

if __name__ == "__main__":
    run_alone(DATA)
