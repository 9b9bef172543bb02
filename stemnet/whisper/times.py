"""The times of Whisper's words, from where its decoder listened."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from stemnet.whisper.search import Reading
from stemnet.whisper.tokens import Tokens
from stemnet.whisper.windows import FRAME_SECONDS

# Every frame falls to some token, also those of a pause or of speech that was passed over. So a word reaches no
# further from its peak than it could take to say.
REACH_SECONDS, REACH_PER_LETTER = 0.2, 0.08
LETTERS_PER_DIGIT = 5


class TimedWord(NamedTuple):
    """Times are seconds in the window."""

    text: str
    tokens: range  # its places in the reading
    start: float
    end: float
    peak: float  # where it was heard most clearly
    confidence: float


def timed_words(reading: Reading, tokens: Tokens, seconds: float) -> list[TimedWord]:
    """`seconds` of the window hold sound."""
    attention = reading.attention[:, : max(round(seconds / FRAME_SECONDS), 1)]
    # Some frames draw attention from every token, so each frame is shared out among the tokens.
    firsts = _first_frames(attention / (np.linalg.norm(attention, axis=0) + 1e-9))
    starts = [place for place, token in enumerate(reading.tokens) if not place or tokens.starts_word(token)]
    words = []
    for places in map(range, starts, [*starts[1:], len(reading.tokens)]):
        if text := "".join(tokens.text(reading.tokens[places.start : places.stop]).split()):
            # The pause after a word falls to its punctuation.
            said = [place for place in places if not _is_punctuation(tokens.text([reading.tokens[place]]))] or places
            start, end = firsts[said[0]], firsts[said[-1] + 1]
            peak = start + attention[said, start : max(end, start + 1)].sum(0).argmax()
            reach = round((REACH_SECONDS + REACH_PER_LETTER * letter_count(text)) / FRAME_SECONDS)
            start, end = max(start, peak - reach), min(end, peak + reach)
            confidence = math.exp(sum(reading.log_probabilities[place] for place in said))
            start, end, peak = (FRAME_SECONDS * int(frame) for frame in (start, end, peak))
            words.append(TimedWord(text, places, start, end, peak, confidence))
    return words


def letter_count(text: str, per_digit: int = LETTERS_PER_DIGIT) -> int:
    """About that of the spoken words."""
    return sum(map(str.isalpha, text)) + per_digit * sum(map(str.isdigit, text))


def _is_punctuation(text: str) -> bool:
    return bool(text) and not any(map(str.isalnum, text))


@njit(cache=True, nogil=True)
def _first_frames(gains: np.ndarray) -> np.ndarray:
    """Give each frame to one token, in order, for the most gain. A token may get none."""
    count, frames = gains.shape
    totals, sources = np.zeros(count), np.zeros((frames, count), np.int32)
    for frame in range(frames):
        best, source = -np.inf, 0
        for token in range(count):
            if totals[token] > best:
                best, source = totals[token], token
            totals[token], sources[frame, token] = best + gains[token, frame], source
    firsts, token = np.full(count, frames - 1), int(totals.argmax())
    for frame in range(frames - 1, -1, -1):
        firsts[: token + 1] = frame
        token = sources[frame, token]
    return firsts
