"""Stage 7 with `neural.encoder`: a pretrained encoder's frames of the speech, and a network on them."""

import shutil
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from stemnet.acoustic.hmm.transcript_graph import read_lexicon
from stemnet.acoustic.neural import NETWORK
from stemnet.acoustic.neural.encoded_examples import EncodedExamples
from stemnet.acoustic.neural.encodings import EncodedFrames, Encoding, encode_shard, frozen_encoder
from stemnet.acoustic.neural.examples import FrameWriter
from stemnet.acoustic.neural.hmms import HmmTrainer
from stemnet.acoustic.neural.supervision import AlignedShard, GmmAlignments
from stemnet.acoustic.shards import Shard, read_hours, read_shards
from stemnet.kaldi.datadir import Utterance, load_data_dir
from stemnet.pretrained.families import choose_layers, find_encoder
from stemnet.pretrained.hub import ENCODER_FILES, WEIGHTS
from stemnet.recipe.command_line import run_alone
from stemnet.recipe.task import Run, Step, encoder_executor
from stemnet.steps.train_neural import aligned_frames
from stemnet.utils.atomic import atomic_path, write_json
from stemnet.utils.errors import StemnetError
from stemnet.utils.progress import note


def encode_speech(data: Path, cepstra: Path, out: Path, *, run: Run) -> None:
    """Write to OUT the layers of neural.encoder that are used, and their frames of DATA, in the shards of CEPSTRA."""
    settings, ready = run.settings.neural, run.scratch / "ready"
    if not settings.encoder:
        raise StemnetError("name the encoder: neural.encoder=NAME_OR_FOLDER")
    source = find_encoder(settings.encoder)
    from stemnet.pretrained.encoder import Encoder  # loads transformers, which most runs never need

    # The workers read this copy, and so need neither the internet nor the user's cache.
    if not (ready / WEIGHTS).exists():
        Encoder(source, *choose_layers(source, settings.encoder_layer, settings.full_rate_layers)).save(ready)
    speeds, members = settings.speeds_for(read_hours(cepstra)), _members(data, cepstra)
    jobs = [(Encoding(ready, shard.number, speed), own) for speed in speeds for shard, own in members.items()]
    if done := sum(encoding.contents.exists() for encoding, _ in jobs):
        note(f"  encoder: resuming after {done} of {len(jobs)} shards")
    encode = partial(encode_shard, ready, settings.device, run.settings.features.sample_rate)
    encoder_executor(run, settings.device).run(encode, jobs, "encoding")
    frozen_encoder.cache_clear()
    out.mkdir(parents=True, exist_ok=True)
    # First go the files that say that something is ready, in case this is interrupted.
    for path in sorted(ready.glob("[!.]*"), key=lambda path: path.suffix not in (".safetensors", ".npz")):
        shutil.move(path, out / path.name)


def train_on_encoder(data: Path, cepstra: Path, encoded: Path, gmm: Path, lang: Path, out: Path, *, run: Run) -> None:
    """Train a network on the frames in ENCODED and the alignments in GMM. Then, if so set, the encoder with it."""
    from stemnet.acoustic.neural.training import train_network
    from stemnet.learning import choose_device

    hours, alignments, settings = read_hours(cepstra), GmmAlignments(gmm), run.settings.neural
    speeds = settings.speeds_for(hours)
    encodings = {shard: [Encoding(encoded, shard.number, speed) for speed in speeds] for shard in read_shards(cepstra)}
    stored = EncodedFrames([encoding for own in encodings.values() for encoding in own])

    def rows(speech: AlignedShard) -> np.ndarray:
        return np.column_stack([stored.firsts[own] + own.rows(speech.shard) for own in encodings[speech.shard]])

    with threadpool_limits(1, "blas"):
        hmms = HmmTrainer(alignments, lang, run.scratch, out, on_encoder=True)
        speech = aligned_frames(cepstra, alignments, lang, out, hmms, rows, run)
        examples = EncodedExamples(speech, settings, stored)
        network, epochs = train_network(examples, settings.sizes_for(hours), run.scratch / "checkpoint")

    is_tuned = choose_device(settings.device).type == "cuda" if settings.fine_tune is None else settings.fine_tune
    if is_tuned:
        from stemnet.acoustic.neural.fine_tuning import fine_tune, shard_samples
        from stemnet.pretrained.encoder import Encoder

        note("  neural: fine-tuning the encoder")
        encoder, writer = Encoder(encoded), FrameWriter(read_lexicon(lang).pause, run.scratch / "samples")
        for shard, utterances in _members(data, cepstra).items():
            writer.add(alignments.read(shard), shard_samples(shard, utterances, run.settings.features.sample_rate))
        samples, count = writer.finish(speech.pair_pdfs), settings.encoder_epochs_for(hours)
        epochs += fine_tune(encoder, network, samples, settings, count, run.scratch / "tuned")
        encoder.save(out)
    else:
        for name in ENCODER_FILES:
            with atomic_path(out / name) as path:
                shutil.copyfile(encoded / name, path)
    write_json(out / "training.json", {"pdfs": network.shape.pdfs, "fine_tuned": is_tuned, "iterations": epochs})
    network.save(out / NETWORK)


def _members(data: Path, cepstra: Path) -> dict[Shard, list[Utterance]]:
    utterances = {utterance.id: utterance for utterance in load_data_dir(data)}
    return {shard: [utterances[key] for key in shard.utterance_rows] for shard in read_shards(cepstra)}


ENCODINGS = Step(
    encode_speech,
    settings=[
        "neural.encoder",
        "neural.encoder_layer",
        "neural.full_rate_layers",
        "neural.speeds",
        "features.sample_rate",
    ],
    starts_clean=True,
)
# Here the device counts, since it decides whether to fine-tune.
ON_ENCODER = Step(train_on_encoder, settings=["neural", "-neural.threads"], one_process=True)

if __name__ == "__main__":
    run_alone(ENCODINGS, ON_ENCODER)
