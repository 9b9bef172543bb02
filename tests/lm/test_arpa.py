import gzip
import random
import re

import kenlm
import numpy as np
import pytest

from stemnet.lm.arpa import read_arpa, write_arpa
from stemnet.lm.arpa_lines import LineFormat
from stemnet.lm.memory import Memory
from stemnet.lm.mixing import mix
from stemnet.lm.perplexity import perplexity
from stemnet.lm.pruning import prune
from stemnet.utils import textfile
from stemnet.utils.errors import StemnetError

CLEAN = """
\\data\\
ngram 1=5
ngram 2=3

\\1-grams:
-0.500000\t</s>
-99\t<s>\t-0.250000
-2\t<unk>
-0.625000\tev\t0.125000
-0.375000\tşu\t-12.500000

\\2-grams:
-0.100000\t<s> şu
-0.200000\tev </s>
0\tşu ev

\\end\\
"""


def rewritten(lm, text):
    return lm.arpa(read_arpa(lm.file([text], ".arpa"))).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"ngram 1=5": "ngram  1=   5", "\n": " \n"},
        {"\n": "\r\n", "\t": " "},
        {"ngram 2=3": "ngram 2=3\nngram 3=0", "\\end": "\\3-grams:\n\n\\end"},
        {"ngram 2=3": "ngram 2=3\nngram 3=0"},
        {"<unk>": "<UNK>\t0"},
        {"-99": "-inf", "-0.100000": "-1E-01", "-12.500000": "-1.25e+1", "\t0.125": "\t+.125"},
        {"-99": "0", "\n0\tşu": "\n1e-7\tşu"},
        {"\\data": "Made by some tool.\n\\data", "\\end\\": "\\end\\\nThe end."},
        {"-0.100000\t<s> şu\n": "\n", "0\tşu ev": "0\tşu ev\n-0.1\t<s> şu"},
        {"ngram 2=3": "ngram 2=5", "0\tşu ev": "0\tşu ev\n-1\t<s> <s>\n-1\t</s> ev"},
        {"ngram 1=5": "ngram 1=7", "-2\t<unk>": "-2\t<unk>\n-9\t<eps>\n-9\t#0"},
    ],
)
def test_other_toolkits_habits_give_the_clean_file(lm, changes):
    text = CLEAN
    for old, new in changes.items():
        text = text.replace(old, new)
    assert rewritten(lm, text) == CLEAN


def test_a_missing_unknown_word_gets_no_probability(lm):
    text = CLEAN.replace("1=5", "1=4").replace("-2\t<unk>\n", "")
    assert rewritten(lm, text) == CLEAN.replace("-2\t<unk>", "-99\t<unk>")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\n\\end\\\n", "", r":17: the file is cut off"),
        ("şu ev\n\n\\end\\\n", "şu", r":16: expected a log probability, 2 words"),
        ("2=3", "2=4", r":18: the header promises 4 2-grams, but 3"),
        ("1=5", "1=999999999999999", r":13: the header promises 999999999999999 1-grams, but 5"),
        ("-0.200000", "-0,2", r":15: expected a log probability"),
        ("-0.200000", "nan", r":15: expected a log probability"),
        ("-0.200000", "0.2", r":15: a log probability is above 0"),
        ("ev </s>", "ev </s> -1 -1", r":15: expected a log probability"),
        ("ev </s>", "ev yok", r":15: 'yok' is not among the unigrams"),
        ("ev </s>", "şu ev", r":16: this n-gram is also on line 15"),
        ("\t<unk>", "\tev", r":10: this n-gram is also on line 9"),
        ("\\2-grams", "\\3-grams", r":13: expected \\2-grams"),
        ("\\data\\", "bir iki", r"is not an ARPA model"),
        ("ngram 2=3", "\n".join(f"ngram {n}=3" for n in range(2, 12)), r":13: the order is above 10"),
    ],
)
def test_damage_is_refused_with_its_line(lm, old, new, message):
    with pytest.raises(StemnetError, match=message):
        rewritten(lm, CLEAN.replace(old, new))


