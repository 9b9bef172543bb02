"""Whether two Turkish words are forms of one stem.

This takes the shipped stemmer's word lists and the suffix rules, but not its network: torch takes seconds to load.
"""

import json
from collections.abc import Iterator
from functools import cache, lru_cache

from stemnet.stemmer.settings import SHIPPED
from stemnet.stemmer.suffixes import NOUN, VERB, VOWELS, split_ending
from stemnet.stemmer.words import LONGEST_WORD
from stemnet.utils.defaults import PACKAGE

HARD = {"b": "p", "c": "ç", "d": "t", "ğ": "k", "g": "k"}
# Almost any two letters can pass for a stem, so those count only when they are listed.
SHORTEST_GUESS = 3


def share_stem(first: str, second: str) -> bool:
    """`kitap` and `kitabı` do, and `soruyu` and `sorunlar` do not."""
    first, second = first.replace("'", ""), second.replace("'", "")
    if first[:1] != second[:1] or max(len(first), len(second)) > LONGEST_WORD:
        return False
    stems = _known_stem(first), _known_stem(second)
    if all(stems):
        return stems[0] == stems[1]
    return any(len(stem) >= SHORTEST_GUESS for stem, _ in set(_readings(first)).intersection(_readings(second)))


@cache
def _word_lists() -> dict:
    return json.loads((PACKAGE / "stemmer" / SHIPPED / "stemmer.json").read_bytes())


@lru_cache(1 << 16)
def _known_stem(word: str) -> str | None:
    if attested := _word_lists()["exceptions"].get(word):
        return max(attested, key=attested.get)
    classes = _word_lists()["word_classes"]
    return next((stem for stem, name in _readings(word) if name in classes.get(stem, ())), None)


def _readings(word: str) -> Iterator[tuple[str, str]]:
    """Each stem, with its word class, that the rest of the word is a legal ending of. The longest comes first."""
    for cut in range(len(word), 1, -1):
        surface, ending = word[:cut], word[cut:]
        for name in NOUN, VERB:
            if split_ending(surface, ending, (name,)) is not None:
                yield surface, name
                if ending and ending[0] in VOWELS and surface[-1] in HARD:
                    yield surface[:-1] + HARD[surface[-1]], name
