"""Whether two Turkish words are forms of one stem, by the suffix rules alone: the stemmer takes seconds to load."""

from rapidfuzz.distance import Prefix

from stemnet.stemmer.suffixes import NOUN, VERB, VOWELS, split_ending

HARD = {"b": "p", "c": "ç", "d": "t", "ğ": "k", "g": "k"}
# Almost any two letters can pass for a stem, so these few are listed.
SHORT_STEMS = {"ad", "aç", "al", "an", "at", "ay", "az", "bu", "de", "el", "et", "ev", "iç", "il", "in", "iş", "ol"}
SHORT_STEMS |= {"on", "oy", "öl", "ön", "su", "şu", "uç", "uy", "üç", "ye"}


def share_stem(first: str, second: str) -> bool:
    """`kitap` and `kitabı` do, and `kitap` and `kirada` do not."""
    first, second = first.replace("'", ""), second.replace("'", "")
    # One letter more than they share, since that one may have softened.
    longest = min(Prefix.similarity(first, second) + 1, len(first), len(second))
    return any(_readings(first, cut) & _readings(second, cut) for cut in range(longest, 1, -1))


def _readings(word: str, cut: int) -> set[tuple[str, str]]:
    """The stems, with their word classes, that could end at `cut`."""
    surface, ending = word[:cut], word[cut:]
    stems = {surface}
    if ending and ending[0] in VOWELS and surface[-1] in HARD:
        stems.add(surface[:-1] + HARD[surface[-1]])
    classes = [name for name in (NOUN, VERB) if split_ending(surface, ending, (name,)) is not None]
    return {(stem, name) for stem in stems for name in classes if cut > 2 or stem in SHORT_STEMS}
