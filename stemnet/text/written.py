"""From spoken words back to the way they are written: `istanbulda` to `İstanbul'da`."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache, partial
from pathlib import Path

from stemnet.text.abbreviations import BARE, DOTTED
from stemnet.text.letters import CAPITALS, lower
from stemnet.text.memo import Memo
from stemnet.text.normalize import Normalizer
from stemnet.text.settings import TextSettings
from stemnet.text.tokens import clean
from stemnet.utils.atomic import write_lines
from stemnet.utils.errors import StemnetError
from stemnet.utils.textfile import read_lines

Form = tuple[str, str]
"""A spoken word, and one way to write it."""
FormCounts = Counter[Form]

_FORM = re.compile(r"\W*((?P<stem>[^\W\d_]{2,})(?P<suffix>(?:'[^\W\d_]+)*))[^\w-]*")
# A capital after a word, a number or a comma was the writer's choice. After a run of capitals it is a heading's.
_CHOSEN_CAPITAL = re.compile(rf" (?=[{CAPITALS}ÂÎÛ])(?<=[\w,] )(?:(?<![{CAPITALS}]{{2}} )|(?=.[^\W{CAPITALS}]))(\S+)")
_RUNNING_TEXT = re.compile(r"(?:^| )(?!(?:ve|veya|ile|ya|da|de|için)\b)[a-zçğıöşü]{2}")
_ROMAN = re.compile("[IVX]+")
# A source with fewer capitals than this was lower-cased, and decides only about words that no other has.
_LEAST_CAPITALS = 0.005
_LOWER_CASED_WEIGHT = 1e-3


def count_forms(lines: Iterable[str], settings: TextSettings) -> FormCounts:
    """Count forms where they say something about the word, and not about its place in a sentence or heading."""
    forms: FormCounts = Counter()
    if not settings.normalize:
        return forms
    tokens: Counter[str] = Counter()
    running = []
    for line in lines:
        parts = line.split()
        tokens.update(parts)
        if _RUNNING_TEXT.search(line):
            running.append(" ".join(parts))
    chosen = Counter(_CHOSEN_CAPITAL.findall("\n".join(running)))
    analyses = _analyses(settings)
    for token, count in tokens.items():
        if (analysis := analyses[token]) is None:
            continue
        form, form_elsewhere = analysis
        mid_sentence = chosen.get(token, 0)
        if mid_sentence:
            forms[form] = forms.get(form, 0) + mid_sentence
        if form_elsewhere and count > mid_sentence:
            forms[form_elsewhere] = forms.get(form_elsewhere, 0) + count - mid_sentence
    return forms


def merge_forms(sources: Iterable[Mapping[Form, int]]) -> dict[str, str]:
    """Each word's commonest written form, where it differs from the spoken one.

    Sources vote with the logarithm of their counts, so that the habits of a large one do not swamp the rest.
    """
    votes: dict[Form, float] = {}
    for forms in sources:
        capitalised = sum(count for (_, written), count in forms.items() if written[0].isupper())
        weight = 1.0 if capitalised >= _LEAST_CAPITALS * sum(forms.values()) else _LOWER_CASED_WEIGHT
        for form, count in forms.items():
            votes[form] = votes.get(form, 0.0) + weight * math.log1p(count)
    # The last form of a word wins. In a tie, lower case sorts after capitals.
    winners = dict(sorted(votes, key=lambda form: (votes[form], form[1][0].islower(), form[1])))
    return {spoken: written for spoken, written in sorted(winners.items()) if spoken != written}


def write_table(table: Mapping[str, str], path: Path) -> None:
    write_lines(path, (f"{spoken}\t{written}" for spoken, written in sorted(table.items())))


def read_table(path: Path) -> dict[str, str]:
    table = {}
    for number, line in enumerate(read_lines(path), 1):
        if len(fields := line.split()) == 2:
            table[fields[0]] = fields[1]
        elif fields:
            raise StemnetError(f"{path}, line {number}: write a spoken word, a tab, and its written form")
    return table


def apostrophe_cuts(table: Mapping[str, str]) -> dict[str, int]:
    """The length of each spoken word's stem, where an apostrophe shows it: 5 for `abedenin`, written `ABD'nin`."""
    cuts = {}
    for spoken, written in table.items():
        stem, _, suffix = written.rpartition("'")
        cut = spoken.rindex("'") if "'" in spoken else len(spoken) - len(suffix)
        if stem and suffix.islower() and 0 < cut < len(spoken):
            cuts[spoken] = cut
    return cuts


@cache
def _analyses(settings: TextSettings) -> Memo[tuple[Form, Form | None] | None]:
    return Memo(partial(_analyse, Normalizer(settings)))


def _analyse(normalizer: Normalizer, token: str) -> tuple[Form, Form | None] | None:
    """The form that a token shows in mid-sentence, and the one it shows where any word would have a capital."""
    match = _FORM.fullmatch(token if token.isalpha() else clean(token))
    spoken = normalizer.token(token) if match else ""
    if not match or not spoken or " " in spoken:
        return None
    written, stem, suffix = match.groups()
    if lower(stem) in BARE or (stem in DOTTED and "." in token) or _ROMAN.fullmatch(stem):
        return None
    form = spoken, written
    spelt = len(spoken.replace("'", "")) > len(written.replace("'", ""))
    if spelt and stem.islower():
        return None
    if written.islower() or suffix.islower() or (spelt and not suffix):
        return form, form
    plain = lower(written)
    return form, (spoken, plain) if plain != spoken and written.istitle() else None
