"""Numbers the words of a text without making a Python string of each."""

import numpy as np

from stemnet.lm.kernel import kernel

LINE_END = -1
NEWLINE, SPACE = ord("\n"), ord(" ")
CHUNK = 8
HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


def as_bytes(text: str) -> np.ndarray:
    """UTF-8, with room after it for `chunks`."""
    characters = bytearray(text.encode())
    characters += bytes(CHUNK)
    return np.frombuffer(characters, np.uint8)


def chunks(characters: np.ndarray) -> np.ndarray:
    """The eight bytes that begin at each position, as one number: words are compared and copied by these."""
    return np.ndarray((len(characters) - CHUNK + 1,), "<u8", characters, strides=(1,))


class WordTable:
    """A hash table that gives each new word the next number. Spaces and control characters separate words."""

    def __init__(self) -> None:
        self.size = 0
        self._slots = np.zeros(1 << 10, np.int32)  # a word's number plus one, or 0
        self._starts = np.zeros(len(self._slots) // 2 + 1, np.int64)  # of each word in the spellings
        self._spellings = np.zeros(1 << 10, np.uint64)  # each word padded with at least one zero byte

    def number(self, characters: np.ndarray) -> np.ndarray:
        """The words of whole lines from `as_bytes`, with LINE_END after each line."""
        numbers = np.empty(len(characters), np.int32)
        # No text needs more than a chunk for every two bytes.
        needed = self._starts[self.size] + len(characters) // 2
        if needed > len(self._spellings):
            self._spellings = _enlarged(self._spellings[: self._starts[self.size]], 2 * needed)
        position = found = 0
        while True:
            position, found, self.size = _number(
                chunks(characters), position, numbers, found, self._slots, self._starts, self._spellings, self.size
            )
            if position == len(characters) - CHUNK:
                return numbers[:found]
            self._grow()

    def words(self) -> list[str]:
        spellings = self._spellings[: self._starts[self.size]].tobytes().decode()
        return list(filter(None, spellings.split("\0")))

    def _grow(self) -> None:
        # Numbering the known words afresh, in their order, puts them into the larger table.
        known = np.append(self._spellings[: self._starts[self.size]], np.uint64(0)).view(np.uint8)
        self._slots = np.zeros(4 * len(self._slots), np.int32)
        self._starts = np.zeros(len(self._slots) // 2 + 1, np.int64)
        numbers = np.empty(self.size, np.int32)
        _number(chunks(known), 0, numbers, 0, self._slots, self._starts, self._spellings, 0)


def _enlarged(array: np.ndarray, length: int) -> np.ndarray:
    larger = np.zeros(length, array.dtype)
    larger[: len(array)] = array
    return larger


@kernel
def _number(
    text: np.ndarray,
    position: int,
    numbers: np.ndarray,
    found: int,
    slots: np.ndarray,
    starts: np.ndarray,
    spellings: np.ndarray,
    size: int,
) -> tuple[int, int, int]:
    """Go on until the text ends or the table is half full. Returns the new `position`, `found` and `size`."""
    one, ones, high_bits = np.uint64(1), np.uint64(0x0101010101010101), np.uint64(0x8080808080808080)
    while position < len(text) - 1 and size < len(starts) - 1:
        character = text[position] & np.uint64(0xFF)
        if character <= SPACE:
            if character == NEWLINE:
                numbers[found] = LINE_END
                found += 1
            position += 1
            continue
        # Spell the word after the known ones, where it stays if it is new.
        start = end = starts[size]
        code, separators = np.uint64(0), np.uint64(0)
        while not separators:
            chunk = text[position]
            # The lowest bit set here is the top one of the first byte that is not above SPACE.
            separators = (chunk - ones * np.uint64(SPACE + 1)) & ~chunk & high_bits
            letters = ((separators & (~separators + one)) >> np.uint64(7)) - one
            spellings[end] = chunk & letters
            code = (code ^ code >> np.uint64(32) ^ spellings[end]) * HASH_FACTOR
            position += np.int64((letters & ones) * ones >> np.uint64(56))
            end += 1
        slot = np.int64((code >> np.uint64(32)) * np.uint64(len(slots)) >> np.uint64(32))
        while slots[slot]:
            shift, i = starts[slots[slot] - 1] - start, start
            while i < end and spellings[i + shift] == spellings[i]:
                i += 1
            if i == end:
                break
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot]:
            size += 1
            slots[slot], starts[size] = size, end
        numbers[found] = slots[slot] - 1
        found += 1
    return position, found, size
