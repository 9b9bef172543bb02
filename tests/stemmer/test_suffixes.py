import pytest

from stemnet.stemmer.alignment import surface_cut
from stemnet.stemmer.roots import split_stem, word_classes
from stemnet.stemmer.suffixes import split_ending, split_loosely


@pytest.mark.parametrize(
    "split",
    [
        "ev ler imiz de ki ler den",
        "kapı sı ndan",
        "göz lüğ ü",
        "kitap çı lık ta",
        "gel ebil eceğ iniz i",
        "oku yamaz",
        "yap tır ıl ma mış tı",
        "gül üyor sunuz",
        "çocuk laş arak",
        "araba yla ymış",
    ],
)
def test_legal_endings(split):
    stem, *suffixes = split.split()
    assert split_ending(stem, "".join(suffixes)) == tuple(suffixes)


@pytest.mark.parametrize(
    ("stem", "ending"),
    [("ev", "lar"), ("kitap", "da"), ("göz", "ım"), ("kapı", "ım"), ("ev", "dende"), ("göz", "lüğ"), ("göz", "lüğde")],
)
def test_endings_against_harmony_or_order(stem, ending):
    assert split_ending(stem, ending, ("noun",)) is None


def test_the_fewest_suffixes_win():
    assert split_ending("ev", "imiz") == ("imiz",)  # not im + iz


def test_only_the_first_suffix_may_break_harmony():
    assert split_loosely("saat", "lerde") == ("ler", "de")
    assert split_loosely("saat", "lerda") is None


def test_a_very_long_ending_is_left_whole():
    assert split_loosely("ev", "deki" * 1000) is None


def test_a_root_must_be_known_and_of_the_right_class():
    known = word_classes({"gitti": {"git": 1}, "gitmiyor": {"git": 1}, "kalede": {"kale": 1}, "kalem": {"kalem": 1}})
    assert split_stem("gidiş", known) == ("git", "iş")
    assert split_stem("kalem", known) == ("kalem",)
    assert split_stem("kaleci", known) == ("kale", "ci")
    assert split_stem("balıkçı", known) == ("balıkçı",)


@pytest.mark.parametrize(
    ("word", "stem", "cut"), [("evde", "ev", 2), ("kitabı", "kitap", 5), ("ağzı", "ağız", 3), ("went", "go", 2)]
)
def test_the_cut_is_where_the_stem_aligns(word, stem, cut):
    assert surface_cut(word, stem) == cut
