"""What a transcript is made of. Times are seconds from the start of the recording."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher

Span = tuple[float, float]

# Where a file lists single words, a pause of this many seconds ends a segment.
PAUSE = 0.5
# The most other readings that an engine gives a segment.
ALTERNATIVES = 9


@dataclass(frozen=True, slots=True)
class Word:
    """The words of a subtitle or of plain text have no times."""

    text: str
    start: float | None = None
    end: float | None = None
    confidence: float | None = None  # from 0 to 1


@dataclass(frozen=True, slots=True)
class Segment:
    """The words between two pauses, or those of one subtitle, interval or line."""

    words: tuple[Word, ...]
    channel: int | None = None  # counted from 0
    speaker: str | None = None
    alternatives: tuple[str, ...] = ()  # other readings, best first
    span: Span | None = None  # times of its own, where they are not those of its words
    labels: Mapping[str, str] = field(default_factory=dict, hash=False)  # such as gender and condition
    excluded: str = ""  # why it is unfit for training and scoring, where its file says so
    where: str = field(default="", compare=False, repr=False)  # its file and line

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def start(self) -> float:
        """0 where it is not known."""
        return self.span[0] if self.span else next((w.start for w in self.words if w.start is not None), 0.0)

    @property
    def end(self) -> float:
        """Infinite where it is not known."""
        return self.span[1] if self.span else next((w.end for w in reversed(self.words) if w.end is not None), math.inf)

    @property
    def is_timed(self) -> bool:
        return self.span is not None or self.end < math.inf


def untimed(text: str) -> tuple[Word, ...]:
    return tuple(map(Word, text.split()))


def share_time(text: str, start: float, end: float) -> Iterator[tuple[str, float, float]]:
    """Each word of `text` with a start and an end, in proportion to its letters."""
    parts, letters = text.split(), 0
    total = sum(map(len, parts))
    for part in parts:
        shares = letters / total, (letters := letters + len(part)) / total
        first, last = (start * (1 - share) + end * share for share in shares)
        yield part, first, last


def respelt(segment: Segment, spell: Callable[[str], str]) -> Segment:
    """A timed segment with `spell` of its text. The words that one word becomes share its time."""
    words = [
        Word(part, round(start, 2), round(end, 2), word.confidence)
        for word in segment.words
        for part, start, end in share_time(spell(word.text), word.start or 0.0, word.end or 0.0)
    ]
    # A word may be read otherwise in its context, as the `15.` of `15. yüzyıl` is.
    text, texts = spell(segment.text), [word.text for word in words]
    for kind, first, last, begin, stop in reversed(SequenceMatcher(None, texts, text.split(), False).get_opcodes()):
        if kind != "equal":
            around = words[first:last] or words[max(first - 1, 0) :][:1] or segment.words
            end = around[-1].end or 0.0
            start = end if kind == "insert" and first else around[0].start or 0.0
            parts = share_time(" ".join(text.split()[begin:stop]), start, start if kind == "insert" else end)
            words[first:last] = (Word(own, round(a, 2), round(b, 2), around[0].confidence) for own, a, b in parts)
    others = tuple(dict.fromkeys([text, *map(spell, segment.alternatives)]))[1:]
    return replace(segment, words=tuple(words), alternatives=others)


def between_pauses(words: Sequence[Word]) -> Iterator[slice]:
    """Where the segments lie in timed words that are in order."""
    first = 0
    for cut in range(1, len(words) + 1):
        if cut == len(words) or (words[cut].start or 0.0) - (words[cut - 1].end or 0.0) >= PAUSE:
            yield slice(first, cut)
            first = cut
