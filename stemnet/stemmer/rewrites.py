"""How a stem's spelling changes in its words, as learned from the pairs."""

from collections import Counter, defaultdict
from typing import NamedTuple

from stemnet.stemmer.alignment import surface_cut
from stemnet.stemmer.network import Labels

# A change of the last letter that this many stems show is a rule, and may make unheard-of ones.
RULE_STEMS = 7


class Rule(NamedTuple):
    """Before one of `next_letters`, a stem's last letter `in_stem` is written `in_word`: `kitap`, `kitabı`."""

    in_word: str
    in_stem: str
    next_letters: str


class Variant(NamedTuple):
    """A spelling that stands for one known stem: `ban`, `ben`."""

    surface: str
    stem: str

    @property
    def is_shortened(self) -> bool:
        return len(self.stem) > 1 and self.surface == _shortened(self.stem)


def learn_rewrites(labels: Labels) -> tuple[list[Rule], list[Variant]]:
    changes = defaultdict(set)
    variants = set()
    for word, stems in labels.items():
        for stem in stems:
            cut = surface_cut(word, stem)
            if word[:cut] != stem:
                variants.add(Variant(word[:cut], stem))
                if word[: cut - 1] == stem[:-1] and cut < len(word):
                    changes[word[cut - 1], stem[-1]].add((Variant(word[:cut], stem), word[cut]))
    rules = []
    for letters, cases in sorted(changes.items()):
        if len(covered := {variant for variant, _ in cases}) >= RULE_STEMS:
            rules.append(Rule(*letters, "".join(sorted({next_letter for _, next_letter in cases}))))
            variants -= covered
    # A letter that some stems lose before their last (`ağız`, `ağzı`) may be lost by any (`göğüs`, `göğsü`).
    lost = Counter(variant.stem[-2] for variant in variants if variant.is_shortened)
    known = {stem for stems in labels.values() for stem in stems}
    variants |= {Variant(_shortened(stem), stem) for stem in known if len(stem) > 3 and lost[stem[-2]] > 1}
    return rules, sorted(variants)


def _shortened(stem: str) -> str:
    return stem[:-2] + stem[-1]
