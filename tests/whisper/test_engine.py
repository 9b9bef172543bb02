"""whisper-tiny on synthetic speech, through the commands and the class that users call."""

import json
import random

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from stemnet import Normalizer, Recognizer, StemnetError
from stemnet.audio.chunking import Chunk
from stemnet.cli.main import app
from stemnet.decode.score import score
from stemnet.local.demo import treebank_sentences
from stemnet.recognizer.adapt import adapt
from stemnet.recognizer.word_list import read_names, save_names
from stemnet.transcript.segment import Segment, Word, respelt

TINY, RATE = "openai/whisper-tiny", 16000
ENGLISH = [
    "the weather will be cold and wet tomorrow morning",
    "please bring the children to the station before noon",
    "she has been working at the hospital for many years",
    "nobody knows where the old man keeps his money",
    "we should talk about this again next week",
    "my brother wants to buy a house in the country",
    "they are going to open a new school in this town",
    "the president will speak to the people on television",
    "it is important to drink enough water every day",
    "how much does it cost to travel by train",
]
TURKISH = [
    "bu konuda yeni bir karar alındı",
    "yarın sabah erkenden yola çıkacağız",
    "çocuklar bahçede oyun oynuyordu",
    "şehrin en büyük hastanesi burada bulunuyor",
    "dün akşam arkadaşlarımla birlikte yemek yedik",
    "ülkenin kuzeyinde hava daha soğuk olacak",
    "üniversite öğrencileri için yeni bir program başlatıldı",
    "bu kitap yirmi yıl önce yazılmıştır",
]


def joined(clips):
    """One recording, and each clip's start and end in it."""
    edges = np.cumsum([part for clip in clips for part in (RATE, len(clip))]).reshape(-1, 2) / RATE
    return np.concatenate([np.pad(clip, (RATE, 0)) for clip in clips]), edges


def wer(sentences, text):
    return score({"": " ".join(sentences).split()}, {"": text.split()}).wer


@pytest.fixture(scope="module")
def english():
    return Recognizer.load(TINY, language="en")


@pytest.fixture(scope="module")
def turkish():
    return Recognizer.load(TINY)


@pytest.fixture(scope="module")
def adapted(tmp_path_factory):
    """Its text has the words of TURKISH, but none of its sentences."""
    folder = tmp_path_factory.mktemp("adapted")
    words, draw = " ".join(TURKISH).split(), random.Random(0)
    lines = [*treebank_sentences("wiki"), *(" ".join(draw.sample(words, 6)) for _ in range(300))]
    (folder / "text").write_text("\n".join(lines), encoding="utf-8")
    done = CliRunner().invoke(app, ["adapt", TINY, str(folder / "model"), "--text", str(folder / "text")])
    assert done.exit_code == 0, done.exception
    return folder / "model"


def test_a_recording_of_several_windows_loses_no_sentence_and_has_its_times(speak, tmp_path):
    samples, edges = joined(speak(ENGLISH, "en"))
    soundfile.write(tmp_path / "talk.mp3", samples, RATE)
    done = CliRunner().invoke(
        app, ["transcribe", TINY, str(tmp_path / "talk.mp3"), "--language", "en", "--spoken", "-f", "json"]
    )
    result = json.loads(done.stdout)
    assert wer(ENGLISH, result["text"]) < 15
    # Each clip has 0.2 s of silence at both ends.
    spans = np.array([(segment["start"], segment["end"]) for segment in result["segments"]])
    assert spans == pytest.approx(edges + np.array([0.2, -0.2]), abs=0.45)
    times = [
        time for segment in result["segments"] for word in segment["words"] for time in (word["start"], word["end"])
    ]
    assert times == sorted(times)


def test_recordings_do_not_affect_each_other_and_one_may_fail(english, speak):
    first, second = ([Chunk(5, 5 + len(clip) / RATE, clip.astype(np.float32))] for clip in speak(ENGLISH[:2], "en"))

    def broken():
        yield from second
        raise StemnetError("cut off")

    (alone,) = (list(own) for own in english.transcribe_chunks([first]))
    failing, empty, together = english.transcribe_chunks([broken(), [], first])
    assert "station" in next(failing).text and list(empty) == [] and list(together) == alone
    with pytest.raises(StemnetError, match="cut off"):
        next(failing)
    assert alone[0].alternatives and alone[0].text not in alone[0].alternatives


