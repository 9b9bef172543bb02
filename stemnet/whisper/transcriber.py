"""From windows to segments of timed words. What Whisper got visibly wrong is read again, with less around it."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from stemnet.transcript.segment import ALTERNATIVES, Segment, Word
from stemnet.whisper.faults import is_doubtful, is_no_speech, skips_speech, without_invented
from stemnet.whisper.network import Whisper
from stemnet.whisper.search import Guide, Reading
from stemnet.whisper.times import TimedWord, letter_count, timed_words
from stemnet.whisper.windows import Passage, Window, offsets

RETRIES = 3
# A passage that is read again is cut to this share of its length, unless it has only these few seconds.
CUT_SHARE, LEAST_SECONDS_TO_CUT = 0.65, 3


class _Heard(NamedTuple):
    passage: Passage
    segment: Segment
    is_faulty: bool

    def or_better(self, retried: Sequence[Segment]) -> list[Segment]:
        """The fault was speech without words, so another reading is better only if it has more."""
        chunk = self.passage.chunk
        others = [
            own
            for own in retried
            if own.channel == chunk.channel and chunk.start <= (own.start + own.end) / 2 < chunk.end
        ]
        if sum(letter_count(own.text) for own in others) > letter_count(self.segment.text):
            return others
        return [self.segment] if self.segment.words else []


class Transcriber:
    def __init__(self, whisper: Whisper, guides: Sequence[Guide]) -> None:
        self.whisper, self._guides = whisper, guides

    def segments(self, windows: Sequence[Window], retries: int = RETRIES) -> list[list[Segment]]:
        """For each window, a segment for each passage that has words."""
        readings = self.whisper.read(windows, self._guides) if windows else []
        heard = [list(self._heard(window, reading)) for window, reading in zip(windows, readings, strict=True)]
        smaller = [
            _smaller_windows([own.passage for own in passages if own.is_faulty], window) if retries else []
            for window, passages in zip(windows, heard, strict=True)
        ]
        again = iter(self.segments([*chain(*smaller)], retries - 1) if any(smaller) else [])
        results = []
        for passages, parts in zip(heard, smaller, strict=True):
            retried = [*chain(*islice(again, len(parts)))]
            results.append([segment for own in passages for segment in own.or_better(retried)])
        return results

    def _heard(self, window: Window, reading: Reading) -> Iterator[_Heard]:
        """Each passage that holds speech."""
        starts = offsets(window)
        words = timed_words(reading, self.whisper.tokens, starts[-1] + window[-1].seconds)
        ends = starts + [passage.seconds for passage in window]
        owners = np.searchsorted((ends[:-1] + starts[1:]) / 2, [word.peak for word in words])
        # What Whisper invents for one passage, it is sure of in the next.
        opening = words[:1] if all(map(is_doubtful, window)) else []
        for number, (passage, start) in enumerate(zip(window, starts.tolist(), strict=True)):
            own = [word for word, owner in zip(words, owners, strict=True) if owner == number]
            if not is_no_speech(passage, [word.confidence for word in (*opening, *own[:1])], reading.no_speech):
                placed = [_placed(word, passage, start) for word in own]
                said = without_invented(placed, passage)
                others = self._alternatives(reading, own) if said and said == placed else ()
                segment = Segment(tuple(said), passage.chunk.channel, alternatives=others)
                yield _Heard(passage, segment, skips_speech(said, passage))

    def _alternatives(self, reading: Reading, words: list[TimedWord]) -> tuple[str, ...]:
        """From the rival readings that differ only within these words."""
        best, first, last = reading.tokens, words[0].tokens.start, words[-1].tokens.stop
        texts = []
        for rival in best, *reading.rivals:
            end = len(rival) - (len(best) - last)
            if end > first and rival[:first] == best[:first] and rival[end:] == best[last:]:
                texts.append(" ".join(self.whisper.tokens.text(rival[first:end]).split()))
        return tuple(dict.fromkeys(texts))[1 : 1 + ALTERNATIVES]


def _placed(word: TimedWord, passage: Passage, offset: float) -> Word:
    start, end = (passage.chunk.start + min(max(time - offset, 0), passage.seconds) for time in (word.start, word.end))
    return Word(word.text, round(start, 2), round(end, 2), round(word.confidence, 2))


def _smaller_windows(faulty: Window, window: Window) -> list[Window]:
    if len(faulty) < len(window):
        return [faulty] if faulty else []
    if len(faulty) > 1:
        return [faulty[: len(faulty) // 2], faulty[len(faulty) // 2 :]]
    if faulty[0].seconds < LEAST_SECONDS_TO_CUT:
        return []
    return [[part] for part in faulty[0].cut(CUT_SHARE * faulty[0].seconds)]
