"""From chunks of samples to timed words, by Whisper with the model folder's language model and names."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from stemnet.audio.chunking import Chunk
from stemnet.learning import own_torch_threads
from stemnet.lm.arrays import read_arrays
from stemnet.lm.prefixes import Prefixes
from stemnet.recognizer.engine import Outcome, by_recording, open_threads
from stemnet.recognizer.folder import NAMES, NGRAMS, ModelFolder
from stemnet.recognizer.settings import TURKISH, WhisperSettings
from stemnet.recognizer.word_list import listed_probability, load_names
from stemnet.text.letters import lower
from stemnet.text.normalize import Normalizer
from stemnet.transcript.segment import Segment, respelt
from stemnet.utils.batches import gathered
from stemnet.utils.errors import StemnetError
from stemnet.utils.progress import note
from stemnet.whisper.fusion import Fusion
from stemnet.whisper.names import Names
from stemnet.whisper.network import Whisper
from stemnet.whisper.search import Guide
from stemnet.whisper.tokens import Tokens
from stemnet.whisper.transcriber import Transcriber
from stemnet.whisper.windows import Window, pack

# Windows that are searched together share each pass over the decoder's weights.
WINDOWS_AT_ONCE = {"cpu": 3, "cuda": 8}
# One search computes while the other chooses its tokens, in Python.
SEARCHES_AT_ONCE = 2
# A word without the signs around it, and without a suffix after an apostrophe.
_STEM = re.compile(r"(?<![\w'’])\w+")
_PLAIN_WORD = re.compile(r"\w+(?:['’.,]\w+)*")


class _Work(NamedTuple):
    """A window to read. Without one, it marks the end of a recording, or its failure."""

    recording: int
    window: Window | None = None
    failure: StemnetError | None = None


class WhisperEngine:
    def __init__(self, model: ModelFolder, settings: WhisperSettings) -> None:
        self._settings, self._normalizer, tokens = settings, Normalizer(settings.text), Tokens(model.acoustic)
        names = load_names(model.path / NAMES) if "names" in model.manifest.parts else {}
        self._written = {lower(heard): written for heard, written in names.items() if heard != written}
        guides: list[Guide] = [Names(names, tokens, settings.name_bonus)] if names else []
        if "language_model" in model.manifest.parts and settings.language != TURKISH:
            note(f"the language model is Turkish, and is left out for the language {settings.language}")
        elif "language_model" in model.manifest.parts:
            listed = {word for name in names for word in self._normalizer.words(name).split()}
            prefixes, weights = Prefixes(read_arrays(model.path / NGRAMS)), (settings.lm_weight, settings.letter_cost)
            guides.append(Fusion(prefixes, tokens, self._normalizer, *weights, listed, listed_probability(len(listed))))
        self._transcriber = Transcriber(Whisper(model.acoustic, tokens, settings.language, settings.beams), guides)

    def transcribe(
        self, recordings: Iterable[Iterable[Chunk]], *, threads: int, spoken: bool, one_speaker: bool
    ) -> Iterator[Iterator[Segment]]:
        for segments in by_recording(self._outcomes(recordings, threads)):
            written = (respelt(segment, self._with_listed_spellings) for segment in segments)
            yield (own for segment in written if (own := respelt(segment, self._spoken) if spoken else segment).words)

    def _outcomes(self, recordings: Iterable[Iterable[Chunk]], threads: int) -> Iterator[Outcome[Segment]]:
        most = WINDOWS_AT_ONCE[self._transcriber.whisper.device.type]
        batches = gathered(_work(recordings), lambda run, _: sum(bool(work.window) for work in run) == most)
        first = list(islice(batches, min(threads, SEARCHES_AT_ONCE)))
        with open_threads(len(first)) as executor:
            for outcomes in executor.map(partial(self._read, threads // max(len(first), 1)), chain(first, batches)):
                yield from outcomes

    def _read(self, threads: int, batch: list[_Work]) -> list[Outcome[Segment]]:
        with own_torch_threads(threads):
            read = iter(self._transcriber.segments([work.window for work in batch if work.window]))
        return [(work.recording, work.failure or (next(read) if work.window else [])) for work in batch]

    def _with_listed_spellings(self, text: str) -> str:
        def listed(stem: re.Match) -> str:
            written = self._written.get(lower(stem[0]), stem[0])
            # With `John` listed as `can`, the word `can` stays.
            return stem[0] if stem[0].islower() and not written.islower() else written

        return _STEM.sub(listed, text)

    def _spoken(self, text: str) -> str:
        if self._settings.language == TURKISH:
            return self._normalizer.words(text)
        return " ".join(_PLAIN_WORD.findall(text.lower()))


def _work(recordings: Iterable[Iterable[Chunk]]) -> Iterator[_Work]:
    for number, chunks in enumerate(recordings):
        try:
            yield from map(partial(_Work, number), pack(chunks))
            yield _Work(number)
        except StemnetError as error:
            yield _Work(number, failure=error)
