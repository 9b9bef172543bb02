"""The probability of a word's first letters, against sums over every way to cut them."""

import itertools
import random

import numpy as np
import pytest

from stemnet.lm import prefixes
from stemnet.lm.arrays import read_arrays, write_arrays
from stemnet.lm.corpus import Corpus
from stemnet.lm.kneser_ney import train
from stemnet.lm.memory import Memory
from stemnet.lm.model import model_vocabulary
from stemnet.lm.prefixes import Cut, Prefixes
from stemnet.text.symbols import mark

PIECES = "a", "ç", "aç", "çaç"
TOKENS = [f"{left}{piece}{right}" for piece in PIECES for left in ("", "+") for right in ("", "+")]


@pytest.fixture(params=[1, 2, 3, 4])
def model(request, tmp_path, monkeypatch):
    monkeypatch.setattr(prefixes, "LEAST_SHARE", 0)
    draw = random.Random(request.param)
    lines = (" ".join(t for _ in range(3) for t in mark(draw.choices(PIECES, k=draw.randint(1, 3)))) for _ in range(60))
    (tmp_path / "text").write_text("\n".join(lines), encoding="utf-8")
    trained = train(
        Corpus.read(tmp_path / "text", Memory()), request.param, model_vocabulary(TOKENS), Memory(), quiet=True
    )
    write_arrays(trained, tmp_path / "arrays")
    return read_arrays(tmp_path / "arrays")


def probability(model, tokens):
    return model.predict(np.array([model.vocabulary.index(token) for token in ("<s>", *tokens)], np.int32))[1:].prod()


def cuts_of(letters):
    return [own for count in range(6) for own in itertools.product(PIECES, repeat=count) if "".join(own) == letters]


def spell(scorer, history, letters):
    cuts, total = [Cut(1.0, history, "")], 1.0
    for letter in letters:
        cuts, total = scorer.extend(cuts, letter)
    return cuts, total


@pytest.mark.parametrize("word", ["a", "aç", "çaça", "açaç", "ab"])
def test_a_word_has_the_probability_of_all_its_cuts(model, word):
    scorer = Prefixes(model)
    first, history = scorer.end_word(spell(scorer, scorer.start, "ç")[0])
    second = scorer.end_word(spell(scorer, history, word)[0])[0]
    assert first * second == pytest.approx(
        sum(probability(model, ["ç", *mark(cut)]) for cut in cuts_of(word)), rel=1e-4
    )


@pytest.mark.parametrize("letters", ["a", "ça", "çaç", "aça"])
def test_a_beginning_has_the_probability_of_all_tokens_that_cover_it(model, letters):
    expected = 0
    for length in range(len(letters)):
        for cut, piece, end in itertools.product(cuts_of(letters[:length]), PIECES, ("", "+")):
            *before, last = mark([*cut, piece])
            expected += piece.startswith(letters[length:]) * probability(model, [*before, last + end])
    scorer = Prefixes(model)
    assert spell(scorer, scorer.start, letters)[1] == pytest.approx(expected, rel=1e-4)
    assert scorer.end_sentence(scorer.start) == pytest.approx(probability(model, ["</s>"]), rel=1e-4)
