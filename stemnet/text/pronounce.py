"""Pronunciations by rule. Each letter has its phones whatever surrounds it, so they hold across any cut."""

import unicodedata

from stemnet.text.letters import ALPHABET, drop_circumflexes, fold_foreign, lower

# ğ only lengthens or glides, but has a phone: the tree learns its contexts, and a piece may be `ğ` alone.
_RESPELT = {"ç": "ch", "ğ": "gh", "ı": "ih", "ö": "oe", "ş": "sh", "ü": "ue", "q": "k", "w": "v", "x": "k s"}
_PHONES_OF = {letter: tuple(_RESPELT.get(letter, letter).split()) for letter in ALPHABET} | {"'": (), "’": ()}

LETTERS = ALPHABET
PHONES = tuple(sorted({phone for phones in _PHONES_OF.values() for phone in phones}))


def pronounce(piece: str) -> tuple[str, ...]:
    """The phones of a word or of a part of one; none if it holds a digit, a sign or another alphabet."""
    letters = drop_circumflexes(fold_foreign(lower(unicodedata.normalize("NFC", piece))))
    try:
        return tuple(phone for letter in letters for phone in _PHONES_OF[letter])
    except KeyError:
        return ()
