"""Strips derivations from a Turkish stem, as far as a known stem of the right word class remains."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from stemnet.stemmer.alignment import surface_cut
from stemnet.stemmer.network import Labels
from stemnet.stemmer.suffixes import NOUN, VERB, split_derivations, split_ending

WordClasses = Mapping[str, tuple[str, ...]]

HARDENED = str.maketrans("bcdğ", "pçtk")
SHORTEST_ROOT = 2
# A class that fewer of a stem's words show is taken for a slip in the pairs.
SMALLEST_SHARE = 0.1


def word_classes(labels: Labels) -> dict[str, tuple[str, ...]]:
    """Whether each stem is a noun, a verb or both, going by the endings that only one class takes."""
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for word, stems in labels.items():
        for stem in stems:
            cut = surface_cut(word, stem)
            fitting = [name for name in (NOUN, VERB) if split_ending(word[:cut], word[cut:], (name,)) is not None]
            # A doubled consonant can pass for the start of a suffix: `hakkı` is not `hak` and `-GI`.
            is_telling = len(fitting) == 1 and not word.startswith(word[cut - 1], cut)
            votes[stem].update(fitting if is_telling else ())
    return {
        stem: tuple(name for name in (NOUN, VERB) if seen[name] > SMALLEST_SHARE * seen.total()) or (NOUN,)
        for stem, seen in sorted(votes.items())
    }


def split_stem(stem: str, known: WordClasses) -> tuple[str, ...]:
    """The root in its dictionary form, then the derivations: `gidiş` gives `git`, `iş`."""
    classes = known.get(stem, (NOUN, VERB))
    for end in range(SHORTEST_ROOT, len(stem)):
        surface = stem[:end]
        for root in dict.fromkeys([surface, surface[:-1] + surface[-1].translate(HARDENED)]):
            for root_class in known.get(root, ()):
                if derivations := split_derivations(surface, root_class, stem[end:], classes):
                    return root, *derivations
    return (stem,)
