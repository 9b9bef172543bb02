"""The n-gram lines of an ARPA file, to and from arrays."""

import math

import numpy as np

from stemnet.lm.kernel import kernel
from stemnet.lm.words import CHUNK, NEWLINE, SPACE, as_bytes, chunks

LOG_ZERO = -99.0
TAB, MINUS, PLUS, POINT, ZERO, EXPONENT, BACKSLASH = b"\t-+.0e\\"
LOWER_CASE = 0x20
# A sign, two digits, the point, six decimals and a separator.
NUMBER_WIDTH = 11
MALFORMED, HEADING, FINISHED = range(3)
# Words are copied two chunks at a time, whatever their length.
STRIDE = 2 * CHUNK
_THREE_DIGITS = np.array([int.from_bytes(b"%03d" % number, "little") for number in range(1000)], np.uint64)
_LOG_OF_MANTISSA = 1e6 * np.log10(1 + np.arange(2049) / 2048)


class LineFormat:
    """Writes n-grams as SRILM does: log10 probability, tab, words, and a tab and the back-off where that is not 0."""

    def __init__(self, vocabulary: list[str]) -> None:
        self._spellings = as_bytes(" ".join([*vocabulary, "\0" * STRIDE]))
        self._starts = np.append(0, np.flatnonzero(self._spellings == SPACE) + 1).astype(np.uint32)

    def lines(self, words: np.ndarray, probabilities: np.ndarray, backoffs: np.ndarray) -> np.ndarray:
        """The bytes for `words` [order, n-grams]. The top order has empty `backoffs`."""
        logs = [np.empty(len(values), np.int32) for values in (probabilities, backoffs)]
        _millionths_of_log(np.minimum(probabilities, 1).view(np.int32), logs[0])
        _millionths_of_log(backoffs.view(np.int32), logs[1])
        starts, stops = self._starts.take(words), self._starts[1:].take(words)
        text = np.empty(int((stops - starts).sum()) + 2 * NUMBER_WIDTH * len(probabilities) + STRIDE, np.uint8)
        return text[: _format(starts, stops, *logs, chunks(self._spellings), text, chunks(text))]


@kernel
def _millionths_of_log(floats: np.ndarray, logs: np.ndarray) -> None:
    """From the bits of float32 numbers. Interpolating in a table is exact to 0.02, and faster than log10."""
    for i, bits in enumerate(floats):
        exponent, entry, rest = bits >> 23, bits >> 12 & 0x7FF, (bits & 0xFFF) / 0x1000
        mantissa = _LOG_OF_MANTISSA[entry] * (1 - rest) + _LOG_OF_MANTISSA[entry + 1] * rest
        logs[i] = math.floor((exponent - 127) * _LOG_OF_MANTISSA[-1] + mantissa + 0.5) if exponent else LOG_ZERO * 1e6


@kernel
def _format(
    starts: np.ndarray,
    stops: np.ndarray,
    logs: np.ndarray,
    backoff_logs: np.ndarray,
    spellings: np.ndarray,
    text: np.ndarray,
    text_chunks: np.ndarray,
) -> int:
    # Unsigned indices spare numba its test for negative ones.
    at = np.uint64
    end = 0
    for i in range(len(logs)):
        for field in range(2 if len(backoff_logs) and backoff_logs[i] else 1):
            millionths = backoff_logs[i] if field else logs[i]
            text[at(end)] = MINUS
            end += millionths < 0
            whole, decimals = divmod(np.uint32(abs(millionths)), np.uint32(1_000_000))
            if whole >= 10:
                text[end] = ZERO + whole // 10
                end, whole = end + 1, np.uint32(whole % 10)
            high, low = divmod(decimals, np.uint32(1000))
            digits = _THREE_DIGITS[high] | _THREE_DIGITS[low] << at(24)
            text_chunks[at(end)] = at(ZERO + whole | POINT << 8) | digits << at(16)
            end += CHUNK if decimals else 1
            text[at(end)] = TAB
            end += 1
            for n in range(0 if field else len(starts)):
                start, stop = np.int64(starts[n, i]), np.int64(stops[n, i])
                while True:
                    text_chunks[at(end)] = spellings[at(start)]
                    text_chunks[at(end + CHUNK)] = spellings[at(start + CHUNK)]
                    if stop - start <= STRIDE:
                        break
                    start, end = start + STRIDE, end + STRIDE
                end += stop - start
            text[at(end - 1)] = TAB
        text[at(end - 1)] = NEWLINE
    return end


@kernel
def take_numbers(text: np.ndarray, position: int, order: int, values: np.ndarray) -> tuple[int, int, int, int]:
    """Move the numbers of n-gram lines into `values` [lines, 2], leaving only words in `text`.

    Stops at the end of the text (FINISHED), or at the start of a HEADING or MALFORMED line. Returns that reason,
    the position, and the numbers of n-grams and of lines passed.
    """
    ngrams = lines = 0
    while position < len(text) - CHUNK:
        line, fields = position, 0
        while text[position] != NEWLINE:
            start = position
            while text[position] > SPACE:
                position += 1
            if position == start:
                position += 1
                continue
            if fields == 0 and text[start] == BACKSLASH:
                return HEADING, line, ngrams, lines
            if fields == 0 or fields > order:
                value = _parse_number(text, start, position)
                if math.isnan(value) or fields > order + 1:
                    return MALFORMED, line, ngrams, lines
                values[ngrams, min(fields, 1)] = value
                for i in range(start, position):
                    text[i] = SPACE
            fields += 1
        if 0 < fields <= order:
            return MALFORMED, line, ngrams, lines
        ngrams += fields > 0
        lines += 1
        position += 1
    return FINISHED, position, ngrams, lines


@kernel
def _parse_number(text: np.ndarray, position: int, end: int) -> float:
    """A decimal number or -inf; NaN for anything else."""
    sign = -1.0 if text[position] == MINUS else 1.0
    position += text[position] == MINUS or text[position] == PLUS
    if sign < 0 and end - position == 3:
        spelled = text[position] << 16 | text[position + 1] << 8 | text[position + 2]
        if spelled | 0x202020 == ord("i") << 16 | ord("n") << 8 | ord("f"):
            return LOG_ZERO
    mantissa, scale, digits, after_point = 0.0, 1.0, 0, False
    while position < end and text[position] | LOWER_CASE != EXPONENT:
        if text[position] == POINT and not after_point:
            after_point = True
        elif ZERO <= text[position] <= ZERO + 9:
            mantissa = 10 * mantissa + (text[position] - ZERO)
            scale *= 10 if after_point else 1
            digits += 1
        else:
            return math.nan
        position += 1
    if position < end:
        exponent, exponent_sign = 0.0, -1.0 if text[position + 1] == MINUS else 1.0
        position += 2 if text[position + 1] == MINUS or text[position + 1] == PLUS else 1
        if position == end:
            return math.nan
        for i in range(position, end):
            if not ZERO <= text[i] <= ZERO + 9:
                return math.nan
            exponent = 10 * exponent + (text[i] - ZERO)
        mantissa *= 10.0 ** (exponent_sign * exponent)
    return sign * mantissa / scale if digits else math.nan
