"""From chunks of samples to timed words, by an acoustic model and a graph. Stage 9 and `Recognizer` both run this."""

from collections import defaultdict, deque
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from stemnet.acoustic.hmm.transcript_graph import read_silence_phones
from stemnet.acoustic.model import AcousticModel, FirstPass
from stemnet.audio.chunking import Chunk
from stemnet.audio.threads import one_blas_thread
from stemnet.decode.decoder import Decoder
from stemnet.decode.paths import Weights
from stemnet.decode.settings import DecodeSettings
from stemnet.decode.words import WordReader
from stemnet.jobs.executor import Executor
from stemnet.kaldi.lattice import Lattice
from stemnet.recognizer.engine import Outcome, by_recording, open_threads
from stemnet.recognizer.voices import Speech, Voices, speech_moments
from stemnet.transcript.segment import Segment, respelt
from stemnet.utils.batches import gathered
from stemnet.utils.errors import StemnetError
from stemnet.utils.progress import note

# Voices are told apart within a window of this much speech, and then remembered.
WINDOW_SECONDS, WINDOW_CHUNKS = 240, 150


class Decoded(NamedTuple):
    chunk: Chunk  # without its samples
    adaptation: Any
    lattice: Lattice | None  # None where no path fits


class _Work(NamedTuple):
    """Chunks that the model scores together. Without any, it marks the end of a recording, or its failure."""

    recording: int
    speech: Sequence[Speech] = ()
    adaptation: Future | None = None
    failure: StemnetError | None = None


class GraphEngine:
    """`graph` is Kaldi's graph folder. Lattices are rescored with the language models in `lang`, if one is given."""

    def __init__(self, model: AcousticModel, graph: Path, lang: Path | None, settings: DecodeSettings) -> None:
        self.model, self._decoder = model, Decoder(model.transitions, model.scale, graph, lang, settings)
        self._reader = WordReader(model.transitions, model.frame_seconds, graph)
        passes, seconds = settings.adaptation.passes, settings.adaptation.seconds
        self._first_pass = FirstPass(self._decoder.align, read_silence_phones(graph), passes, seconds)

    def decode(
        self, recordings: Iterable[Iterable[Chunk]], *, threads: int, one_speaker: bool
    ) -> Generator[Iterator[Decoded], None, None]:
        """For each recording, every chunk's lattice as it becomes ready. Work runs ahead, into the next recordings too.

        A recording that fails raises StemnetError from its own iterator, and the others go on.
        """
        return by_recording(self._outcomes(recordings, threads, one_speaker or not self.model.adapts))

    def segment(self, decoded: Decoded, weights: Weights) -> Segment | None:
        """The best words with their times and confidences, and the next best readings. None if there is no word."""
        if decoded.lattice is None or not (words := self._reader.words(decoded.lattice, weights, decoded.chunk.start)):
            return None
        return Segment(words, decoded.chunk.channel, alternatives=self._reader.alternatives(decoded.lattice, weights))

    def _outcomes(
        self, recordings: Iterable[Iterable[Chunk]], threads: int, one_speaker: bool
    ) -> Iterator[Outcome[Decoded]]:
        with one_blas_thread(), open_threads(threads) as executor:
            yield from executor.map(self._decode, _held_back(self._work(recordings, executor, one_speaker)))

    def _work(self, recordings: Iterable[Iterable[Chunk]], executor: Executor, one_speaker: bool) -> Iterator[_Work]:
        adapt = partial(executor.submit, partial(self.model.adapt, first_pass=self._first_pass))
        for number, chunks in enumerate(recordings):
            voices: dict[int | None, Voices] = defaultdict(partial(Voices, adapt, self._first_pass.seconds))
            try:
                for window in gathered((self._listen(chunk, one_speaker) for chunk in chunks), self._is_window):
                    adapted = zip(window, _adaptations(voices, window), strict=True)
                    for group in gathered(adapted, self._is_group):
                        yield _Work(number, [speech for speech, _ in group], group[0][1])
                yield _Work(number)
            except StemnetError as error:
                yield _Work(number, failure=error)

    def _listen(self, chunk: Chunk, one_speaker: bool) -> Speech:
        samples, settings = chunk.samples, self.model.settings
        return Speech(
            chunk=replace(chunk, samples=samples[:0].copy()),
            seconds=len(samples) / settings.sample_rate,
            features=self.model.features(samples),
            moments=None if one_speaker else speech_moments(samples, settings),
        )

    def _is_window(self, window: list[Speech], _: Speech) -> bool:
        return len(window) == WINDOW_CHUNKS or _seconds(window) >= WINDOW_SECONDS

    def _is_group(self, group: list[tuple[Speech, Future]], following: tuple[Speech, Future]) -> bool:
        speech, adaptation = following
        seconds = [own.seconds for own, _ in group]
        return adaptation is not group[0][1] or not self.model.scores_with(seconds, speech.seconds)

    def _decode(self, work: _Work) -> Outcome[Decoded]:
        if work.adaptation is None:
            return work.recording, work.failure or []
        try:
            adaptation = work.adaptation.result()
            scores = self.model.scores_of_all([speech.features for speech in work.speech], adaptation)
            lattices = zip(work.speech, map(self._decoder.lattice, scores), strict=True)
            return work.recording, [Decoded(speech.chunk, adaptation, lattice) for speech, lattice in lattices]
        except StemnetError as error:
            return work.recording, error


class WeightedEngine:
    """A `GraphEngine` with the weights and the written forms of a model folder."""

    def __init__(self, engine: GraphEngine, weights: Weights, written_forms: Mapping[str, str]) -> None:
        self._engine, self._weights, self._forms = engine, weights, written_forms

    def transcribe(
        self, recordings: Iterable[Iterable[Chunk]], *, threads: int, spoken: bool, one_speaker: bool
    ) -> Iterator[Iterator[Segment]]:
        for results in self._engine.decode(recordings, threads=threads, one_speaker=one_speaker):
            yield self._segments(results, spoken)

    def _segments(self, results: Iterable[Decoded], spoken: bool) -> Iterator[Segment]:
        for decoded in results:
            if decoded.lattice is None:
                note(f"the search found no path through the speech at {decoded.chunk.start:.1f} s, which is left out")
            elif segment := self._engine.segment(decoded, self._weights):
                yield segment if spoken else respelt(segment, self._written)

    def _written(self, text: str) -> str:
        return " ".join(self._forms.get(word, word) for word in text.split())


def _seconds(chunks: Iterable[Speech]) -> float:
    return sum(speech.seconds for speech in chunks)


def _adaptations(voices: dict[int | None, Voices], window: list[Speech]) -> list[Future]:
    """Each channel has voices of its own."""
    own = {
        channel: iter(voices[channel].assign([speech for speech in window if speech.chunk.channel == channel]))
        for channel in dict.fromkeys(speech.chunk.channel for speech in window)
    }
    return [next(own[speech.chunk.channel]) for speech in window]


def _held_back(works: Iterable[_Work]) -> Iterator[_Work]:
    """Stay a window behind, so that a voice's adaptation is under way long before its chunks need it."""
    held: deque[tuple[_Work, float]] = deque()
    total = 0.0
    for work in works:
        held.append((work, _seconds(work.speech)))
        total += held[-1][1]
        while total > WINDOW_SECONDS:
            work, seconds = held.popleft()
            total -= seconds
            yield work
    yield from (work for work, _ in held)
