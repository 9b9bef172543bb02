import pytest

from stemnet.graph.dictionary import phone_set, read_dictionary, write_dictionary
from stemnet.text.lexicon import Pronunciation
from stemnet.text.pronounce import PHONES, pronounce
from stemnet.utils.errors import StemnetError


def lexicon(**words):
    return {word: [Pronunciation(tuple(p.split()), 1.0) for p in phones.split("|")] for word, phones in words.items()}


def lines(path):
    return path.read_text(encoding="utf-8").splitlines()


def test_user_lexicon_overrides_whole_words_only(tmp_path):
    user = {"ev": [Pronunciation(("E", "V"), 1.0), Pronunciation(("E", "F"), 0.25)], **lexicon(unused="Z")}
    phones = phone_set(user, by_rule=True)
    assert phones == sorted({*PHONES, "E", "V", "F", "Z"})
    assert write_dictionary(["ev", "ev+", "+de", "ev"], phones, user, tmp_path, by_rule=True) == []
    assert read_dictionary(tmp_path) == (
        {
            "+de": [Pronunciation(pronounce("de"), 1.0)],
            "<noise>": [Pronunciation(("SPN",), 1.0)],
            "<unk>": [Pronunciation(("SPN",), 1.0)],
            "ev": user["ev"],
            "ev+": [Pronunciation(pronounce("ev"), 1.0)],
        },
        phones,
    )


def test_tokens_without_pronunciation_are_listed(tmp_path):
    missing = write_dictionary(["ev", "日本", "+", "<s>", "<eps>", "#0"], sorted(PHONES), {}, tmp_path, by_rule=True)
    assert missing == lines(tmp_path / "unpronounced.txt") == ["+", "日本"]
    assert list(read_dictionary(tmp_path).lexicon) == ["<noise>", "<unk>", "ev"]


def test_without_the_rule_only_the_lexicon_speaks(tmp_path):
    assert write_dictionary(["ev", "go"], ["G", "OW"], lexicon(go="G OW"), tmp_path, by_rule=False) == ["ev"]


def test_silence_entries_of_other_recipes(tmp_path):
    user = lexicon(go="G OW", **{"!SIL": "sil|SIL", "<unk>": "GARBAGE", "[cough]": "NSN", "<s>": "SIL"})
    assert phone_set(user, by_rule=False) == ["G", "OW"]
    write_dictionary(user, ["G", "OW"], user, tmp_path, by_rule=False)
    assert lines(tmp_path / "lexicon.txt") == ["!SIL SIL", "<noise> SPN", "<unk> SPN", "[cough] SPN", "go G OW"]


def test_stresses_share_a_root_that_a_question_can_split(tmp_path):
    write_dictionary([], ["AH0", "AH1", "IY1", "p1", "p2"], {}, tmp_path, by_rule=False)
    assert lines(tmp_path / "nonsilence_phones.txt") == ["AH0 AH1", "IY1", "p1", "p2"]
    assert lines(tmp_path / "extra_questions.txt") == ["SIL SPN", "AH0", "AH1 IY1"]


@pytest.mark.parametrize("phone", ["#1", "<eps>", "a_B", "a_S"])
def test_reserved_phone_names_are_refused(phone):
    with pytest.raises(StemnetError, match=f"'word' the phone '{phone}'"):
        phone_set(lexicon(word=f"a {phone}"), by_rule=False)


def test_a_phone_outside_the_model_is_refused(tmp_path):
    with pytest.raises(StemnetError, match=r"'go'.*lacks \(OW\)"):
        write_dictionary(["go"], ["G"], lexicon(go="G OW"), tmp_path, by_rule=False)
    assert not list(tmp_path.iterdir())
