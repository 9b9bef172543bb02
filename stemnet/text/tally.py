"""Counts of words and of their written forms, worked out once for each distinct token."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial

from stemnet.text.abbreviations import BARE
from stemnet.text.letters import CAPITALS, lower
from stemnet.text.memo import Memo
from stemnet.text.normalize import Normalizer
from stemnet.text.settings import TextSettings
from stemnet.text.tokens import clean
from stemnet.text.written import Form

_PUNCTUATION = ',.;:!?()"“”'
_FORM = re.compile(r"\W*((?P<stem>[^\W\d_]{2,})(?P<suffix>(?:'[^\W\d_]+)*))[^\w-]*")
# A capital after a word, a number or a comma was the writer's choice. After a run of capitals it is a heading's.
_CHOSEN_CAPITAL = re.compile(rf" ([{CAPITALS}ÂÎÛ](?<=[\w,] .)(?:(?<![{CAPITALS}]{{2}} .)|(?=[^\W{CAPITALS}]))[^ \n]*)")
# A line with no other word in lower case is a heading.
_RUNNING_TEXT = re.compile(r"(?<!\S)(?!(?:ve|veya|ile|ya|da|de|için)\b)[a-zçğıöşü]{2}")
_ROMAN = re.compile("[IVX]+")


@dataclass
class Tally:
    """Most words are written as they are spoken. Those are kept apart, as one count serves both purposes."""

    plain_words: Counter[str] = field(default_factory=Counter)
    other_words: Counter[str] = field(default_factory=Counter)
    other_forms: Counter[Form] = field(default_factory=Counter)

    def add(self, other: "Tally") -> None:
        self.plain_words.update(other.plain_words)
        self.other_words.update(other.other_words)
        self.other_forms.update(other.other_forms)

    def words(self) -> Counter[str]:
        words = self.plain_words.copy()
        words.update(self.other_words)
        return words

    def forms(self) -> Counter[Form]:
        forms = Counter({(word, word): count for word, count in self.plain_words.items()})
        forms.update(self.other_forms)
        return forms


def tally(normalizer: Normalizer, tokens: Mapping[str, int], lines: Iterable[str]) -> Tally:
    """From the token counts of some lines that `Normalizer.tokenize` gave, and those lines."""
    plain: dict[str, int] = {}
    other: dict[str, int] = {}
    forms: dict[Form, int] = {}
    chosen = Counter(_CHOSEN_CAPITAL.findall("\n".join(filter(_RUNNING_TEXT.search, lines))))
    analyses = _analyses(normalizer.settings)
    for token, count in tokens.items():
        analysis = analyses[token]
        if isinstance(analysis, str):
            plain[analysis] = plain.get(analysis, 0) + count
            continue
        words, form, form_elsewhere = analysis
        for word in words:
            other[word] = other.get(word, 0) + count
        mid_sentence = chosen.get(token, 0)
        if form and mid_sentence:
            forms[form] = forms.get(form, 0) + mid_sentence
        if form_elsewhere and count > mid_sentence:
            forms[form_elsewhere] = forms.get(form_elsewhere, 0) + count - mid_sentence
    return Tally(Counter(plain), Counter(other), Counter(forms))


_Analysis = str | tuple[tuple[str, ...], Form | None, Form | None]
"""The word of a token that is written as it is spoken; for any other, its words and its `_forms`."""


@cache
def _analyses(settings: TextSettings) -> Memo[_Analysis]:
    return Memo(partial(_analyse, Normalizer(settings)))


def _analyse(normalizer: Normalizer, token: str) -> _Analysis:
    spoken = normalizer.token(token)
    if spoken and spoken == token.strip(_PUNCTUATION):
        return spoken
    words = tuple(spoken.split())
    return (words, *_forms(token, spoken)) if len(words) == 1 else (words, None, None)


def _forms(token: str, spoken: str) -> tuple[Form | None, Form | None]:
    """The form that a token shows in mid-sentence, and the one it shows where any word would have a capital."""
    if not (match := _FORM.fullmatch(token if token.isalpha() else clean(token))):
        return None, None
    written, stem, suffix = match.groups()
    spelt = len(spoken.replace("'", "")) > len(written.replace("'", ""))
    if lower(stem) in BARE or (spelt and not stem.isupper()) or _ROMAN.fullmatch(stem):
        return None, None
    form = spoken, written
    if written.islower() or suffix.islower() or (spelt and not suffix):
        return form, form
    return form, (spoken, lower(written)) if lower(written) != spoken and written.istitle() else None
