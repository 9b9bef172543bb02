"""From chunks of samples to timed words, by an acoustic model and a graph. Stage 9 and `Recognizer` both run this."""

from collections import defaultdict, deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from operator import itemgetter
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
from stemnet.jobs.executor import Executor, ThreadExecutor
from stemnet.kaldi.lattice import Lattice
from stemnet.recognizer.voices import Speech, Voices, speech_moments
from stemnet.transcript.segment import Segment
from stemnet.utils.errors import StemnetError

# Voices are told apart within a window of this much speech, and then remembered.
WINDOW_SECONDS, WINDOW_CHUNKS = 240, 150


class Decoded(NamedTuple):
    chunk: Chunk  # without its samples
    adaptation: Any
    lattice: Lattice | None  # None where no path fits


Outcome = Decoded | StemnetError | None


class _Work(NamedTuple):
    """A chunk to decode. Without one, it marks the end of a recording, or its failure."""

    recording: int
    speech: Speech | None = None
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
        for _, own in groupby(self._outcomes(recordings, threads, one_speaker), key=itemgetter(0)):
            unread: list[tuple[int, Outcome]] = []
            yield _results(chain(own, unread))
            # The caller wants the next recording, and may come back to this one.
            unread += own  # noqa: B031

    def segment(self, decoded: Decoded, weights: Weights) -> Segment | None:
        """The best words with their times and confidences, and the next best readings. None if there is no word."""
        if decoded.lattice is None or not (words := self._reader.words(decoded.lattice, weights, decoded.chunk.start)):
            return None
        return Segment(words, decoded.chunk.channel, alternatives=self._reader.alternatives(decoded.lattice, weights))

    def _outcomes(
        self, recordings: Iterable[Iterable[Chunk]], threads: int, one_speaker: bool
    ) -> Iterator[tuple[int, Outcome]]:
        with one_blas_thread(), ThreadExecutor(threads) if threads > 1 else Executor() as executor:
            yield from executor.map(self._decode, _held_back(self._work(recordings, executor, one_speaker)))

    def _work(self, recordings: Iterable[Iterable[Chunk]], executor: Executor, one_speaker: bool) -> Iterator[_Work]:
        adapt = partial(executor.submit, partial(self.model.adapt, first_pass=self._first_pass))
        for number, chunks in enumerate(recordings):
            voices: dict[int | None, Voices] = defaultdict(partial(Voices, adapt, self._first_pass.seconds))
            try:
                for window in _windows(self._listen(chunk, one_speaker) for chunk in chunks):
                    yield from map(partial(_Work, number), window, _adaptations(voices, window))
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

    def _decode(self, work: _Work) -> tuple[int, Outcome]:
        if work.speech is None or work.adaptation is None:
            return work.recording, work.failure
        try:
            adaptation = work.adaptation.result()
            lattice = self._decoder.lattice(self.model.scores(work.speech.features, adaptation))
        except StemnetError as error:
            return work.recording, error
        return work.recording, Decoded(work.speech.chunk, adaptation, lattice)


def _windows(chunks: Iterable[Speech]) -> Iterator[list[Speech]]:
    """What was read before a failure is given out before it."""
    window: list[Speech] = []
    try:
        for speech in chunks:
            window.append(speech)
            if len(window) == WINDOW_CHUNKS or sum(own.seconds for own in window) >= WINDOW_SECONDS:
                yield window
                window = []
    except StemnetError:
        if window:
            yield window
        raise
    if window:
        yield window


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
        held.append((work, work.speech.seconds if work.speech else 0))
        total += held[-1][1]
        while total > WINDOW_SECONDS:
            work, seconds = held.popleft()
            total -= seconds
            yield work
    yield from (work for work, _ in held)


def _results(outcomes: Iterable[tuple[int, Outcome]]) -> Iterator[Decoded]:
    for _, outcome in outcomes:
        if isinstance(outcome, StemnetError):
            raise outcome
        if outcome:
            yield outcome
