import math
import random
from itertools import combinations, product

import pytest

from stemnet.units.morf import Morf, MorfWithEndings
from stemnet.units.morph_lexicon import END, LETTER_COST, STEM, SUFFIX, MorphLexicon
from stemnet.units.registry import train_units
from stemnet.units.splits import cut_at


def test_morphs_of_a_regular_language_are_found(language, counts):
    splits = train_units("morf", [counts], 1000).splitter.split(list(language))
    assert sum(found == morphs for found, morphs in zip(splits, language.values(), strict=True)) > 0.75 * len(splits)


def test_only_suffixes_are_merged():
    lexicon = MorphLexicon([{"baş": 1, "bakan": 1}, {"lar": 1, "dan": 1, "ı": 1}], [[1, 1, 1], [1, 1, 1]])
    assert Morf(lexicon).split(["başbakanlardan"]) == [("baş", "bakan", "lar", "dan")]
    words = ["başbakanlardan", "başıbakanları"]
    assert MorfWithEndings(lexicon).split(words) == [("baş", "bakan", "lardan"), ("baş", "ı", "bakan", "ları")]


@pytest.mark.parametrize(("count", "learned"), [(5, False), (6, True)])
def test_only_words_seen_more_than_five_times_teach_morphs(counts, count, learned):
    model = train_units("morf", [counts, {"zürafa": count - 2}, {"zürafa": 2}], 1000)
    assert ("zürafa" in model.splitter.lexicon.morphs[STEM]) == learned


def test_the_search_finds_what_trying_every_split_finds():
    rng = random.Random(0)
    strings = ["".join(letters) for length in (1, 2, 3) for letters in product("abç", repeat=length)]
    morphs = [{morph: rng.uniform(1, 9) for morph in rng.sample(strings, 15)} for _ in (STEM, SUFFIX)]
    lexicon = MorphLexicon(morphs, [[rng.uniform(0, 3) for _ in range(3)] for _ in range(2)])

    def cost(pieces):
        return min(
            sum(
                morphs[category].get(piece, LETTER_COST if len(piece) == 1 else math.inf)
                + lexicon.transitions[category][following]
                for piece, category, following in zip(pieces, (STEM, *rest), (*rest, END), strict=True)
            )
            for rest in product((STEM, SUFFIX), repeat=len(pieces) - 1)
        )

    words = ["".join(rng.choices("abçx", [5, 5, 5, 1], k=rng.randint(1, 6))) for _ in range(60)]
    for word, found in zip(words, lexicon.split(words, merge_suffixes=False), strict=True):
        every = (cut_at(word, cuts) for n in range(len(word)) for cuts in combinations(range(1, len(word)), n))
        assert "".join(found) == word
        assert cost(found) == pytest.approx(min(map(cost, every)))
