import math
import random
from collections import Counter

import kenlm
import numpy as np
import pytest

from stemnet.lm.corpus import Corpus
from stemnet.lm.marginals import marginals
from stemnet.lm.memory import Memory
from stemnet.lm.mixing import mix, tune_weights
from stemnet.lm.model import with_backoffs
from stemnet.lm.perplexity import perplexity
from stemnet.lm.pruning import prune
from stemnet.lm.trie import spell_out


@pytest.mark.parametrize("seed", range(8))
def test_any_mixture_and_its_pruning_are_proper(lm, seed):
    chance = random.Random(seed)
    models = [
        lm.model(lm.sentences(chance.choice([3, 200]), chance.choice([3, 20, 60]), seed + part), chance.randint(1, 5))
        for part in range(chance.randint(2, 4))
    ]
    weights = np.random.default_rng(seed).dirichlet(np.ones(len(models)))
    mixture = mix(models, weights, Memory())
    lm.assert_proper(path := lm.arpa(mixture))
    parts, plain = [lm.plain(lm.arpa(model)) for model in models], lm.plain(path)
    assert plain.probability.keys() == set().union(*(part.probability for part in parts))
    for ngram, value in plain.probability.items():
        assert math.isclose(value, weights @ [part(*ngram) for part in parts], rel_tol=1e-5, abs_tol=1e-30)

    size = chance.randint(mixture.counts[0], sum(mixture.counts))
    pruned = prune(mixture, Memory(), size=size)
    assert sum(pruned.counts) == size
    lm.assert_proper(lm.arpa(pruned))


def test_histories_that_every_word_follows_sum_to_one(lm):
    chance, letters = random.Random(0), ["a", "b", "<unk>"]
    models = [lm.model([" ".join(chance.choices(letters, k=9)) for _ in range(300)], order) for order in (3, 4)]
    lm.assert_proper(lm.arpa(mixture := mix(models, [0.3, 0.7], Memory())))
    lm.assert_proper(lm.arpa(prune(mixture, Memory(), size=60)))


def test_tuned_weights_follow_the_dev_text(lm):
    models = [lm.model(lm.sentences(500, prefix=prefix), 1) for prefix in "abc"]
    lines = [" ".join(lm.sentences(count, seed=1, prefix=prefix)) for prefix, count in [("a", 600), ("b", 200)]]
    dev = Corpus.read(lm.file(lines), Memory())
    assert tune_weights(models, dev) == pytest.approx([0.75, 0.25, 0], abs=0.02)
    assert tune_weights(models, dev, first_weight=0.5) == pytest.approx([0.5, 0.5, 0], abs=0.003)


def test_marginals_match_text_drawn_from_the_model(lm):
    model = lm.model(lm.sentences(200, words=5), 3)
    plain, chance, seen, history, draws = lm.plain(lm.arpa(model)), random.Random(0), Counter(), ("<s>",), 40000
    for _ in range(draws):
        ngram = (*history, *chance.choices(plain.words, [plain(*history, word) for word in plain.words]))
        seen.update(ngram[start:] for start in range(len(ngram)))
        history = ("<s>",) if ngram[-1] == "</s>" else ngram[-2:]
    for depth, expected in enumerate(marginals(model, Memory()).after):
        ngrams = np.array(model.vocabulary)[spell_out(model.levels[: depth + 1], slice(None)).T].tolist()
        observed = np.array([seen[tuple(ngram)] for ngram in ngrams])
        assert (np.abs(observed - draws * expected) < 5 * np.sqrt(draws * expected) + 2).all()


def test_refitting_beats_the_same_ngrams_with_their_old_probabilities(lm):
    model, dev = lm.model(lm.sentences(4000), 4), lm.file(lm.sentences(1500, seed=1))
    pruned, plain = prune(model, Memory(), size=300), lm.plain(lm.arpa(model))
    old = [
        np.array([plain(*ngram) for ngram in np.array(model.vocabulary)[words.T].tolist()], np.float32)
        for words in (spell_out(pruned.levels[:n], slice(None)) for n in range(1, pruned.order + 1))
    ]
    unfitted = with_backoffs(model.vocabulary, pruned.levels, old, Memory())
    assert perplexity(pruned, dev).per_token < 0.95 * perplexity(unfitted, dev).per_token


def test_thresholds_and_sizes_shrink_the_model_step_by_step(lm, capsys):
    model = lm.model(lm.sentences(500), 3)
    assert prune(model, Memory(), threshold=0) is prune(model, Memory(), size=10**6) is model
    sizes = [sum(prune(model, Memory(), threshold=threshold).counts) for threshold in (1e-5, 1e-4, 1e-3, 1)]
    assert sum(model.counts) > sizes[0] > sizes[1] > sizes[2] > sizes[3] == model.counts[0]
    assert sum(prune(model, Memory(), threshold=1e-4, size=sizes[0]).counts) == sizes[1]
    assert sum(prune(model, Memory(), threshold=1e-4, size=sizes[2]).counts) == sizes[2]
    lm.assert_proper(lm.arpa(unigrams := prune(model, Memory(), size=5)))
    assert unigrams.counts == model.counts[:1]
    assert "nothing but the" in capsys.readouterr().err


def test_perplexity_is_kenlms(lm):
    model, lines = lm.model(lm.sentences(300), 4), lm.sentences(100, words=70, seed=1)
    scores = [
        score for peer in [kenlm.Model(str(lm.arpa(model)))] for line in lines for score in peer.full_scores(line)
    ]
    known = [log for log, _, unknown in scores if not unknown]
    result = perplexity(model, lm.file(lines))
    assert result.per_token == result.per_word == pytest.approx(10 ** -np.mean(known), rel=1e-5)
    assert result.unknown_tokens == result.unknown_words == len(scores) - len(known) > 0
    assert (result.sentences, result.tokens) == (100, len(scores) - 100)


def test_perplexity_per_word_joins_pieces(lm):
    model = lm.model(["ev+ +ler+ +de o", "o ev+ +de", "ev"], 3)
    marked = perplexity(model, lm.file(["ev+ +ler+ +de o", "ev+ +de"]))
    assert (marked.tokens, marked.words) == (6, 3)
    assert marked.per_word ** (3 + 2) == pytest.approx(marked.per_token ** (6 + 2))
    pieces = {
        "evlerde": ["ev+", "+ler+", "+de"],
        "o": ["o"],
        "evde": ["ev+", "+de"],
        "evsizde": ["ev+", "+siz+", "+de"],
    }
    assert perplexity(model, lm.file(["evlerde o", "evde"]), pieces) == marked
    unknown = perplexity(model, lm.file(["evsizde o kedi"]), pieces)
    assert (unknown.tokens, unknown.unknown_tokens, unknown.words, unknown.unknown_words) == (5, 2, 3, 2)
