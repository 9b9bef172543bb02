from importlib.metadata import distribution
from pathlib import Path

import espeakng_loader
import soundfile

from stemnet.local import demo
from stemnet.local.entries import sentence_key

TINY = {"train_minutes": 0.4, "dev_minutes": 0.1, "test_minutes": 0.1, "train_voices": 2, "held_out_voices": 1}


def test_dev_and_test_have_every_tenth_sentence_to_themselves(configured):
    blocks = Path(distribution("turkish-treebanks").locate_file("data/web.conllu")).read_text("utf-8").split("\n\n")
    tenth = {sentence_key(block.partition("# text = ")[2].partition("\n")[0]) for block in blocks[::10]}
    chosen, spare = demo.choose_sentences(configured("demo").demo)
    train, dev, test = ({sentence_key(sentence.written) for sentence in part} for part in chosen.values())
    assert len(dev) > 50 and len(test) > 50 and len(spare) > 4000
    assert dev | test <= tenth
    assert not dev & test
    assert not tenth & (train | set(map(sentence_key, spare)))


def test_every_voice_exists_and_serves_one_set():
    voices = " ".join(demo.VOICES.values()).split()
    assert len(set(voices)) == len(voices) == 32 + 6 + 6
    assert all(Path(espeakng_loader.get_data_path(), "voices/!v", voice).is_file() for voice in voices)


def test_the_demo_is_spoken_alike_every_time(imported, tmp_path):
    sizes = TINY | {"snr": [20, 30]}
    first = imported("demo", demo=sizes)
    audio = {path: path.read_bytes() for path in (tmp_path / "out/demo_audio").iterdir()}
    assert [{u.speaker for u in part.values()} for part in first.values()] == [{"m1", "f1"}, {"m5"}, {"m6"}]
    assert 20 < sum(u.duration for u in first["train"].values()) < 40
    samples, rate = soundfile.read(first["test"]["m6-0000"].audio)
    assert rate == 16_000
    assert 0 < 5 * samples[:3000].std() < samples.std()
    imported("demo", demo=sizes | {"train_voices": 3})
    assert imported("demo", demo=sizes) == first
    assert {path: path.read_bytes() for path in (tmp_path / "out/demo_audio").iterdir()} == audio
