import json
import os
import sys

import pytest

from stemnet.lm.arpa import read_arpa
from stemnet.lm.build import build_language_model
from stemnet.lm.perplexity import perplexity
from stemnet.lm.settings import LmSettings
from stemnet.utils.errors import StemnetError

PIECES = {f"ş{n}": (f"ş{n // 6}+", f"+{n % 6}") if n > 5 else (f"ş{n}",) for n in range(60)}
TOKENS = sorted({token for tokens in PIECES.values() for token in tokens})

# Records its arguments and the text that it was given, and hands back a fixed model.
STAND_IN = """#!{python} -IS
import json, shutil, sys
options = dict(zip(sys.argv, sys.argv[1:]))
text = open(options["-text"], encoding="utf-8").read() if "-text" in options else None
with open({calls!r}, "a") as file:
    print(json.dumps([" ".join([sys.argv[0].rpartition("/")[2], *sys.argv[1:]]), text]), file=file)
if "-bogus" in sys.argv:
    sys.exit("unknown option -bogus")
for path in sys.argv:
    if path == "vocabulary" or path[0].isdigit() and path.endswith(".arpa"):
        open(path).close()
shutil.copy({model!r}, options.get("-write-lm") or options["-lm"])
"""


@pytest.fixture
def build(lm, tmp_path):
    def run(sources, dev=None, vocabulary=TOKENS, pieces=PIECES, **changes):
        paths = [lm.file(lines) for lines in sources], dev and lm.file(dev), tmp_path / "full", tmp_path / "graph"
        settings = LmSettings.shipped("lm", **changes)
        return build_language_model(*paths, order=4, vocabulary=vocabulary, pieces=pieces, settings=settings)

    return run


@pytest.fixture
def srilm_calls(lm, tmp_path, monkeypatch):
    calls, model = tmp_path / "calls", lm.arpa(lm.model(["ş0 ş1 ş2", "ş1+ +0 ş0"], 4, TOKENS))
    for name in "ngram-count", "ngram":
        (tmp_path / name).write_text(STAND_IN.format(python=sys.executable, calls=str(calls), model=str(model)))
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    return lambda: [json.loads(line) for line in calls.read_text().splitlines()]


def test_both_models_are_proper_and_as_the_summary_says(lm, build, tmp_path):
    dev = [*lm.sentences(50, seed=3), "yok"]
    sources = [lm.sentences(40), [], lm.sentences(400, seed=1), lm.sentences(200, words=9)]
    summary = json.loads(json.dumps(build(sources, dev, [*TOKENS, "hiç", "<noise>"], graph_ngrams=300)))
    assert summary["pruned"] and sum(summary["graph_ngrams"]) == 300
    assert sum(summary["weights"]) == pytest.approx(1)
    assert summary["weights"][1] == 0 and summary["weights"][2] > 0.5
    assert summary["oov_rate"] == pytest.approx(100 / len(" ".join(dev).split()))
    for name, key in ("full", "perplexity_per_word"), ("graph", "graph_perplexity_per_word"):
        lm.assert_proper(tmp_path / name)
        model = read_arpa(tmp_path / name)
        assert model.counts == summary[f"{name}_ngrams"]
        assert set(model.vocabulary) == {*TOKENS, "hiç", "<s>", "</s>", "<unk>"} and lm.plain(tmp_path / name)("hiç")
        assert perplexity(model, lm.file(dev), PIECES).per_word == pytest.approx(summary[key], rel=1e-5)


def test_pieces_give_the_model_of_the_marked_text(lm, build, tmp_path):
    lines = lm.sentences(100)
    assert not build([lines])["pruned"]
    marked = [" ".join(token for word in line.split() for token in PIECES[word]) for line in lines]
    assert (tmp_path / "graph").read_bytes() == lm.arpa(lm.model(marked, 4, TOKENS)).read_bytes()


def test_a_marker_inside_a_word_never_reaches_the_model(build, tmp_path):
    build([["ev ev+ +de"]], vocabulary=["ev"], pieces=None)
    assert "+" not in (tmp_path / "full").read_text()


def test_a_fixed_weight_is_that_of_all_general_text(lm, build):
    sources = [lm.sentences(30, seed=seed) for seed in range(3)]
    assert build(sources)["weights"] == [0.5, 0.25, 0.25]
    assert build(sources, weight=0)["weights"] == [1, 0, 0]
    assert build(sources, lm.sentences(9, seed=4), weight=0.2)["weights"][0] == 0.8
    assert build(sources, [""], weight=1)["weights"] == [0, 0.5, 0.5]


def test_spilling_changes_neither_model(lm, build, tmp_path):
    sources, results = [lm.sentences(6000, seed=seed) for seed in range(2)], []
    for gigabytes in 2, 2e-4:
        build(sources, memory_gb=gigabytes, graph_ngrams=1000)
        results.append([(tmp_path / name).read_bytes() for name in ("full", "graph")])
    assert results[0] == results[1]


def test_srilm_estimates_mixes_and_prunes(build, srilm_calls, tmp_path):
    summary = build([["ş6 yok", "ş1"], ["ş2"], ["ş3"]], toolkit="srilm", prune_threshold=1e-7, graph_ngrams=25)
    count = "ngram-count -order 4 -unk -vocab vocabulary -text text -lm result.arpa -kndiscount -interpolate"
    ngram, write = "ngram -order 4 -unk -lm 0.arpa", "-write-lm result.arpa"
    assert srilm_calls() == [
        *([f"{count} -gt3min 1 -gt4min 1", text] for text in ("ş1+ +0 <unk>\nş1\n", "ş2\n", "ş3\n")),
        [f"{ngram} -lambda 0.500000000 -mix-lm 1.arpa -mix-lm2 2.arpa -mix-lambda2 0.250000000 {write}", None],
        [f"{ngram} -prune 1e-07 {write}", None],
    ]
    assert sum(summary["graph_ngrams"]) == 25
    assert not list(tmp_path.glob(".partial*"))


def test_the_users_srilm_options_replace_ours(build, srilm_calls):
    build([["ş1"]], toolkit="srilm", srilm_options=["-wbdiscount", "-gt4min", 2])
    assert srilm_calls()[0][0].endswith("-lm result.arpa -gt3min 1 -wbdiscount -gt4min 2")
    with pytest.raises(StemnetError, match="unknown option -bogus"):
        build([["ş1"]], toolkit="srilm", srilm_options=["-bogus"])


def test_missing_srilm_is_named(build, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(StemnetError, match="ngram-count was not found"):
        build([["ş1"]], toolkit="srilm")