@pytest.mark.parametrize("method", ["silero", "none"])
def test_silence_noise_and_a_tune_give_no_words(turkish, method):
    times = np.arange(12 * RATE) / RATE
    tune = sum(
        np.sin(2 * np.pi * harmonic * times * 220 * 2 ** (times // 0.4 * 7 % 12 / 12)) / harmonic
        for harmonic in (1, 2, 3)
    )
    sounds = 0 * times, np.random.default_rng(0).normal(0, 0.1, len(times)), 0.2 * tune
    assert [list(own) for own in turkish.transcribe_chunks(turkish.chunks(s, method=method) for s in sounds)] == [
        []
    ] * 3


def test_a_language_model_lowers_the_wer_on_turkish(turkish, adapted, speak):
    samples, _ = joined(speak(TURKISH))
    before, after = (
        wer(TURKISH, own.transcribe(samples, spoken=True).text) for own in (turkish, Recognizer.load(adapted))
    )
    assert after < min(0.9 * before, 60)


def test_names_are_put_right_and_other_words_stay(english, speak, tmp_path):
    (tmp_path / "names").write_text("Antananarivo\nZonguldak\nChildress\n", encoding="utf-8")
    adapt(TINY, tmp_path / "model", texts=[], words=tmp_path / "names", weight=0.3, language="en")
    samples, _ = joined(speak(["we flew from Reykjavik to Antananarivo last year", *ENGLISH[:3]], "en"))
    before, after = (own.transcribe(samples).segments for own in (english, Recognizer.load(tmp_path / "model")))
    assert "Antananarivo" not in before[0].text and "to Antananarivo last year" in after[0].text
    assert [segment.text for segment in after[1:]] == [segment.text for segment in before[1:]]


def test_an_adapted_model_takes_more_and_names_its_damage(adapted, tmp_path):
    (tmp_path / "names").write_text("Çemişgezek\nShakespeare\tşekspir\n", encoding="utf-8")
    (tmp_path / "text").write_text("Kulübede zıpzıp oynadık.\n" * 9, encoding="utf-8")
    adapt(adapted, tmp_path / "named", texts=[], words=tmp_path / "names", weight=0.3)
    adapt(tmp_path / "named", last := tmp_path / "last", texts=[tmp_path / "text"], words=None, weight=0.3)
    recognizer = Recognizer.load(last)
    assert recognizer.model.manifest.parts.keys() == {"acoustic", "language_model", "units", "names", "card"}
    assert len(recognizer.model.card["adaptations"]) == 3 and recognizer.model.card["system"] == {"model": TINY}
    assert recognizer.model.settings.lm_weight >= Recognizer.load(adapted).model.settings.lm_weight
    assert recognizer._engine._with_listed_spellings("Şekspir'in, şekspir") == "Shakespeare'in, şekspir"
    assert not any(path.is_symlink() for path in last.rglob("*"))
    with (last / "lang/ngrams.safetensors").open("r+b") as file:
        file.write(b"damage")
    with pytest.raises(StemnetError, match=r"ngrams\.safetensors is missing, cut short or changed"):
        Recognizer.load(last)


def test_a_list_keeps_its_meaning_in_the_model_folder(tmp_path):
    lines = "# Who\nAyşe Zübeyroğlu\nIngrid\tingirid\nA101\nTV+\ttiviplas\nWi-Fi\n\nİz i z\n<|en|>\n"
    (tmp_path / "list").write_text(lines, encoding="utf-8")
    names = read_names(tmp_path / "list")
    assert (names["İngirid"], names["Tiviplas"], names["A101"], names["İz"]) == ("Ingrid", "TV+", "A101", "İz")
    save_names(names, tmp_path / "saved")
    assert read_names(tmp_path / "saved") == names


def test_a_language_is_checked_before_any_work(tiny_work, tmp_path):
    with pytest.raises(StemnetError, match="no language turkish: give one of af"):
        Recognizer.load(TINY, language="turkish")
    with pytest.raises(StemnetError, match="--language is for Whisper"):
        Recognizer.load(tiny_work, language="en")
    with pytest.raises(StemnetError, match="read as Turkish"):
        adapt(TINY, tmp_path / "new", texts=[tmp_path], words=None, weight=0.3, language="en")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("text", ["15. yüzyılda %35 arttı.", "Saat 10.30'da, 5 km — gitti", "1 500 000 TL", "…"])
def test_spoken_words_are_the_normalisers_and_keep_their_times(text):
    segment = Segment(tuple(Word(word, place, place + 1, 0.5) for place, word in enumerate(text.split())))
    spoken = respelt(segment, Normalizer().words)
    times = [time for word in spoken.words for time in (word.start, word.end)]
    assert spoken.text == Normalizer().words(text) and times == sorted(times)
    assert not times or (times[0], times[-1]) == (0, len(segment.words))
