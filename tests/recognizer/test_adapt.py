import errno
import re
import shutil

import kenlm
import numpy as np
import pytest

from stemnet import Recognizer
from stemnet.audio.read import read_audio
from stemnet.cli.main import main
from stemnet.graph.dictionary import Dictionary, read_dictionary
from stemnet.graph.grammar import read_full_model
from stemnet.kaldi.openfst import parse_const
from stemnet.kaldi.programs import run
from stemnet.kaldi.symbol_table import read_symbols
from stemnet.lm.arpa import read_arpa, write_arpa
from stemnet.lm.trie import spell_out
from stemnet.local.demo_voices import Session, Speaker, record
from stemnet.recognizer.adapt import adapt
from stemnet.recognizer.folder import ModelFolder, files_in
from stemnet.recognizer.word_list import Known, read_word_list
from stemnet.text.letters import ALPHABET
from stemnet.text.lexicon import Pronunciation
from stemnet.text.normalize import Normalizer
from stemnet.text.pronounce import PHONES
from stemnet.text.settings import TextSettings
from stemnet.text.written import read_forms
from stemnet.utils.errors import StemnetError

# As written, and as said.
NAMES = {
    "Pötürge": "pötürge",
    "Zübeyroğlu": "zübeyroğlu",
    "Şırvanşah": "şırvanşah",
    "Gevrekçam'dan": "gevrekçamdan",
    "Shakespeare": "şekspir",
    "Müküs'teki": "müküsteki",
}


@pytest.fixture(scope="module")
def adapted(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("adapt")
    words, text, out = folder / "adlar.txt", folder / "metin.txt", folder / "yeni, Ali'nin modeli"
    words.write_text("Pötürge\nZübeyroğlu\nŞırvanşah\nGevrekçam\nShakespeare\tşekspir\n", encoding="utf-8")
    text.write_text("Bu yıl Müküs'teki okul açıldı. Müküs'teki yol bitti.\n", encoding="utf-8")
    with pytest.raises(SystemExit) as stop:
        main(["adapt", str(model), str(out), "--words", str(words), "--text", str(text)])
    assert stop.value.code == 0
    return out


def test_missed_names_are_recognised_and_written_as_listed(recognizer, adapted, tmp_path):
    sentences = {tmp_path / f"{said}.wav": f"daha sonra {said} için bir yazı yazdı" for said in NAMES.values()}
    record(Session(Speaker("m5", (20, 25)), sentences))
    samples = np.concatenate([np.pad(read_audio(path, 16000), 8000) for path in sentences]) / 32768
    assert set(NAMES).isdisjoint(recognizer.transcribe(samples).text.split())
    with Recognizer.load(adapted) as taught:
        assert len(set(NAMES) - set(taught.transcribe(samples).text.split())) <= 1


def test_the_acoustic_model_is_kept_and_the_card_says_what_was_added(model, adapted):
    assert [file.read_bytes() for file in files_in(adapted / "acoustic")] == [
        file.read_bytes() for file in files_in(model / "acoustic")
    ]
    assert "listed_words: 5" in (adapted / "README.md").read_text(encoding="utf-8")
    assert not any(str(adapted.parent).encode() in file.read_bytes() for file in files_in(adapted))


def test_the_new_language_model_sums_to_one(adapted, tmp_path):
    model = read_full_model(adapted / "lang")
    write_arpa(model, tmp_path / "lm.arpa")
    peer, state = kenlm.Model(str(tmp_path / "lm.arpa")), kenlm.State()
    peer.BeginSentenceWrite(state)
    for word in "bu", "yıl", "okul":
        total = sum(10 ** peer.BaseScore(state, other, kenlm.State()) for other in model.vocabulary if other != "<s>")
        assert total == pytest.approx(1, abs=1e-3)
        peer.BaseScore(state, word, state := kenlm.State())


def test_the_language_model_is_read_back_from_the_folder(model, tiny_work):
    unit = ModelFolder.open(model).card["system"]["unit"]
    read, expected = read_full_model(model / "lang"), read_arpa(tiny_work / f"data/local/lm_{unit}/full.arpa")
    # The folder lacks the few tokens that have no pronunciation, and numbers the others anew.
    kept = np.isin(expected.vocabulary, read.vocabulary)
    assert read.order == expected.order and kept.mean() > 0.8
    ngrams = spell_out(expected.levels, slice(None)).T
    tokens = ngrams[kept[ngrams].all(axis=1)].ravel()
    numbers = np.searchsorted(read.vocabulary, expected.vocabulary).astype(np.int32)
    np.testing.assert_allclose(read.predict(numbers[tokens]), expected.predict(tokens), rtol=1e-4)


def test_mistakes_are_refused_before_anything_is_written(stemnet, released, tmp_path):
    own, words = shutil.copytree(released / "gmm_model", tmp_path / "model"), tmp_path / "words.txt"
    words.write_text("Ali\n", encoding="utf-8")
    assert "nothing to add" in stemnet("adapt", own, tmp_path / "new")[0]
    assert "--overwrite" in stemnet("adapt", released / "neural_model", own, "--words", words)[0]
    assert "name a folder outside" in stemnet("adapt", own, own, "--words", words, "--overwrite")[0]
    assert "not a model folder" in stemnet("adapt", own, tmp_path, "--words", words, "--overwrite")[0]
    assert "missing.txt" in stemnet("adapt", own, tmp_path / "new", "--text", tmp_path / "missing.txt")[0]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "words.txt"]
    assert ModelFolder.open(own).acoustic_kind == "gmm"


