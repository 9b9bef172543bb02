import random
from collections import Counter, defaultdict
from functools import cache

import pytest

from stemnet.lm import corpus
from stemnet.lm.corpus import Corpus
from stemnet.lm.memory import Memory
from stemnet.lm.words import LINE_END, WordTable, as_bytes
from stemnet.text.counts import commonest, count_tokens, weighted_counts
from stemnet.utils import textfile
from stemnet.utils.errors import StemnetError


def by_the_book(lines, order):
    """Chen and Goodman's formulas on dictionaries: the probability of every n-gram of the text."""
    raw = Counter()
    for line in lines:
        words = ("<s>", *line.split(), "</s>")
        raw.update(words[i : i + n] for n in range(1, order + 1) for i in range(len(words) - n + 1))
    del raw["<s>",]
    contexts = Counter(ngram[1:] for ngram in raw)
    counts = {n: count if len(n) == order or n[0] == "<s>" else contexts[n] for n, count in raw.items()}
    seen, followers = Counter((len(ngram), count) for ngram, count in counts.items()), defaultdict(list)
    for ngram, count in counts.items():
        followers[ngram[:-1]].append(count)

    @cache
    def discount(n, count):
        k = min(count, 3)
        return k - (k + 1) * seen[n, 1] / (seen[n, 1] + 2 * seen[n, 2]) * seen[n, k + 1] / seen[n, k]

    @cache
    def probability(ngram):
        if not ngram:
            return 1 / (len(followers[()]) + 1)
        n, siblings = len(ngram), followers[ngram[:-1]]
        spared = sum(discount(n, count) for count in siblings)
        return (counts[ngram] - discount(n, counts[ngram]) + spared * probability(ngram[1:])) / sum(siblings)

    return {ngram: probability(ngram) for ngram in counts}


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_probabilities_are_chen_and_goodmans(lm, order):
    lines = lm.sentences(1500, words=3000)
    plain, expected = lm.plain(lm.arpa(lm.model(lines, order))), by_the_book(lines, order)
    assert plain.probability.keys() - expected.keys() == {("<s>",), ("<unk>",)}
    assert max(abs(plain.probability[ngram] / value - 1) for ngram, value in expected.items()) < 3e-6


@pytest.mark.parametrize("order", [1, 2, 3, 6, 10])
def test_every_order_is_proper(lm, order):
    lm.assert_proper(lm.arpa(lm.model(lm.sentences(150, seed=order), order)))


@pytest.mark.parametrize(
    ("lines", "vocabulary"),
    [
        (["bir iki", "iki üç dört", "bir", "dört bir iki üç"], None),
        (["bir"], None),
        ([" ".join(random.Random(seed).choices("aeklm", k=30)) for seed in range(100)], None),
        ([f"a b{i % 7} c{i % 5} a" for i in range(200)], ["a", "b1", "never"]),
    ],
)
def test_discounts_fall_back_with_one_note(lm, capsys, lines, vocabulary):
    path = lm.arpa(lm.model(lines, 5, vocabulary))
    assert capsys.readouterr().err.count("discounts are 0.5, 1 and 1.5") == 1
    lm.assert_proper(path)
    assert all(lm.plain(path)(word) > 1e-6 for word in vocabulary or [])


@pytest.mark.parametrize("gigabytes", [1e-4, 7e-4])
def test_the_memory_budget_changes_nothing_but_where_counts_are_kept(lm, tmp_path, capsys, monkeypatch, gigabytes):
    lines, memory = lm.sentences(8000, words=500), Memory(gigabytes, tmp_path / "spill")
    expected = lm.arpa(lm.model(lines, 4)).read_bytes()
    monkeypatch.setattr(textfile, "BLOCK_SIZE", 5000)
    monkeypatch.setattr(corpus, "WORDS_PER_BLOCK", 7000)
    assert lm.arpa(lm.model(lines, 4, memory=memory)).read_bytes() == expected
    assert capsys.readouterr().err.count("spill to disk") == 1
    assert not list((tmp_path / "spill").iterdir())


def test_odd_spaces_and_reserved_symbols_give_the_clean_model(lm, capsys):
    clean = ["bir iki üç", "iki <unk> bir", "üç bir"]
    odd = ["\ufeff<s> bir\viki\u00a0üç </s>\r", "", "<eps> #0", "\tiki <UNK> #12 <noise> bir ", "üç\u2003<s>\x01bir"]
    assert lm.arpa(lm.model(odd, 3)).read_bytes() == lm.arpa(lm.model(clean, 3)).read_bytes()
    assert "#0 #12 <eps> <noise>" in capsys.readouterr().err


def test_an_arpa_file_an_empty_text_and_one_past_the_limit_are_refused(lm, monkeypatch):
    with pytest.raises(StemnetError, match="is an ARPA model"):
        Corpus.read(lm.arpa(lm.model(["bir iki"], 2)), Memory())
    for lines in [], ["", "<s> </s>"]:
        with pytest.raises(StemnetError, match="holds no words"):
            lm.model(lines, 3)
    monkeypatch.setattr(corpus, "MAX_TOKENS", 3)
    with pytest.raises(StemnetError, match="more than 3 tokens"):
        lm.model(["bir iki üç dört"], 2)


def test_words_are_numbered_as_a_dictionary_would():
    chance, table, numbers = random.Random(0), WordTable(), {}
    for _ in range(5):
        lines = [["".join(chance.choices("aaağ!€", k=chance.randint(1, 26))) for _ in range(n % 7)] for n in range(700)]
        expected = [n for line in lines for n in [*(numbers.setdefault(w, len(numbers)) for w in line), LINE_END]]
        assert table.number(as_bytes("".join(" ".join(line) + "\n" for line in lines))).tolist() == expected
    assert table.words() == list(numbers)


def test_each_source_weighs_the_same_in_the_vocabulary(lm):
    texts = [lm.file(["madde madde madde madde fıkra bent <noise>"] * 10), lm.file(["maç gol"]), lm.file([])]
    counts = [count_tokens(text) for text in texts]
    assert counts == [Corpus.read(text, Memory()).counts() for text in texts]
    weighted = weighted_counts(counts)
    assert sum(weighted.values()) == pytest.approx(62)
    assert commonest(weighted, 4) == ["madde", "gol", "maç", "bent"]
