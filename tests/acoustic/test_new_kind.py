"""A new acoustic model is one class and one line. This one hears a tone for each phone, every 20 ms."""

from pathlib import Path

import numpy as np
import pytest

from stemnet.acoustic.hmm.viterbi import align_transcript
from stemnet.acoustic.model import KINDS, AcousticModel, load_model
from stemnet.acoustic.neural.hmms import topology
from stemnet.audio.chunking import Chunk
from stemnet.audio.settings import FeatureSettings
from stemnet.decode.paths import Weights
from stemnet.decode.settings import DecodeSettings
from stemnet.graph.dictionary import write_dictionary
from stemnet.graph.grammar import write_grammar
from stemnet.graph.hclg import write_graph
from stemnet.graph.lang import write_lang
from stemnet.graph.settings import GraphSettings
from stemnet.kaldi.programs import run
from stemnet.kaldi.symbol_table import read_symbols
from stemnet.lm.arpa import read_arpa
from stemnet.recognizer.graph_engine import GraphEngine

PHONES = ["SIL", "SPN", "a", "e", "l", "m", "v"]
WORDS = ["al", "elma", "ev", "lale"]
FRAME = 320


class ToneModel(AcousticModel):
    frame_seconds = 0.02
    scale = 10.0

    def features(self, samples):
        return np.abs(np.fft.rfft(samples.reshape(-1, FRAME)))[:, 1 : 1 + len(PHONES)]

    def scores(self, features, adaptation):
        names, columns = read_symbols(self.folder / "phones.txt"), np.zeros(self.transitions.pdf_count, int)
        for phone, pdf in zip(self.transitions.phones[1:], self.transitions.pdfs[1:], strict=True):
            columns[pdf] = PHONES.index(names[phone].partition("_")[0])
        return np.log(features / features.sum(axis=1, keepdims=True) + 1e-4)[:, columns].astype(np.float32)


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setitem(KINDS, "tones", f"{__name__}:ToneModel")
    monkeypatch.chdir(tmp_path)
    lang, settings = Path("lang"), GraphSettings.shipped("graph")
    write_dictionary(WORDS, PHONES[2:], None, Path("dict"), by_rule=True)
    write_lang(Path("dict"), lang, settings)
    unigrams = [f"-1 {word}" for word in ("<s>", "</s>", *WORDS)]
    Path("lm.arpa").write_text("\n".join(["\\data\\", "ngram 1=6", "\\1-grams:", *unigrams, "\\end\\", ""]))
    write_grammar(read_arpa(Path("lm.arpa")), lang)
    Path("topo").write_text("\n".join(topology(sorted(map(int, (lang / "phones/sets.int").read_text().split())))))
    run(["gmm-init-mono", "topo", 1, "final.mdl", "-"], ["copy-tree", "--binary=false", "-", "tree"])
    Path("phones.txt").symlink_to("lang/phones.txt")
    write_graph(lang, Path(), Path("graph"), settings)
    return load_model("tones", Path(), FeatureSettings.shipped("features"))


def play(phones):
    """A tenth of a second of each. A dot is a pause."""
    cycles = np.repeat([1 + PHONES.index(phone.replace(".", "SIL")) for phone in phones], 5 * FRAME)
    return np.float32(9000 * np.sin(2 * np.pi * cycles * np.arange(len(cycles)) / FRAME))


def test_it_decodes_at_its_own_frame_rate(model):
    engine, samples = GraphEngine(model, Path("graph"), None, DecodeSettings.shipped("decode")), play(".elma..evlale.")
    heard = [
        engine.segment(decoded, Weights(10, 0))
        for recording in engine.decode([[Chunk(3, 4.4, samples)]], threads=1, one_speaker=False)
        for decoded in recording
    ]
    assert [(word.text, word.start, word.end, word.confidence) for word in heard[0].words] == [
        ("elma", 3.1, 3.5, 1),
        ("ev", 3.7, 3.9, 1),
        ("lale", 3.9, 4.3, 1),
    ]


def test_it_aligns_at_its_own_frame_rate(model):
    scores = model.scores(model.features(play("..ev.al")), None)
    ids = align_transcript("ev al", scores, Path("lang"), Path("tree"), model.transitions, acoustic_scale=1)
    starts, names = model.transitions.phone_starts(ids), read_symbols(Path("phones.txt"))
    assert [names[phone] for phone in model.transitions.phones[ids[starts]]] == [
        "SIL",
        "e_B",
        "v_E",
        "SIL",
        "a_B",
        "l_E",
    ]
    assert starts * model.frame_seconds == pytest.approx([0, 0.2, 0.3, 0.4, 0.5, 0.6])