def taught(model, out, words="", text=""):
    for name, content in ("words", words), ("text", text):
        out.with_suffix(f".{name}").write_text(content, encoding="utf-8")
    texts = [out.with_suffix(".text")] if text else []
    adapt(model, out, texts=texts, words=out.with_suffix(".words") if words else None, weight=0.3)
    return out


@pytest.fixture(scope="module")
def small(released, tmp_path_factory):
    """A model of the current format that has had one name added."""
    return taught(released / "gmm_model", tmp_path_factory.mktemp("small") / "model", "Pötürge\n")


def heard(model, released):
    with Recognizer.load(model) as recognizer:
        return recognizer.transcribe(released / "speech.opus").text


def words_on_arcs(model):
    symbols = read_symbols(model / "graph/words.txt")
    return {symbols[word] for word in parse_const((model / "graph/HCLG.fst").read_bytes()).arcs["output"]}


def test_words_are_added_without_building_the_graph_or_changing_the_language_model(small, tmp_path, monkeypatch):
    monkeypatch.delattr("stemnet.recognizer.adapt_graph.write_graph")
    new = taught(small, tmp_path / "new", "Gerze\nbugün\n")
    for name in "lang/G.fst", "lang/G.carpa", "lang/words.txt":
        assert (new / name).read_bytes() == (small / name).read_bytes()
    old, symbols = (read_symbols(new / part / "words.txt") for part in ("lang", "graph"))
    assert symbols[: len(old)] == old and len(set(symbols)) == len(symbols)
    assert {"pötürge", "pötürgeden", "gerze", "gerzeye"} <= words_on_arcs(new) - set(old)


def test_a_list_in_two_parts_gives_the_graph_of_the_whole_list(released, small, tmp_path):
    in_parts = taught(small, tmp_path / "parts", "Gerze\n")
    whole = taught(released / "gmm_model", tmp_path / "whole", "Pötürge\nGerze\n")
    for name in "graph/HCLG.fst", "graph/words.txt", "written_forms.tsv":
        assert (in_parts / name).read_bytes() == (whole / name).read_bytes()


def test_listed_words_outlast_new_text(small, tmp_path):
    new = taught(small, tmp_path / "new", "Gerze\tgerse\n", "Gerze çok güzel. Jale Gerze köprüsünden geçti.\n")
    assert {"pötürge", "gerze", "gerzede"} <= words_on_arcs(new)
    assert "gerze" in read_full_model(new / "lang").vocabulary
    assert [own.phones for own in read_dictionary(new / "dict").lexicon["gerze"]] == [tuple("gerse")]


def cheapest(model, words):
    """The least cost in the graph of a sentence."""
    ids = {word: number for number, word in enumerate(read_symbols(model / "graph/words.txt"))}
    arcs = "".join(f"{place} {place + 1} {ids[word]} {ids[word]}\n" for place, word in enumerate(words.split()))
    path = run(
        ["fstcompile"],
        ["fstcompose", model / "graph/HCLG.fst", "-"],
        ["fstshortestdistance", "--reverse"],
        stdin=f"{arcs}{len(words.split())}\n".encode(),
    )
    return float(path.split()[1])


def test_a_listed_word_costs_what_the_manual_says(small, tmp_path):
    """Homophones have the same HMMs, so their sentences differ only by the words' probabilities."""
    few = taught(small, tmp_path / "few", "Gerze\nkuark\tgerzede\n")
    many = taught(few, tmp_path / "many", "".join(f"kuantum{a}{b}\n" for a in ALPHABET for b in ALPHABET))
    name, case_form, common = (cheapest(few, f"bugün {word} pötürge") for word in ("gerze", "gerzede", "kuark"))
    assert case_form - common == pytest.approx(np.log(3), abs=0.01)
    shares = 2 * (1 + 6 / 3) + 1 + len(ALPHABET) ** 2
    assert cheapest(many, "bugün gerze pötürge") - name == pytest.approx(2 * np.log(shares / 0.1 / 2000), abs=0.01)


