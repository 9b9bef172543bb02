import numpy as np

from stemnet.recognizer.voices import Voices


def pieces(speakers, seed=0):
    random = np.random.default_rng(seed)
    return [random.normal(25 * speaker, 4, (400, 13)).astype(np.float32) for speaker in speakers]


def voices(calls, single=False):
    return Voices(lambda sample: calls.append(len(sample)) or len(calls), 4000, single=single)


def test_each_speaker_gets_a_mean_and_a_transform():
    calls, speakers = [], [0, 1, 0, 2, 1, 0]
    adaptations = voices(calls).assign(pieces(speakers))
    assert [adaptation.transform for adaptation in adaptations] == [1, 2, 1, 3, 2, 1] and calls == [3, 2, 1]
    assert np.allclose([adaptation.mean.mean() for adaptation in adaptations], np.multiply(25, speakers), atol=1)


def test_a_voice_is_adapted_again_until_it_has_enough_speech_and_is_then_remembered():
    calls = []
    heard = voices(calls)
    for seed, speakers in enumerate([[0, 0], [0] * 8, [1], [0] * 8]):
        last = heard.assign(pieces(speakers, seed))
    assert calls == [2, 10, 1] and {adaptation.transform for adaptation in last} == {2}


def test_one_speaker_means_one_voice():
    calls = []
    voices(calls, single=True).assign([*pieces([0, 3]), np.zeros((3, 13), np.float32)])
    assert calls == [3]


def test_long_pauses_do_not_move_a_voices_mean():
    speech, pause = np.random.default_rng(0).normal(80, 5, (600, 13)), np.full((600, 13), 20.0)
    means = [
        Voices(lambda _: None, 9000, single=True).assign([np.concatenate([*[pause] * n, speech, *[pause] * n])])[0].mean
        for n in (1, 5)
    ]
    np.testing.assert_allclose(*means)
    assert means[0].min() > 65
