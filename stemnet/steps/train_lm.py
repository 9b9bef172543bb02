"""Stage 4: a unit's language model, whole and pruned for the graph."""

from pathlib import Path

from stemnet.lm import USUAL_ORDER
from stemnet.lm.build import build_language_model, take_language_model
from stemnet.recipe.command_line import run_alone
from stemnet.recipe.task import Run, Step
from stemnet.recipe.text_source import SENTENCES
from stemnet.steps.prepare_text import spoken_words
from stemnet.steps.prepare_units import PIECES, TOKENS
from stemnet.utils.atomic import write_json, write_lines

FULL, SMALL = "full.arpa", "graph.arpa"


def train_lm(units: Path, dev: Path, out: Path, *, text: list[Path], run: Run) -> None:
    """Mix a model of each text source, the transcripts first, with weights tuned on DEV; or take lm.arpa."""
    settings, dev_text = run.settings.lm, run.scratch / "dev.txt"
    write_lines(dev_text, (" ".join(words) for words in spoken_words(dev).values() if words))
    with (units / PIECES).open(encoding="utf-8") as lines:
        pieces = {word: tokens for word, *tokens in map(str.split, lines)}
    if settings.arpa:
        summary = take_language_model(
            settings.arpa, dev_text, out / FULL, out / SMALL, pieces=pieces, settings=settings
        )
    else:
        summary = build_language_model(
            [source / SENTENCES for source in text],
            dev_text,
            out / FULL,
            out / SMALL,
            order=settings.order or USUAL_ORDER,
            vocabulary=(units / TOKENS).read_text(encoding="utf-8").split(),
            pieces=pieces,
            settings=settings,
        )
    write_json(out / "summary.json", summary)


LM = Step(train_lm, settings=["lm", "-lm.memory_gb", "-lm.texts", "-lm.min_word_count"], one_process=True)

if __name__ == "__main__":
    run_alone(LM)