@pytest.mark.parametrize("kind", ["gmm", "neural"])
def test_a_spliced_word_is_heard_and_nothing_else_changes(released, tmp_path, kind):
    model = shutil.copytree(released / f"{kind}_model", tmp_path / "model")
    before, lexicon = heard(model, released), model / "dict/lexiconp.txt"
    # These models know their sentences by heart. The graph is built anew from this lexicon, and so loses one word.
    lexicon.write_bytes(lexicon.read_bytes().replace(b"b a h ch e", b"z u z sh u"))
    new = taught(model, tmp_path / "new", "Shakespeare\tb a h ch e d e\n")
    assert " bahçede " in before and heard(new, released) == before.replace("bahçede", "Shakespeare")


def test_a_name_with_a_sign_lends_its_spelling_to_no_other_word(small, tmp_path):
    new = taught(small, tmp_path / "new", "TV+\ttiviplas\n")
    forms = read_forms(new / "written_forms.tsv")
    assert "teve" not in forms and (forms["tiviplas"], forms["tiviplasta"]) == ("TV+", "TV+'ta")
    assert "tiviplas" in words_on_arcs(new) and "teve" not in words_on_arcs(new)


def test_a_full_disk_is_named_and_nothing_is_left(small, tmp_path, monkeypatch):
    def copyfile(source, target):
        raise OSError(errno.ENOSPC, "No space left on device", str(source), None, str(target))

    monkeypatch.setattr(shutil, "copyfile", copyfile)
    with pytest.raises(StemnetError, match=f"no room to write in {re.escape(str(tmp_path / 'new'))}:"):
        taught(small, tmp_path / "new", "Gerze\n")
    assert not (tmp_path / "new").exists()


def entries(tmp_path, content, phones=PHONES, **changes):
    (tmp_path / "words.txt").write_text(content, encoding="utf-8")
    lexicon = {word: [Pronunciation(tuple(word))] for word in ("nice", "bordeaux")}
    known = Known(Dictionary(lexicon, list(phones)), {"bordeaux": "Bordeaux"}, by_rule=phones == PHONES)
    return read_word_list(tmp_path / "words.txt", Normalizer(TextSettings.shipped("text", **changes)), known)


@pytest.mark.parametrize(
    ("line", "spoken"),
    [
        ("C++\tsiplasplas", "siplasplas"),
        ("C#\ts i sh a r p", "sisharp"),
        ("A101\tayüzbir", "ayüzbir"),
        ("Nice\tnis", "nis"),
        ("Nice\tn i c e", "nice"),
        ("Bordeaux\tbordo", "bordeaux"),
        ("Shakespeare\tşekspir", "shakespeare"),
    ],
)
def test_a_name_goes_by_its_sound_when_its_reading_is_another_words(tmp_path, line, spoken):
    assert entries(tmp_path, line)[0][:2] == (spoken, line.partition("\t")[0])


def test_a_name_brings_its_case_forms(tmp_path):
    found = entries(tmp_path, '# adlar\nAli Işık\n\nBordeaux\t"bordo"\nkuantum\n')
    assert " ".join(entry.written for entry in found) == (
        "Ali Işık Işık'ın Işık'a Işık'ı Işık'ta Işık'tan Işık'la "
        "Bordeaux Bordeaux'nun Bordeaux'ya Bordeaux'yu Bordeaux'da Bordeaux'dan Bordeaux'yla kuantum"
    )
    assert found[2].spoken == "ışıkın" and found[9].phones == tuple("bordonun")


def test_other_languages_give_phones_as_a_lexicon_does(tmp_path):
    found = entries(tmp_path, "KALDI K AA L D IY\nO\tAA\n", ["AA", "D", "IY", "K", "L"], normalize=False)
    assert [(entry.spoken, " ".join(entry.phones)) for entry in found] == [("KALDI", "K AA L D IY"), ("O", "AA")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n", "holds no words"),
        ("Ali\nAyşe\tYılmaz\n", "line 2: after the tab"),
        ("New York\tnivyork\n", "one word"),
        ("TV+\n", "would be heard as 'teve'"),
    ],
)
def test_a_doubtful_line_is_named(tmp_path, content, message):
    with pytest.raises(StemnetError, match=message):
        entries(tmp_path, content)
