import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stemnet.text.lexicon import Pronunciation, read_lexicon, write_lexicon
from stemnet.text.pronounce import LETTERS, PHONES, pronounce
from stemnet.utils.errors import StemnetError


@pytest.mark.parametrize(
    ("piece", "phones"),
    [
        ("çığ", "ch ih gh"),
        ("IRAK'a", "ih r a k a"),
        ("kâr", "k a r"),
        ("wax", "v a k s"),
        ("québec", "k u e b e c"),
        ("b12", ""),
        ("aмир", ""),
    ],
)
def test_letters_are_phones(piece, phones):
    assert pronounce(piece) == tuple(phones.split())


@given(st.text(LETTERS + "âîû'éß"), st.text(LETTERS + "âîû'éß"))
@settings(derandomize=True, database=None)
def test_pronunciations_hold_across_a_cut(left, right):
    assert pronounce(left + right) == pronounce(left) + pronounce(right)


def test_each_turkish_letter_has_a_phone_of_its_own():
    assert len(PHONES) == 29
    assert set(pronounce(LETTERS)) == set(PHONES)
    assert all(re.fullmatch("[a-z]+", phone) for phone in PHONES)


def test_lexicons_of_every_common_layout_are_read(tmp_path):
    lines = [";;; CMU style", "READ  R IY D", "READ(2)\tR EH D # past", "", "ev 0.5 e v", "ev\t0,8\te v", "<eps> SIL"]
    lines += ["su\t0.99\t0.1\t1.2\t1.0\ts u", "öl 2 l\t# SAMPA", "at\t0.3 a t", "ip 1\ti p"]
    (tmp_path / "lexicon").write_text("\r\n".join(lines), encoding="utf-16")
    lexicon = read_lexicon(tmp_path / "lexicon")
    assert lexicon == {
        "READ": [Pronunciation(("R", "IY", "D")), Pronunciation(("R", "EH", "D"))],
        "ev": [Pronunciation(("e", "v"), 0.8)],
        "su": [Pronunciation(("s", "u"), 0.99)],
        "öl": [Pronunciation(("2", "l"))],
        "at": [Pronunciation(("a", "t"), 0.3)],
        "ip": [Pronunciation(("i", "p"))],
    }
    write_lexicon(lexicon, tmp_path / "lexiconp.txt")
    assert (tmp_path / "lexiconp.txt").read_text(encoding="utf-8").startswith("READ 1.0 R IY D\n")
    assert read_lexicon(tmp_path / "lexiconp.txt") == lexicon


@pytest.mark.parametrize(
    ("line", "cause"),
    [("ev", "no phones"), ("ev 1.5 e v", "at most 1"), ("ev e #1", "reserves"), ("new york\tn y", "holds a space")],
)
def test_a_bad_entry_is_named(tmp_path, line, cause):
    (tmp_path / "lexicon").write_text(f"su s u\n{line}\n")
    with pytest.raises(StemnetError, match=f"line 2: .*{cause}"):
        read_lexicon(tmp_path / "lexicon")