@pytest.mark.parametrize("name", ["a.arpa", "a.arpa.gz", "a.arpa.xz"])
def test_round_trip_across_blocks(lm, tmp_path, monkeypatch, name):
    model = lm.model(lm.sentences(100, prefix="çekoslovakyalılaştıramadıklarımızdan"), 4)
    write_arpa(model, tmp_path / name)
    monkeypatch.setattr(textfile, "BLOCK_SIZE", 1000)
    assert lm.arpa(read_arpa(tmp_path / name)).read_bytes() == lm.arpa(model).read_bytes()
    if name.endswith("gz"):
        assert gzip.decompress((tmp_path / name).read_bytes()) == lm.arpa(model).read_bytes()


def test_logarithms_have_six_right_decimals():
    values = (10 ** np.random.default_rng(0).uniform(-30, 3, 20000)).astype(np.float32)
    lines = LineFormat(["a"]).lines(np.zeros((1, len(values)), np.int32), values, values).tobytes().splitlines()
    written = np.array([line.split()[::2] for line in lines], float)
    exact = np.log10(values.astype(float))
    assert np.abs(written - np.column_stack([np.minimum(exact, 0), exact])).max() < 5.2e-7


def test_missing_histories_and_suffixes_are_added_without_changing_the_model(lm):
    chance, lines = random.Random(0), lm.arpa(lm.model(lm.sentences(100), 4)).read_text(encoding="utf-8").split("\n")
    lines = [line for line in lines if "\t" not in line or " " not in line or chance.random() < 0.5]
    for n in 2, 3, 4:
        lines[n + 1] = f"ngram {n}={sum(line.count(' ') == n - 1 for line in lines[6:])}"
    holed = lm.plain(path := lm.file(lines, ".arpa"))
    whole = lm.plain(lm.arpa(read_arpa(path)))
    assert len(whole.probability) > len(holed.probability)
    for ngram in whole.probability:
        assert len(ngram) == 1 or (ngram[1:] in whole.probability and ngram[:-1] in whole.probability)
        assert whole(*ngram) == pytest.approx(holed(*ngram), rel=1e-5)


def test_fuzzed_files_are_refused_or_give_a_usable_model(lm):
    chance, text = random.Random(0), lm.file(["ş1 ş2 ş0"])
    sound = lm.arpa(other := lm.model(lm.sentences(5, words=4), 3)).read_bytes()
    splinters = [*rb"\ \end\ \data\ \2-grams: <s> </s> <unk> #0 - e e+ . 99 -99 1e999 -1e999 nan -inf 0 =".split()]
    splinters += [b"\n", b"\t", b" ", b"\r", b"\v", b"\0", b"\xff", b"\xc2\xa0", b"9" * 400, b""]
    accepted = 0
    for _ in range(1500):
        parts = re.split(rb"([\s=])", sound)
        for _ in range(chance.randint(1, 2)):
            place, new = chance.randrange(len(parts)), chance.choice(chance.choice([splinters, parts]))
            parts[place] = chance.choice([new, new, parts[place] + new, parts[place][:-1]])
        (path := text.with_suffix(".arpa")).write_bytes(b"".join(parts[: chance.randrange(20 * len(parts))]))
        try:
            model = read_arpa(path)
        except StemnetError as error:
            assert str(path) in str(error)
            continue
        accepted += 1
        assert 0 < perplexity(model, text).per_token < np.inf
        for result in model, prune(model, Memory(), size=15), mix([model, other], [0.5, 0.5], Memory()):
            assert all(np.isfinite(a).all() and (a >= 0).all() for a in result.probabilities + result.backoffs)
            if accepted % 10 == 0:
                assert kenlm.Model(str(lm.arpa(result))).order == max(result.order, 2)
    assert accepted > 100
