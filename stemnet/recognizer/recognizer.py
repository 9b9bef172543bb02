"""A loaded model that turns recordings of any length into timed words."""

import heapq
import os
from collections.abc import Generator, Iterable, Iterator
from itertools import chain
from typing import Self

from stemnet.acoustic.model import load_model
from stemnet.audio.arrays import MOST_CHANNELS
from stemnet.audio.chunking import Chunk
from stemnet.audio.recording import Audio
from stemnet.audio.speech import chunk_audio, noting_narrow_band
from stemnet.decode.paths import Weights
from stemnet.recognizer.engine import Engine
from stemnet.recognizer.folder import GRAPH, LANG, WRITTEN_FORMS, ModelFolder
from stemnet.recognizer.graph_engine import GraphEngine, WeightedEngine
from stemnet.recognizer.settings import WhisperSettings
from stemnet.text.written import read_forms
from stemnet.transcript.segment import Segment
from stemnet.transcript.transcript import Transcript
from stemnet.utils.errors import StemnetError
from stemnet.utils.processes import usable_cores


class Recognizer:
    """The model stays loaded until `close`. Threads run only during a call, and share the one graph."""

    def __init__(self, model: ModelFolder, workers: int | None = None) -> None:
        self.model, self._workers = model, workers or usable_cores()
        self._engine: Engine | None = _load_engine(model)

    @classmethod
    def load(cls, path: str | os.PathLike, *, workers: int | None = None, language: str | None = None) -> Self:
        """`path` is a model folder, or a Whisper model's folder or name on the hub.

        `workers` is the number of threads, by default one for each core. `language` is Whisper's, such as `en`.
        """
        return cls(ModelFolder.open(path, language), workers)

    def transcribe(
        self,
        audio: Audio,
        sample_rate: int | None = None,
        *,
        spoken: bool = False,
        one_speaker: bool = False,
        channel: int | None = None,
        track: int | None = None,
    ) -> Transcript:
        """`audio` is a path, a file's bytes, a binary file, or an array whose `sample_rate` is by default the model's.

        `spoken` leaves the words as they were said: no capitals, signs or digits. `channel` and `track`
        count from 0.
        """
        chunks = self.chunks(audio, sample_rate, channel=channel, track=track)
        recordings = self.transcribe_chunks([chunks], spoken=spoken, one_speaker=one_speaker)
        try:
            return Transcript(tuple(chain.from_iterable(recordings)))
        except StemnetError:
            list(recordings)  # the threads end when the results do
            raise

    def chunks(
        self,
        audio: Audio,
        sample_rate: int | None = None,
        *,
        method: str | None = None,
        channel: int | None = None,
        track: int | None = None,
    ) -> Iterator[Chunk]:
        """The chunks of speech, read as they are asked for. `method` overrides the model's `chunking.method`."""
        rate, settings = self.model.settings.sample_rate, self.model.settings.chunking
        settings = settings.model_validate(settings.model_dump() | {"method": method or settings.method})
        chunks = chunk_audio(audio, rate, settings, array_rate=sample_rate, channel=channel, track=track)
        return noting_narrow_band(chunks, audio, rate) if self.model.settings.needs_its_band else chunks

    def transcribe_chunks(
        self, recordings: Iterable[Iterable[Chunk]], *, spoken: bool = False, one_speaker: bool = False
    ) -> Generator[Iterator[Segment], None, None]:
        """For each recording, its segments as they become ready. Work runs ahead, into the next recordings too.

        A recording that fails raises StemnetError from its own iterator, and the others go on.
        """
        engine = self._engine = self._engine or _load_engine(self.model)
        results = engine.transcribe(recordings, threads=self._workers, spoken=spoken, one_speaker=one_speaker)
        yield from map(_in_time_order, results)

    def close(self) -> None:
        """Free the model's memory. A later call loads it again."""
        self._engine = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _load_engine(model: ModelFolder) -> Engine:
    path, settings = model.path, model.settings
    if isinstance(settings, WhisperSettings):
        from stemnet.recognizer.whisper_engine import WhisperEngine  # loads transformers

        return WhisperEngine(model, settings)
    acoustic = load_model(model.acoustic_kind, model.acoustic, settings.features)
    engine = GraphEngine(acoustic, path / GRAPH, path / LANG if settings.rescore else None, settings.decode)
    return WeightedEngine(engine, Weights(settings.lm_weight, settings.penalty), read_forms(path / WRITTEN_FORMS))


def _in_time_order(segments: Iterable[Segment]) -> Iterator[Segment]:
    """Of two channels' chunks, the one that starts first may have the later first word."""
    held: list[tuple[float, int, Segment]] = []
    try:
        for number, segment in enumerate(segments):
            heapq.heappush(held, (segment.start, number, segment))
            # Only one segment of each channel can be early.
            if segment.channel is None or len(held) > MOST_CHANNELS:
                yield heapq.heappop(held)[-1]
    except StemnetError:
        yield from (segment for *_, segment in sorted(held))
        raise
    yield from (segment for *_, segment in sorted(held))
