"""Whisper's known failures: text that nobody said, and speech that it passed over.

Its own scores do not show them, so its words are held against the detector's frames of speech.
"""

import re
from collections.abc import Sequence
from itertools import accumulate, groupby

import numpy as np

from stemnet.text.letters import lower
from stemnet.transcript.segment import Word
from stemnet.whisper.times import letter_count
from stemnet.whisper.windows import Passage

# Whisper learned these from the ends of subtitle files.
_CREDIT = re.compile(
    r"(?:alt ?yaz[ıi]|çeviri)(?: ve altyazı)?:? m\. ?k\b\S*"
    r"|(?:(?:subtitles|captions) by (?:the )?)?\S*amara\.org\S*(?: community\S*)?"
)
# These it learned from the ends of videos, but people do say them.
_FAREWELL = re.compile(
    r"[iı]zlediğiniz için teşekkür\S*(?: eder\S*)?|abone olmayı unutmayın\S*|bir sonraki videoda görüş\S*"
    r"|thanks? (?:you )?for watching\S*"
)
# The fastest speakers reach the first of these. The second leaves room for errors in the times of words.
FAST_LETTERS_PER_SECOND, MOST_LETTERS_PER_SECOND, SPARE_LETTERS = 25, 40, 8
CRAMMED_WORDS = 4
# Speech of this many seconds with no word in it was passed over. In a passage with no word at all, less will do.
SKIPPED_SECONDS, UNHEARD_SECONDS = 1.0, 0.3
# A passage may be music that the detector mistook, if it was never this sure, or found speech in less than this share.
SURE_PROBABILITY, SPARSE_SHARE = 0.99, 0.25
NO_SPEECH, SLIGHT_SECONDS = 0.6, 1.5
# A stock phrase is likely once it has begun, so its first word tells the most.
UNSURE, GUESSED = 0.5, 0.05


def is_doubtful(passage: Passage) -> bool:
    return passage.probabilities.max() < SURE_PROBABILITY or passage.speech_seconds < SPARSE_SHARE * passage.seconds


def is_no_speech(passage: Passage, confidences: Sequence[float], no_speech: float) -> bool:
    """`confidences` are those of the words that its text begins with.

    `no_speech` is Whisper's probability of that. It can be high for clear speech, and so never decides alone.
    """
    if no_speech > NO_SPEECH:
        return is_doubtful(passage) and min(confidences, default=0) < UNSURE
    is_slight = passage.speech_seconds < max(SLIGHT_SECONDS, SPARSE_SHARE * passage.seconds)
    return is_doubtful(passage) and is_slight and min(confidences, default=1) < GUESSED


def without_invented(words: Sequence[Word], passage: Passage) -> list[Word]:
    """Less credits, and words for which there was no time."""
    texts = [lower(word.text) for word in words]
    line, ends = " ".join(texts), list(accumulate(len(text) + 1 for text in texts))
    invented: set[int] = set()
    for found in *_CREDIT.finditer(line), *_FAREWELL.finditer(line):
        places = [place for place, end in enumerate(ends) if found.start() < end - 1 <= found.end()]
        first, *_, last = _speech_before([words[place] for place in places], passage)[1:-1]
        if (
            found.re is _CREDIT
            or is_doubtful(passage)
            or letter_count(found[0]) > FAST_LETTERS_PER_SECOND * (last - first)
        ):
            invented.update(places)
    said = [word for place, word in enumerate(words) if place not in invented]
    runs = [(is_crammed, list(run)) for is_crammed, run in groupby(said, _is_crammed)]
    said = [word for is_crammed, run in runs if not is_crammed or len(run) < CRAMMED_WORDS for word in run]
    letters = sum(letter_count(word.text) for word in said)
    return said if 0 < letters <= SPARE_LETTERS + MOST_LETTERS_PER_SECOND * passage.speech_seconds else []


def skips_speech(words: Sequence[Word], passage: Passage) -> bool:
    before = _speech_before(words, passage)
    return (before[1::2] - before[::2]).max() >= (SKIPPED_SECONDS if words else UNHEARD_SECONDS)


def _speech_before(words: Sequence[Word], passage: Passage) -> np.ndarray:
    """Seconds of it, at the passage's start, at the start and the end of each word, and at the passage's end."""
    times = [(time or 0.0) - passage.chunk.start for word in words for time in (word.start, word.end)]
    return passage.speech_before([0, *times, passage.seconds])


def _is_crammed(word: Word) -> bool:
    return letter_count(word.text) > MOST_LETTERS_PER_SECOND * ((word.end or 0.0) - (word.start or 0.0))
