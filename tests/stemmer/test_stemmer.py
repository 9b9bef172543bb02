import json
import shutil
import subprocess
import sys
import unicodedata
from importlib.resources import files
from itertools import accumulate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stemnet import Stemmer
from stemnet.utils.errors import StemnetError


@pytest.mark.parametrize(
    ("word", "stem", "surface"),
    [
        ("kitaplarımda", "kitap", "kitap"),
        ("kitabı", "kitap", "kitab"),
        ("ağzı", "ağız", "ağz"),
        ("bana", "ben", "ban"),
        ("hakkımızda", "hak", "hakk"),
        ("elektrozayıf", "elektrozayıf", "elektrozayıf"),
        ("IŞIĞI", "ışık", "IŞIĞ"),
        ("İnsanlar", "insan", "İnsan"),
        ("Ankara'da", "ankara", "Ankara"),
        ("O’Neill’in", "o’neill", "O’Neill"),
        ("1990'larda", "1990", "1990"),
        ("1990larda", "1990", "1990"),
        ("3G", "3g", "3G"),
        ("Москва", "москва", "Москва"),
        ("", "", ""),
        ("ab" * 500, "ab" * 500, "ab" * 500),
    ],
    ids=lambda value: value[:12],
)
def test_stem_and_cut(shipped, word, stem, surface):
    [analysis] = shipped.analyse([word])
    assert (analysis.stem, word[: analysis.cut]) == (stem, surface)


@pytest.mark.parametrize("split", ["kitap lar ım da", "bakan lığ ın", "gel iyor um", "Ankara 'da ki", "ABD 'nin"])
def test_morphs(shipped, split):
    assert shipped.morphs([split.replace(" ", "")]) == [tuple(split.split())]


def test_the_root_has_no_derivations(shipped):
    assert shipped.roots(["haberliyim", "gözlükçüler", "Denizli'de"]) == ["haber", "göz", "denizli"]


def test_an_ambiguous_word_has_both_stems(shipped):
    for analysis, stems in zip(shipped.analyse(["yedi", "beyin"]), [{"yedi", "ye"}, {"beyin", "bey"}], strict=True):
        assert stems <= {analysis.stem, *(other.stem for other in analysis.alternatives)}


def test_combining_marks_and_soft_hyphens_change_nothing(shipped):
    words = [unicodedata.normalize("NFD", "Çiçeğimiz"), "çi\u00adçeğimiz"]
    assert shipped.stems(words) == ["çiçek", "çiçek"]
    assert [morphs[1:] for morphs in shipped.morphs(words)] == [("imiz",), ("imiz",)]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.text(max_size=8) | st.text("evlrdkıIİğ'1\u0307\u00ad\0 ", max_size=12), max_size=12))
def test_any_strings_are_split_without_loss(shipped, words):
    for word, morphs, analysis in zip(words, shipped.morphs(words), shipped.analyse(words), strict=True):
        assert "".join(morphs) == word
        assert all(morphs)
        assert analysis.cut in accumulate(map(len, morphs), initial=0)
        confidences = [analysis.confidence, *(other.confidence for other in analysis.alternatives)]
        assert confidences == sorted(confidences, reverse=True)
        assert 0 < sum(confidences) <= 1.0001


def test_a_stem_does_not_depend_on_the_other_words(shipped):
    words = ["evlerde", "gelmedi", "ağaçtan", "o", "evlerde", "okuyacaklarmış"]
    assert shipped.stems(iter(words)) == [shipped.stems([word])[0] for word in words]


def test_a_string_is_not_taken_for_a_list_of_letters(shipped):
    with pytest.raises(TypeError, match="list of words"):
        shipped.stems("evlerde")


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(files("stemnet.stemmer") / "shipped", tmp_path / "stemmer")


@pytest.mark.parametrize("name", ["stemmer.json", "weights.safetensors", "evidence.npz"])
def test_a_cut_off_file_is_reported(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:1000])
    with pytest.raises(StemnetError, match="damaged"):
        Stemmer.load(folder)


def test_another_format_is_refused(folder):
    (folder / "stemmer.json").write_text(json.dumps({"format": 1}))
    with pytest.raises(StemnetError, match="format 2"):
        Stemmer.load(folder)


def test_the_command_line_starts_without_torch():
    subprocess.run([sys.executable, "-c", "import sys, stemnet.cli.stem; sys.exit('torch' in sys.modules)"], check=True)
