import json
import shutil

import numpy as np
import pytest
import torch

from stemnet import Recognizer
from stemnet.acoustic.neural import training
from stemnet.acoustic.neural.cepstral_examples import CepstralExamples
from stemnet.acoustic.neural.examples import AlignedFrames
from stemnet.acoustic.neural.network import Network, Shape
from stemnet.acoustic.settings import NeuralSettings
from stemnet.acoustic.shards import Shard
from stemnet.jobs.executor import Executor
from stemnet.kaldi.datadir import load_data_dir
from stemnet.recipe.settings import load_settings
from stemnet.recipe.task import Run
from stemnet.recognizer.adapt import adapt
from stemnet.steps.train_neural import train_neural
from stemnet.utils.errors import StemnetError

SMALL = NeuralSettings.shipped("neural", layers=1, width=16, epochs=3, threads=2, device="cpu", learning_rate=0.03)


@pytest.fixture
def speech():
    """Four phones, each heard as its own dimension, and with a pdf for its first frame and one for the rest."""
    random = np.random.default_rng(0)
    phones, lengths = np.cumsum(random.integers(1, 4, 6000)) % 4, random.integers(9, 18, 6000)
    features = np.eye(4)[phones.repeat(lengths)] + random.normal(0, 0.1, (lengths.sum(), 4))
    pair_pdfs = np.broadcast_to(np.arange(8).reshape(4, 2), (4, 4, 2))
    return AlignedFrames(features.astype(np.float16), phones, np.append(0, lengths.cumsum()), pair_pdfs)


def train(speech, checkpoint, **changes):
    settings = SMALL.model_copy(update=changes)
    return training.train_network(CepstralExamples(speech, settings, []), settings.sizes_for(1), checkpoint)


@pytest.fixture(scope="module")
def neural_work(tiny_work, run_tiny, tmp_path_factory):
    """Its dev set has about 650 words. On the tiny run's hundred, luck decides which model is better.

    With so little speech, the network leads only on LDA features of a narrow context.
    """
    work = shutil.copytree(tiny_work, tmp_path_factory.mktemp("neural") / "work")
    network = "neural.enabled=true", "neural.epochs=60", "neural.layers=3", "export.model=neural"
    run_tiny(work, "units=kks", "corpus.demo.dev_minutes=6", "gmm.splice_context=3", *network)
    return work


def test_a_shrunken_run_beats_the_gmm_that_aligned_its_speech(neural_work):
    rows = {(row["model"], row["set"]): row["wer"] for row in json.loads((neural_work / "results.json").read_bytes())}
    assert rows["neural", "dev"] < min(20, rows["tri3", "dev"]) and rows["neural", "test"] < 30


def test_the_exported_network_gives_the_wer_on_its_card(neural_work, check_card):
    check_card(neural_work)


def test_its_model_folder_transcribes_and_adapts_with_the_gmms_word_times(neural_work, tiny_work, tmp_path):
    assert (neural_work / "model/acoustic/network.safetensors").exists()
    (tmp_path / "words").write_text("Çemişgezek\n")
    adapt(neural_work / "model", tmp_path / "adapted", texts=[], words=tmp_path / "words", weight=0.3)
    audio = max(load_data_dir(neural_work / "data/dev"), key=lambda u: u.duration).audio
    heard = []
    for model in tiny_work / "model", tmp_path / "adapted":
        with Recognizer.load(model, workers=1) as recognizer:
            heard.append({word.text: (word.start, word.end) for word in recognizer.transcribe(audio).words})
    shared = heard[0].keys() & heard[1].keys()
    assert len(shared) >= len(heard[0]) / 2 > 1
    assert np.median([np.abs(np.subtract(heard[0][word], heard[1][word])) for word in shared]) < 0.06


@pytest.mark.parametrize("bfloat16", [False, True])
def test_it_learns_phones_and_answers_for_any_length(speech, tmp_path, monkeypatch, bfloat16):
    monkeypatch.setattr(training, "has_bfloat16", lambda _: bfloat16)
    network, history = train(speech, tmp_path / "checkpoint")
    network.save(tmp_path / "network")
    assert history[-1]["mmi"] > history[0]["mmi"]
    phones = speech.phones.repeat(np.diff(speech.edges))
    for length in 7, 8, 9, 601:
        scores = Network.load(tmp_path / "network").log_likelihoods(speech.frames[:length].astype(np.float32))
        assert scores.shape == (-(-length // 3), 8)
    assert np.mean(scores.argmax(1) // 2 == phones[1:602:3]) > 0.7


def test_an_interrupted_training_resumes_to_the_same_weights(speech, tmp_path, monkeypatch):
    whole, history = train(speech, tmp_path / "whole")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(training, "note", lambda _: 1 / 0)
        train(speech, tmp_path / "cut")
    resumed, resumed_history = train(speech, tmp_path / "cut")
    assert resumed_history == history
    assert all(map(torch.equal, whole.parameters(), resumed.parameters()))


def test_the_weights_do_not_depend_on_the_number_of_threads(speech, tmp_path):
    first, *others = (train(speech, tmp_path / str(n), threads=n, epochs=1)[0] for n in (1, 3, 16, None))
    for other in others:
        assert all(map(torch.equal, first.parameters(), other.parameters()))


def test_stage_7_computes_each_shards_features_once(tiny_work, tmp_path, monkeypatch):
    read, cepstra = [], Shard.cepstra
    monkeypatch.setattr(Shard, "cepstra", lambda shard: read.append(shard.number) or cepstra(shard))
    settings = load_settings(None, ["neural.layers=1", "neural.width=16", "neural.epochs=1"])
    inputs = (tiny_work / name for name in ("mfcc/train", "exp/tri3", "data/lang"))
    train_neural(*inputs, tmp_path / "neural", run=Run(settings, Executor(), tmp_path))
    assert read == [1, 2]


def test_a_cut_off_file_is_named(tmp_path):
    Network(Shape(4, 4, 1, 16)).save(tmp_path / "network")
    (tmp_path / "network").write_bytes((tmp_path / "network").read_bytes()[:-9])
    with pytest.raises(StemnetError, match="network is damaged"):
        Network.load(tmp_path / "network")
