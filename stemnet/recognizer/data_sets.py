"""Runs the engine over a data set, into the files of a Kaldi decode folder. Each speaker is one recording."""

import gzip
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from pathlib import Path

from stemnet.acoustic.model import load_model, model_files
from stemnet.acoustic.shards import deal, split_speaker
from stemnet.audio.chunking import Chunk
from stemnet.audio.read import read_utterances
from stemnet.audio.settings import FeatureSettings
from stemnet.decode.settings import DecodeSettings
from stemnet.kaldi.datadir import Utterance
from stemnet.kaldi.lattice import lattice_entry
from stemnet.recognizer.graph_engine import GraphEngine
from stemnet.utils.atomic import write_bytes
from stemnet.utils.cache import identity

# A speaker with more speech is decoded in parts, which bounds a worker's memory and gives every worker a share.
PART_SECONDS = 900

Speakers = list[list[Utterance]]


@dataclass(frozen=True)
class EnginePlan:
    """What a worker needs to load an engine. Lattices are rescored if `lang` holds a G.carpa."""

    kind: str
    model: Path
    graph: Path
    lang: Path
    features: FeatureSettings
    decode: DecodeSettings

    def engine(self) -> GraphEngine:
        """The worker keeps it until a shard asks for another, or a file changes."""
        files = *model_files(self.kind, self.model), self.graph / "HCLG.fst", *self.lang.glob("G.*")
        return _load(self, *map(identity, files))


def deal_speakers(utterances: Sequence[Utterance], shards: int) -> list[Speakers]:
    """Where a speaker is cut depends on their speech alone, so the words do not depend on the number of shards."""
    speakers: dict[str, list[Utterance]] = {}
    for utterance in utterances:
        speakers.setdefault(utterance.speaker, []).append(utterance)
    parts = {
        part[0].id: (seconds, part) for own in speakers.values() for seconds, part in split_speaker(own, PART_SECONDS)
    }
    # Each part is dealt as a speaker of one utterance, which cannot be cut again.
    wholes = [replace(part[0], speaker=key, duration=seconds) for key, (seconds, part) in parts.items()]
    return [[parts[whole.id][1] for whole in shard] for shard in deal(wholes, shards)]


def decode_shard(plan: EnginePlan, out: Path, shard: tuple[int, Speakers]) -> tuple[list[str], float]:
    """Write `lat.N.gz` and `trans.N`. Returns the utterances that got no lattice, and the seconds spent."""
    start, engine, (number, speakers) = time.monotonic(), plan.engine(), shard
    audio = read_utterances([utterance for own in speakers for utterance in own], plan.features.sample_rate)
    chunks = (Chunk(0, len(samples) / plan.features.sample_rate, samples) for samples in audio)
    recordings = engine.decode((islice(chunks, len(own)) for own in speakers), threads=1, one_speaker=True)
    entries, adaptations, failed = [], {}, []
    for own, results in zip(speakers, recordings, strict=True):
        for utterance, decoded in zip(own, results, strict=True):
            adaptations[utterance.speaker] = decoded.adaptation
            if decoded.lattice is None:
                failed.append(utterance.id)
            else:
                entries.append(lattice_entry(utterance.id, decoded.lattice))
    engine.model.write_adaptations(out / f"trans.{number}", adaptations)
    write_bytes(out / f"lat.{number}.gz", gzip.compress(b"".join(entries), compresslevel=1, mtime=0))
    return failed, time.monotonic() - start


@lru_cache(maxsize=1)
def _load(plan: EnginePlan, *_: object) -> GraphEngine:
    lang = plan.lang if (plan.lang / "G.carpa").exists() else None
    return GraphEngine(load_model(plan.kind, plan.model, plan.features), plan.graph, lang, plan.decode)
