"""Stage 7: a neural acoustic model, trained on the GMM's alignments."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from stemnet.acoustic.hmm.transcript_graph import read_lexicon
from stemnet.acoustic.model import model_files
from stemnet.acoustic.neural import NETWORK as NETWORK_FILE
from stemnet.acoustic.neural.cepstral_examples import CepstralExamples
from stemnet.acoustic.neural.examples import AlignedFrames, FrameWriter
from stemnet.acoustic.neural.hmms import HmmTrainer
from stemnet.acoustic.neural.supervision import AlignedShard, GmmAlignments
from stemnet.acoustic.shards import read_hours, read_shards
from stemnet.recipe.command_line import run_alone
from stemnet.recipe.task import Run, Step
from stemnet.utils.atomic import write_bytes, write_json

SPEAKERS_PER_SHARD = 50


def train_neural(cepstra: Path, gmm: Path, lang: Path, out: Path, *, run: Run) -> None:
    """Grow a tree for the network's frame rate, and train on the alignments and speaker transforms in GMM."""
    from stemnet.acoustic.neural.training import train_network  # loads torch, which most runs never need

    hours, alignments, settings = read_hours(cepstra), GmmAlignments(gmm), run.settings.neural
    transforms: list[np.ndarray] = []

    def adapted_features(speech: AlignedShard) -> np.ndarray:
        transforms.extend(list(speech.transforms.values())[:SPEAKERS_PER_SHARD])
        return speech.adapted.astype(np.float16)

    # With more BLAS threads, the order of sums would depend on the machine's cores.
    with threadpool_limits(1, "blas"):
        hmms = HmmTrainer(alignments, lang, run.scratch, out, on_encoder=False)
        speech = aligned_frames(cepstra, alignments, lang, out, hmms, adapted_features, run)
        examples = CepstralExamples(speech, settings, transforms)
        network, epochs = train_network(examples, settings.sizes_for(hours), run.scratch / "checkpoint")
    alignments.front_end.write(out)
    write_json(out / "training.json", {"pdfs": network.shape.pdfs, "iterations": epochs})
    network.save(out / NETWORK_FILE)


def aligned_frames(
    cepstra: Path,
    alignments: GmmAlignments,
    lang: Path,
    out: Path,
    hmms: HmmTrainer,
    frames_of: Callable[[AlignedShard], np.ndarray],
    run: Run,
) -> AlignedFrames:
    """Clear `out` of an earlier network, and write its new HMMs. Each shard is read once, for them and its frames."""
    for path in {*model_files("neural", out), *model_files("encoder", out)}:
        path.unlink()
    writer = FrameWriter(read_lexicon(lang).pause, run.scratch / "frames")
    for speech in map(alignments.read, read_shards(cepstra)):
        hmms.add(speech)
        writer.add(speech, frames_of(speech))
    write_bytes(out / "phones.txt", (lang / "phones.txt").read_bytes())
    return writer.finish(hmms.finish(run.settings.neural.leaves_for(read_hours(cepstra))))


NETWORK = Step(train_neural, settings=["neural", "-neural.device", "-neural.threads"], one_process=True)

if __name__ == "__main__":
    run_alone(NETWORK)
