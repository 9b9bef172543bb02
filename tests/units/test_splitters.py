import shutil

import pytest
from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer

from stemnet.stemmer.stemmer import Stemmer
from stemnet.units import sentencepieces
from stemnet.units.registry import load_units, train_units
from stemnet.units.table import read_unit_table
from stemnet.utils.errors import StemnetError


def test_kks_cuts_at_the_stem_or_at_the_apostrophe():
    words = ["kesildiği", "evlerde", "kalemlerde", "ankara'daki"]
    model = train_units("kks", [dict.fromkeys(words, 1)], 1000, apostrophes={"kalemlerde": 8})
    assert model.split(words) == [("kes+", "+ildiği"), ("ev+", "+lerde"), ("kalemler+", "+de"), ("ankara+", "+'daki")]


def test_a_model_carries_its_own_stemmer(counts, tmp_path):
    Stemmer.load().save(tmp_path / "own")
    train_units("kks", [counts], 1000, stemmer=tmp_path / "own").save(tmp_path / "model")
    shutil.rmtree(tmp_path / "own")
    assert load_units(tmp_path / "model").splitter.split(["kitaplardan"]) == [("kitap", "lardan")]
    train_units("kks", [counts], 1000).save(tmp_path / "model")
    assert not (tmp_path / "model/stemmer").exists()


def test_replacing_a_model_keeps_the_users_files_beside_its_stemmer(tmp_path):
    Stemmer.load().save(tmp_path / "stemmer")
    (tmp_path / "stemmer/notes.txt").write_text("mine")
    train_units("kks", [{"evde": 1}], 1000).save(tmp_path)
    assert [path.name for path in (tmp_path / "stemmer").iterdir()] == ["notes.txt"]
    assert load_units(tmp_path).splitter.split(["kitaplardan"]) == [("kitap", "lardan")]


def test_no_word_is_analysed_twice_even_after_saving(counts, tmp_path, monkeypatch):
    model = train_units("kks", [counts], 1000)
    model.save(tmp_path)
    monkeypatch.delattr(Stemmer, "analyse")
    assert load_units(tmp_path).split(list(counts)) == model.split(list(counts))


@pytest.mark.parametrize("unit", ["bpe", "unigram"])
def test_sentencepiece_reads_the_saved_model(unit, counts, tmp_path):
    model = train_units(unit, [counts], 1000)
    model.save(tmp_path)
    library = SentencePieceProcessor(model_file=str(tmp_path / "sentencepiece.model"))
    for word, tokens in zip(counts, model.split(list(counts)), strict=True):
        assert " ".join(library.encode(word, out_type=str)).lstrip("▁ ") == " ".join(tokens).replace("+", "")


def test_a_large_text_is_scaled_down_for_the_unigram_trainer(counts, monkeypatch):
    monkeypatch.setattr(sentencepieces, "MOST_UNIGRAM_WORDS", counts.total())
    small, large = (
        sentencepieces.train_sentencepiece({word: times * count for word, count in counts.items()}, 200, "unigram")
        for times in (1, 100)
    )
    assert small.serialized_model_proto() == large.serialized_model_proto()


def test_hugging_face_reads_the_saved_wordpiece(counts, tmp_path):
    train_units("wordpiece", [counts], 1000).save(tmp_path)
    library = Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    ids = library.encode("denizlerden jf").ids
    assert [library.id_to_token(number) for number in ids] == ["denizlerden", "j", "##f"]
    assert library.decode(ids) == "denizlerden jf"


def test_suffixes_are_whole_symbols(counts, tmp_path):
    model = train_units("wordpiece_morph", [counts, {"kalemlere": 1000}], 1000)
    model.save(tmp_path)
    assert model.split(["kalemlere"]) == [("kalem+", "+ler+", "+e")]
    assert model.splitter.with_symbols(["kalemlere", "ev"]) == ["kalem<ler><e>", "ev"]
    library = Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    assert list(map(library.id_to_token, library.encode("kalem<ler><e> ev").ids)) == ["kalem", "<ler>", "<e>", "ev"]
    assert "kalem<ler><i>" in (tmp_path / "tokenizer.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "content",
    [
        "ışığa\tışığ a\n",
        "word\tpieces\r\n\r\nIşığa\tIşığ+a\r\n",
        '"ışığa";"ışığ a"\n',
        "ışığa ışığ a\n",
        "ışığa\tışığ\ta\n",
        "ışığa\tışık\tışığ a\n",
        "Işığ’a\tIşığ ’a\n",
        "ışığa\tışığ a, ışı ğa\nışığa\tışığa\n",
    ],
)
def test_tables_as_people_save_them(content, tmp_path):
    (tmp_path / "table").write_text(content, encoding="utf-8", newline="")
    assert read_unit_table(tmp_path / "table")["ışığa"][0] == ("ışığ", "a")


def test_pieces_that_do_not_spell_their_word_are_refused(tmp_path):
    (tmp_path / "table").write_text("evde\tev de\nkitabı\tkitap ı\n", encoding="utf-8")
    with pytest.raises(StemnetError, match="table:2: 'kitap ı' does not spell 'kitabı'"):
        read_unit_table(tmp_path / "table")


def test_a_bare_word_list_is_not_a_table(tmp_path):
    (tmp_path / "table").write_text("evde\nkitabı\n", encoding="utf-8")
    with pytest.raises(StemnetError, match="splits no word"):
        read_unit_table(tmp_path / "table")
