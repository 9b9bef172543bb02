"""The published corpora, on stand-ins. Their downloads come from a server on this machine."""

import hashlib
import shutil
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from threading import Thread

import pytest
import yaml

from stemnet.local import fleurs, issai, mediaspeech, published
from stemnet.local.corpora import IMPORTERS, corpus_inputs
from stemnet.utils.defaults import PACKAGE
from stemnet.utils.download import Download
from stemnet.utils.errors import StemnetError


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Serve a file as it is, or a folder as an archive."""
    site = tmp_path / "site"
    site.mkdir()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site))
    Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def add(path):
        pack = partial(shutil.make_archive, str(site / path.name), "gztar", path.parent, path.name)
        file = Path(pack() if path.is_dir() else shutil.copy(path, site))
        url = f"http://127.0.0.1:{server.server_port}/{file.name}"
        return Download(url, file.stat().st_size, hashlib.sha256(file.read_bytes()).hexdigest())

    yield add
    server.shutdown()
    server.server_close()


def test_mediaspeech_and_wikipedia_are_downloaded_once(tmp_path, wav, files, publish, monkeypatch, pooled, configured):
    for name in ("a.flac", "b.flac", "c.wav"):
        wav(tmp_path / "TR" / name).with_suffix(".txt").write_text(f"haber {name[0]}")
    wiki = files(tmp_path / "tur", {"tur-sentences.txt": "1\tBir cümle.\n2\tİki.\n", "tur-words.txt": "1\tbir\t9\n"})
    monkeypatch.setattr(mediaspeech, "ARCHIVE", publish(tmp_path / "TR"))
    monkeypatch.setattr(published, "WIKIPEDIA", publish(wiki))
    found = pooled("mediaspeech", wikipedia=True)
    assert {key: (u.text, u.labels) for key, u in found.items()} == {n: (f"haber {n}", {}) for n in "abc"}
    assert (tmp_path / "out/texts/wikipedia.txt").read_text("utf-8") == "Bir cümle.\nİki.\n"
    assert corpus_inputs(configured("mediaspeech")) == []
    shutil.rmtree(tmp_path / "site")
    assert pooled("mediaspeech", wikipedia=True) == found
    files(tmp_path / "out/texts", {"mine.txt": "Benim."})
    assert pooled("mediaspeech", tmp_path / "TR").keys() == found.keys()
    assert [path.name for path in (tmp_path / "out/texts").iterdir()] == ["mine.txt"]


def test_issai_keeps_its_sets(tmp_path, wav, publish, monkeypatch, imported):
    for number, name in enumerate(["Train", "Train", "Dev", "Test"]):
        wav(tmp_path / f"ISSAI_TSC_218/{name}/{number}.wav").with_suffix(".txt").write_text("evet")
    monkeypatch.setattr(issai, "ARCHIVE", publish(tmp_path / "ISSAI_TSC_218"))
    assert [list(part) for part in imported("issai").values()] == [["0", "1"], ["2"], ["3"]]


def test_fleurs_gives_the_written_transcript_and_gender(tmp_path, wav, files, publish, monkeypatch, imported):
    names, root = ["train", "dev", "test"], tmp_path / "tr_tr"
    for n, name in enumerate(names):
        wav(root / f"{name}/1{n}.wav")
        files(root, {f"{name}.tsv": f'{n}\t1{n}.wav\t"İz {n}.\tiz {n}\ti z | {n} |\t8000\tFEMALE\n'})
    monkeypatch.setattr(fleurs, "TABLES", [publish(root / f"{name}.tsv") for name in names])
    monkeypatch.setattr(fleurs, "ARCHIVES", [publish(root / name) for name in names])
    for path in (None, root):
        found = [(key, u.text, u.labels) for part in imported("fleurs", path).values() for key, u in part.items()]
        assert found == [(f"1{n}", f'"İz {n}.', {"gender": "f"}) for n in range(3)]


OLD = "client_id path sentence up_votes down_votes age gender accent locale segment", "female"
NEW = "client_id path sentence_id sentence sentence_domain up_votes age gender accents variant", "female_feminine"


@pytest.mark.parametrize(("header", "female"), [OLD, NEW])
def test_commonvoice_keeps_test_speakers_and_sentences_out(tmp_path, wav, files, imported, dropped, header, female):
    clips = [("a", '"Bir'), ("b", 'İki"'), ("b", "üç"), ("t", "Beş"), ("d", "Dört"), ("t", "Üç.")]
    rows = []
    for number, (client, sentence) in enumerate(clips):
        wav(tmp_path / f"cv/tr/clips/{number}.mp3")
        cells = {"client_id": client * 128, "path": f"{number}.mp3", "sentence": sentence, "gender": female}
        rows.append("\t".join(cells.get(column, "") for column in header.split()))
    tables = {"validated.tsv": rows, "dev.tsv": rows[4:5], "test.tsv": rows[5:]}
    files(tmp_path / "cv/tr", {name: "\n".join([header.replace(" ", "\t"), *own]) for name, own in tables.items()})
    sets = imported("commonvoice", tmp_path / "cv")
    assert [{key: u.text for key, u in part.items()} for part in sets.values()] == [
        {"0": '"Bir', "1": 'İki"'},
        {"4": "Dört"},
        {"5": "Üç."},
    ]
    assert sets["test"]["5"].labels == {"speaker": "t" * 16, "gender": "f"}
    assert [(key, reason.split(": ")[1]) for _, key, reason in dropped()] == [
        ("2", "its sentence is in dev or test"),
        ("3", "its speaker is in dev or test"),
    ]


def test_metu_spells_its_alignments_in_turkish(tmp_path, wav, files, pooled, dropped):
    root = tmp_path / "LDC2006S33/data"
    for n, word in enumerate(["CiCek", "IGdIr", "OksUrUS"]):
        wav(root / f"speech-text/s100{n}/s100{n}-000.wav")
        (root / f"speech-text/s100{n}/s100{n}.txt").write_bytes("CITY: Iğdır\nGENDER: F\n".encode("iso-8859-9"))
        files(root, {f"alignments/s100{n}/s100{n}-000.wrd": f"0 99 SIL\n99 500 bu\n500 900 {word}\n"})
    wav(root / "speech-text/s1000/s1000-001.wav")
    found = sorted((u.speaker, u.text, u.labels["gender"]) for u in pooled("metu", root.parent).values())
    assert found == [("s1000", "bu çiçek", "f"), ("s1001", "bu ığdır", "f"), ("s1002", "bu öksürüş", "f")]
    assert [key for _, key, _ in dropped()] == ["s1000-001"]


@pytest.mark.parametrize("name", ["commonvoice", "fleurs", "issai", "metu", "mediaspeech", "folder"])
def test_a_folder_that_is_not_the_corpus_is_refused(tmp_path, imported, name):
    with pytest.raises(StemnetError, match=r"holds no .*corpus.path"):
        imported(name, tmp_path)


def test_every_importer_has_an_example_with_a_readme():
    recipes = list((PACKAGE / "egs").glob("*/recipe.yaml"))
    assert {yaml.safe_load(path.read_text("utf-8"))["corpus"]["name"] for path in recipes} == set(IMPORTERS)
    assert all(path.with_name("README.md").is_file() for path in recipes)
