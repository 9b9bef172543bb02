"""Numbers as words."""

import re
from functools import lru_cache

from stemnet.text.suffixes import attach

_ONES = ("", "bir", "iki", "üç", "dört", "beş", "altı", "yedi", "sekiz", "dokuz")
_TENS = ("", "on", "yirmi", "otuz", "kırk", "elli", "altmış", "yetmiş", "seksen", "doksan")
_SCALES = ("", "bin", "milyon", "milyar", "trilyon", "katrilyon", "kentilyon")
_ZERO = "sıfır"
_PHONE_NUMBER = re.compile(r"(0\d{3})(\d{3})(\d\d)(\d\d)")


@lru_cache(maxsize=10_000)
def cardinal(number: int) -> str:
    words: list[str] = []
    for scale in _SCALES:
        number, group = divmod(number, 1000)
        if group == 1 and scale == "bin":
            words = [scale, *words]
        elif group:
            hundreds = [_ONES[group // 100] if group >= 200 else "", "yüz" if group >= 100 else ""]
            words = [*hundreds, _TENS[group // 10 % 10], _ONES[group % 10], scale, *words]
        if not number:
            break
    return " ".join(filter(None, words)) or _ZERO


@lru_cache(maxsize=10_000)
def ordinal(number: int) -> str:
    return attach(cardinal(number), "inci").replace("'", "")


@lru_cache(maxsize=10_000)
def read_digits(digits: str) -> str:
    """Leading zeros are spoken. A string too long to have a name is read digit by digit."""
    if phone := _PHONE_NUMBER.fullmatch(digits):
        return " ".join(map(read_digits, phone.groups()))
    if len(digits) > 3 * len(_SCALES):
        return " ".join(cardinal(int(digit)) for digit in digits)
    zeros = len(digits) - len(str(int(digits)))
    return " ".join([*[_ZERO] * zeros, cardinal(int(digits))])


def roman_value(numeral: str) -> int:
    values = [{"I": 1, "V": 5, "X": 10}[letter] for letter in numeral]
    return sum(-value if value < after else value for value, after in zip(values, [*values[1:], 0], strict=True))
