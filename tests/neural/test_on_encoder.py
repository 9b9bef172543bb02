"""The recipe with whisper-tiny's encoder, on synthetic speech."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch

from stemnet import Recognizer
from stemnet.acoustic.neural import encodings, training
from stemnet.acoustic.neural.encodings import EncodedFrames, Encoding
from stemnet.acoustic.neural.hmms import _by_place
from stemnet.acoustic.shards import read_shards
from stemnet.audio.read import read_utterances
from stemnet.jobs.executor import Executor
from stemnet.kaldi.datadir import load_data_dir
from stemnet.pretrained.encoder import Encoder
from stemnet.recipe.settings import load_settings
from stemnet.recipe.task import Run
from stemnet.recognizer.adapt import adapt
from stemnet.steps.train_on_encoder import train_on_encoder

TINY = Path(__file__).parents[1] / "tiny.yaml"
SETTINGS = [
    "units=kks",
    "neural.enabled=true",
    "neural.encoder=openai/whisper-tiny",
    "neural.speeds=[1,1.1]",
    "neural.epochs=40",
    "export.model=neural",
]


def killed_when(work, pattern):
    """Kill the run and its workers as soon as a file appears. Returns what it printed."""
    command = [sys.executable, "-m", "stemnet", "run", "--config", TINY, "--work", work, *SETTINGS]
    run = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=work.parent, start_new_session=True)
    while not any(work.glob(pattern)):
        assert run.poll() is None, run.stderr.read()
        time.sleep(0.05)
    os.killpg(run.pid, signal.SIGKILL)
    return run.communicate()[1]


@pytest.fixture(scope="module")
def story(tiny_work, run_tiny, tmp_path_factory):
    """A run that was killed among the shards, and again in training."""
    work = shutil.copytree(tiny_work, tmp_path_factory.mktemp("encoder") / "work")
    killed_when(work, ".stemnet/scratch/encoder/ready/index.*")
    ready = work / ".stemnet/scratch/encoder/ready"
    early = {path.name: path.stat().st_mtime_ns for path in ready.glob("index.*")}
    second = killed_when(work, ".stemnet/scratch/neural/checkpoint")
    return work, early, second, run_tiny(work, *SETTINGS).stderr


@pytest.fixture
def work(story):
    return story[0]


def test_a_killed_run_resumes_in_the_shards_and_in_training(story):
    work, early, second, third = story
    assert 0 < len(early) < 4 and f"resuming after {len(early)} of 4 shards" in second
    assert early == {name: (work / "exp/encoder" / name).stat().st_mtime_ns for name in early}
    assert "resuming after epoch" in third and "epoch 1 of" not in third and "(neural): encoder" not in third


def test_it_recognises_and_its_card_gives_the_wer_of_its_folder(work, check_card):
    rows = {(row["model"], row["set"]): row["wer"] for row in json.loads((work / "results.json").read_bytes())}
    assert rows["neural", "dev"] < 30 and rows["neural", "test"] < 30
    check_card(work)


def test_other_settings_of_the_network_keep_the_frames(work, run_tiny):
    plan = run_tiny(work, *SETTINGS, "neural.layers=3", "--list").stdout.splitlines()
    encoder, network = (line for line in plan if line.startswith(" 7"))
    assert encoder.endswith("done") and "neural.layers changed" in network


def test_stored_frames_are_the_encoders_own_at_the_right_times(work, monkeypatch):
    monkeypatch.setattr(encodings, "OPEN_FILES", 1)
    shard, folder = read_shards(work / "mfcc/train")[1], work / "exp/encoder"
    own = [Encoding(folder, number, speed) for number in (1, 2) for speed in (1, 1.1)]
    stored, (key, rows) = EncodedFrames(own), list(shard.utterance_rows.items())[5]
    (samples,) = read_utterances([u for u in load_data_dir(work / "data/train") if u.id == key], 16000)
    fresh = (Encoder(folder).frozen("cpu").encode([samples])[0].numpy() - stored.mean) / stored.deviation
    for encoding in own[2:]:
        frames = stored[stored.firsts[encoding] + encoding.rows(shard)[rows][1::4]]
        fits = [np.mean(frames[3:-3] * fresh[3 + shift :][: len(frames) - 6]) for shift in range(-2, 3)]
        assert np.argmax(fits) == 2 and fits[2] > 0.5


def test_its_folder_adapts_and_runs_offline_with_the_gmms_word_times(work, tiny_work, tmp_path):
    (tmp_path / "words").write_text("Çemişgezek\n")
    adapt(work / "model", tmp_path / "adapted", texts=[], words=tmp_path / "words", weight=0.3)
    audio = max(load_data_dir(work / "data/dev"), key=lambda u: u.duration).audio
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    command = [sys.executable, "-m", "stemnet", "transcribe", tmp_path / "adapted", audio, "--format", "json"]
    done = subprocess.run(command, env=offline, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    ours = {w["text"]: (w["start"], w["end"]) for s in json.loads(done.stdout)["segments"] for w in s["words"]}
    gmms = {word.text: (word.start, word.end) for word in Recognizer.load(tiny_work / "model").transcribe(audio).words}
    shared = ours.keys() & gmms.keys()
    assert len(shared) >= len(gmms) / 2 > 1
    assert np.median([np.abs(np.subtract(ours[word], gmms[word])) for word in shared]) < 0.08


def test_fine_tuning_moves_the_encoder_and_resumes(work, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("stemnet.acoustic.neural.fine_tuning.SampledExamples.batches", 1)
    changes = "neural.epochs=1", "neural.fine_tune=true", "neural.encoder_epochs=2"
    run = Run(load_settings(None, [*SETTINGS, *changes]), Executor(), tmp_path)
    folders = [work / name for name in ("data/train", "mfcc/train", "exp/encoder", "exp/tri3", "data/lang")]
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(training, "note", lambda message: "epoch 1 of 2" in message and 1 / 0)
        train_on_encoder(*folders, tmp_path / "out", run=run)
    train_on_encoder(*folders, tmp_path / "out", run=run)
    assert capsys.readouterr().err.count("resuming after epoch 1") == 2
    before, after = (dict(Encoder(folder).named_parameters()) for folder in (work / "exp/encoder", tmp_path / "out"))
    moved = {name for name in before if not torch.equal(before[name], after[name])}
    assert "model.layers.2.fc1.weight" in moved and "model.layers.0.fc1.weight" not in moved
    assert len(json.loads((tmp_path / "out/training.json").read_bytes())["iterations"]) == 3


def test_a_phone_that_is_rare_at_some_place_in_the_word_keeps_trained_pdfs():
    roots, counts = (
        ["shared split 1 2", "shared split 3 4 5 6", "shared split 7 8"],
        np.array([0, 90, 0, 50, 0, 99, 3, 0, 0]),
    )
    assert list(_by_place(roots, counts, [1, 2])) == [
        roots[0],
        "not-shared split 4 5 6",
        "not-shared split 3",
        roots[2],
    ]
