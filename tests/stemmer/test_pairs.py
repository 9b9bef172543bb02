import pytest

from stemnet.stemmer.pairs import Pair, count_words, read_pairs
from stemnet.utils.errors import StemnetError


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "pairs").write_text(text, encoding="utf-8")
        return read_pairs([tmp_path / "pairs"])

    return read


def conllu(*tokens):
    return "# text = ...\n" + "".join(
        f"{i}\t{form}\t{lemma}\t_\t_\t_\t0\t{tie}\t_\t_\n" for i, form, lemma, tie in tokens
    )


@pytest.mark.parametrize(
    "text",
    [
        "ışığı\tışık\nankarada\tankara\n",
        "\ufeffIŞIĞI\tIşık\r\n\r\nAnkara'da\tAnkara",
        'My pairs\n"Stem";"Word"\n"ışık";"ışığı"\n;\nankara;ankarada\n',
        "word,stem\nışığı,ışık\nword,stem\nankarada, ankara\n",
        "# word, stem\n" * 30 + "Stem Word\nışık ışığı\nankara ankarada\n",
        "ışığı|ışık\nankarada|ankara\n",
        "ışığı ışık\nankarada  ankara\n",
    ],
)
def test_tables_as_people_save_them(read, text):
    assert read(text) == [Pair("ışığı", "ışık"), Pair("ankarada", "ankara")]


def test_split_words_are_rejoined(read):
    text = conllu(
        ("1-2", "Evdeydi", "_", "_"),
        ("1", "Evde", "ev", "root"),
        ("2", "ydi", "i", "cop"),
        ("2.1", "gitti", "git", "_"),
        ("3", "göz", "göz", "ig"),
        ("4", "lüğü", "_", "obj"),
        ("5", ".", ".", "punct"),
    )
    assert read(text) == [Pair("evdeydi", "ev"), Pair("gözlüğü", "göz")]


def test_what_is_left_out_is_counted(read, capsys):
    assert read("evde\tev\n3te\t3\n") == [Pair("evde", "ev")]
    assert "left out 1 " in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "message"),
    [("evde\tev\nkitap\n", "pairs:2"), ("", "no pairs"), (conllu(("1", "ev", "ev", "root")) + "2\tde\n", "pairs:3")],
)
def test_a_mistake_is_located(read, text, message):
    with pytest.raises(StemnetError, match=message):
        read(text)


def test_a_late_header_does_not_cost_the_pairs_above_it(read):
    with pytest.raises(StemnetError, match="pairs:31: a new header"):
        read("evde\tev\n" * 30 + "stem\tword\nsu\tsuda\n")


def test_a_quotation_mark_in_tsv_swallows_no_pairs(read):
    assert read('"\tx\nevde\tev\nx\t"\nsuda\tsu\n') == [Pair("evde", "ev"), Pair("suda", "su")]


def test_counting_text(tmp_path):
    (tmp_path / "text").write_text("Ev, ev (İzmir'de) 1990.\n", encoding="utf-8")
    assert count_words([tmp_path / "text"]) == {"ev": 2, "izmir": 1}
