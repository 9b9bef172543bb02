"""Words as they are written, and the form in which a stemmer sees them."""

import re
import unicodedata

from stemnet.text.letters import lower

# No real word comes near this, and aligning or spelling a stem takes quadratic time.
LONGEST_WORD = 80
APOSTROPHE = re.compile("['’‘ʼ´`′]")

# A soft hyphen is an invisible part of its word.
_SOFT_HYPHEN = "\u00ad"
_NOT_ALPHANUMERIC = re.compile(r"[\W_]")
_INSIDE_NUMBER = re.compile(r"(?<=\d)[.,:](?=\d)")


def fold_case(word: str) -> str:
    return unicodedata.normalize("NFC", lower(word.replace(_SOFT_HYPHEN, "")))


def words_in(token: str) -> list[str]:
    """The words in a stretch of text without spaces: `(Ankara'da/3,5)` holds `Ankara'da` and `3,5`."""
    if token.isalnum():
        return [token]
    words, start = [], 0
    for other in _NOT_ALPHANUMERIC.finditer(token):
        letter, position = other[0], other.start()
        joins = APOSTROPHE.match(letter) and token[position + 1 : position + 2].isalnum()
        is_mark = unicodedata.category(letter)[0] == "M" or letter == _SOFT_HYPHEN
        if position == start or not (joins or is_mark or _INSIDE_NUMBER.match(token, position)):
            words.append(token[start:position])
            start = position + 1
    return list(filter(None, [*words, token[start:]]))
