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
        self._spellings = np.zeros(1 << 10, np.uint64)  # each word and a zero byte, padded to pairs of chunks

    def number(self, characters: np.ndarray) -> np.ndarray:
        """The words of whole lines from `as_bytes`, with LINE_END after each line."""
        numbers = np.empty(len(characters), np.int32)
        # No text needs more than a chunk for each byte.
        needed = self._starts[self.size] + len(characters)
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
        spellings = self._spellings[: self._starts[self.size]].tobytes().replace(b"\0", b" ")
        return list(map(bytes.decode, spellings.split()))

    def _grow(self) -> None:
        # Numbering the known words afresh, in their order, puts them into the larger table.
        known = np.append(self._spellings[: self._starts[self.size]], np.uint64(0)).view(np.uint8)
        self._slots = np.zeros(4 * len(self._slots), np.int32)
        self._starts = np.zeros(len(self._slots) // 2 + 1, np.int64)
        numbers = np.empty(self.size + 1, np.int32)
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
    # Unsigned indices spare numba its test for negative ones.
    u = np.uint64
    ones, high_bits = u(0x0101010101010101), u(0x8080808080808080)
    while position < len(text) - 1 and size < len(starts) - 1:
        character = text[u(position)] & u(0xFF)
        if character <= SPACE:
            numbers[found] = LINE_END
            found += character == NEWLINE
            position += 1
            continue
        # Spell the word after the known ones, where it stays if it is new. Nearly every word fits into one pair
        # of chunks, so the processor can foresee the branches.
        start = end = starts[u(size)]
        code, separators = u(0), u(0)
        while not separators:
            for _ in range(2):
                chunk = text[u(position)]
                # The lowest bit set here is the top one of the first byte that is not above SPACE.
                separators = (chunk - ones * u(SPACE + 1)) & ~chunk & high_bits
                letters = ((separators & (~separators + u(1))) >> u(7)) - u(1)
                spellings[u(end)] = chunk & letters
                code = (code ^ code >> u(32) ^ chunk & letters) * HASH_FACTOR
                position += np.int64((letters & ones) * ones >> u(56))  # type: ignore[assignment]
                end += 1
        slot = (code >> u(32)) * u(len(slots)) >> u(32)
        while slots[slot]:
            known, i = starts[u(slots[slot] - 1)], start
            while i < end and spellings[u(known)] == spellings[u(i)] and spellings[u(known + 1)] == spellings[u(i + 1)]:
                known, i = known + 2, i + 2
            if i == end:
                break
            slot = (slot + u(1)) & u(len(slots) - 1)
        if not slots[slot]:
            size += 1
            slots[slot], starts[size] = size, end
        numbers[u(found)] = slots[slot] - 1
        found += 1
    return position, found, size
