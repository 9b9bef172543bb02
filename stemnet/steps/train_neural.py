"""Stage 7: a neural acoustic model, taught by the GMM."""

from pathlib import Path

from stemnet.acoustic import model
from stemnet.acoustic.shards import read_hours, read_shards
from stemnet.acoustic.transcript_graph import read_silence_phones
from stemnet.recipe.command_line import run_alone
from stemnet.recipe.task import Run, Step
from stemnet.utils.atomic import write_bytes, write_json


def train_neural(cepstra: Path, gmm: Path, lang: Path, out: Path, *, run: Run) -> None:
    """Train on the alignments and transforms in GMM. OUT gets a copy of that model too, to adapt to speakers."""
    # These load torch, which most runs never need.
    from stemnet.acoustic.neural.examples import write_examples
    from stemnet.acoustic.neural.training import train_network

    examples = write_examples(read_shards(cepstra), gmm, read_silence_phones(lang), run.scratch)
    pdfs = model.read_model(gmm / "final.mdl").mixtures.pdf_count
    network, epochs = train_network(
        examples, pdfs, read_hours(cepstra), run.settings.neural, run.scratch / "checkpoint"
    )
    for path in model.model_files(out):
        path.unlink()
    for path in model.model_files(gmm):
        write_bytes(out / path.name, path.read_bytes())
    write_json(out / "training.json", {"pdfs": pdfs, "iterations": epochs})
    network.save(out / model.NETWORK)


NETWORK = Step(train_neural, settings=["neural", "-neural.device", "-neural.threads"], one_process=True)

if __name__ == "__main__":
    run_alone(NETWORK)
