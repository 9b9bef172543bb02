import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch

from stemnet.acoustic.neural import training
from stemnet.acoustic.neural.examples import Examples
from stemnet.acoustic.neural.network import Network, Shape
from stemnet.acoustic.settings import NeuralSettings
from stemnet.utils.datadir import load_data_dir
from stemnet.utils.errors import StemnetError

SMALL = NeuralSettings.shipped("neural", layers=1, width=16, epochs=3, threads=1, device="cpu", learning_rate=0.03)


@pytest.fixture
def examples():
    random = np.random.default_rng(0)
    pdfs = np.repeat(random.integers(0, 4, 3000), 12).astype(np.int32)
    return Examples((np.eye(4)[pdfs] + random.normal(0, 0.1, (len(pdfs), 4))).astype(np.float16), pdfs)


def test_a_shrunken_run_recognises_speech_and_transcribes_from_its_model_folder(tiny_work, run_tiny, tmp_path):
    work = shutil.copytree(tiny_work, tmp_path / "work")
    run_tiny(work, "units=kks", "neural.enabled=true", "neural.epochs=12", "neural.layers=3", "neural.threads=1")
    rows = {(row["model"], row["set"]): row["wer"] for row in json.loads((work / "results.json").read_bytes())}
    assert rows["neural", "dev"] < 30 and rows["neural", "test"] < 40
    shutil.copy(work / "exp/neural/network.safetensors", next((work / "model").rglob("final.mdl")).parent)
    utterance = max(load_data_dir(work / "data/dev"), key=lambda u: u.duration)
    command = [sys.executable, "-m", "stemnet", "transcribe", work / "model", utterance.audio]
    assert len(subprocess.check_output(command, text=True).split()) == pytest.approx(
        len(utterance.text.split()), rel=0.4
    )


@pytest.mark.parametrize("bfloat16", [False, True])
def test_it_learns_frames_and_answers_for_any_length(examples, tmp_path, monkeypatch, bfloat16):
    monkeypatch.setattr(training, "_has_bfloat16", lambda _: bfloat16)
    network, _ = training.train_network(examples, 4, 1, SMALL, tmp_path / "checkpoint")
    network.save(tmp_path / "network")
    for length in 3, 4, 5, 601:
        scores = Network.load(tmp_path / "network").log_likelihoods(examples.features[:length].astype(np.float32))
        assert np.mean(scores.argmax(1) == examples.pdfs[:length]) > 0.9


def test_an_interrupted_training_resumes_to_the_same_weights(examples, tmp_path, monkeypatch):
    whole, history = training.train_network(examples, 4, 1, SMALL, tmp_path / "whole")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(training, "note", lambda _: 1 / 0)
        training.train_network(examples, 4, 1, SMALL, tmp_path / "cut")
    resumed, resumed_history = training.train_network(examples, 4, 1, SMALL, tmp_path / "cut")
    assert resumed_history == history
    assert all(map(torch.equal, whole.parameters(), resumed.parameters()))


def test_a_cut_off_file_is_named(tmp_path):
    Network(Shape(4, 4, 1, 16)).save(tmp_path / "network")
    (tmp_path / "network").write_bytes((tmp_path / "network").read_bytes()[:-9])
    with pytest.raises(StemnetError, match="network is damaged"):
        Network.load(tmp_path / "network")
