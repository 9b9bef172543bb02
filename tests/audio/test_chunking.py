import itertools
import tracemalloc
from importlib.metadata import distribution

import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

from stemnet.audio.chunking import chunk_stream
from stemnet.audio.settings import ChunkingSettings
from stemnet.audio.silero import LAP, WARM_UP, Silero, speech_probabilities
from stemnet.audio.stretches import speech_stretches

RATE = 16000
METHODS = ["silero", "fixed", "none"]
DEFAULT = ChunkingSettings.shipped("chunking")


def chunks(samples, rate=RATE, block=10**9, **changes):
    blocks = (samples[first : first + block] for first in range(0, len(samples), block))
    return list(chunk_stream(blocks, rate, ChunkingSettings.shipped("chunking", **changes)))


def times(samples, **options):
    return [(chunk.start, chunk.end) for chunk in chunks(samples, **options)]


def silence(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


def hiss(seconds, level):
    return np.random.default_rng(0).normal(0, level, round(seconds * RATE)).astype(np.float32)


def tune(seconds):
    """Plucked chords as loud as speech, with a short silence on either side."""
    time = np.arange(RATE // 4) / RATE
    roots = 220 * 2 ** (np.random.default_rng(0).choice([0, 2, 4, 5, 7, 9], 4 * seconds) / 12)
    tones = np.outer([1, 1.26, 1.5], np.arange(1, 6)).ravel()
    notes = [(np.sin(2 * np.pi * root * np.outer(time, tones)) / tones).sum(1) * np.exp(-6 * time) for root in roots]
    return np.concatenate([silence(0.2), 3000 * np.concatenate(notes), silence(0.2)])


def join(clips, pause):
    parts = [pause, *itertools.chain.from_iterable((clip, pause) for clip in clips)]
    edges = np.cumsum([len(part) for part in parts[:-2]] + [len(clips[-1])]) / RATE
    return np.concatenate(parts, dtype=np.float32), edges.reshape(-1, 2)


def assert_close_around(found, true, slack):
    margins = (np.array(found) - true) * [-1, 1]
    assert margins.min() >= 0
    assert margins.max() <= slack


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_network_gives_the_probabilities_of_sileros_own_runner(sentences):
    import torch

    samples = join(sentences[:2], hiss(0.5, 50))[0][: 150 * 512] / 32768
    model = torch.jit.load(str(distribution("silero-vad").locate_file("silero_vad/data/silero_vad.jit")))
    samples.reshape(-1, 512)[LAP - 1 :: LAP, -64:] = 0  # the runner starts each lap with no context
    expected = []
    with torch.no_grad(), torch.jit.optimized_execution(False):
        for first in range(0, 150 - WARM_UP, LAP):
            lap = samples.reshape(-1, 512)[first : first + WARM_UP + LAP]
            model.reset_states()
            expected += [model(frame, RATE).item() for frame in torch.from_numpy(lap)][WARM_UP:]
    found = speech_probabilities(
        np.lib.stride_tricks.sliding_window_view(np.pad(samples, (64, 0)), 576)[::512], np.ones(1)
    )
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize("noise", [0, 5, 400])
def test_finds_each_sentence_in_noise(sentences, noise):
    samples, true = join(sentences, silence(3))
    assert_close_around(times(samples + hiss(len(samples) / RATE, noise)), true, 0.8)


def test_drops_music_and_does_not_pad_into_it(sentences):
    samples, true = join(sentences[:3], tune(4))
    assert_close_around(times(samples), true, 0.25)


def test_padding_keeps_clear_of_the_first_faint_frames_of_a_tune():
    counts = [40, 2, 6, 60]
    probabilities, levels = np.repeat([0, 0, 0, 1], counts), np.repeat([1000, 60, 10, 1000], counts)
    assert speech_stretches(probabilities, levels, 0.032, DEFAULT) == [(45, 108)]


def test_a_faint_speaker_is_found_between_loud_ones(sentences):
    samples, true = join([sentences[0], sentences[1] / 300, sentences[2]], hiss(3, 0.1))
    assert_close_around(times(samples), true, 0.8)


@pytest.mark.parametrize(("gain", "offset"), [(0.03, 0), (1e-4, 0), (0.03, 2000)])
def test_gain_and_offset_change_nothing(sentences, gain, offset):
    samples, _ = join(sentences, hiss(2, 20))
    assert times(samples * gain + offset) == times(samples)


@pytest.mark.parametrize("rate", [8000, 22050])
@pytest.mark.parametrize("method", METHODS)
def test_other_rates_give_the_same_times(sentences, rate, method):
    samples, _ = join(sentences, silence(3))
    found = times(soxr.resample(samples, RATE, rate), rate=rate, method=method)
    np.testing.assert_allclose(found, times(samples, method=method), atol=0.25)


@pytest.mark.parametrize(("then", "last_frame"), [(1000, 60), (10, 80)])
def test_a_burst_after_a_sentence_is_a_word_unless_the_sound_goes_on(then, last_frame):
    counts = [60, 12, 8, 40]
    probabilities, levels = np.repeat([1, 0, 1, 0], counts), np.repeat([1000, 10, 1000, then], counts)
    unpadded = ChunkingSettings.shipped("chunking", padding=0)
    assert speech_stretches(probabilities, levels, 0.032, unpadded) == [(0, last_frame)]


def test_a_slow_speaker_is_not_cut_and_a_lone_word_joins_its_neighbour(sentences):
    long, _, other, word = sentences
    parts = [long[:RATE], silence(0.6), long[RATE:], silence(1.2), word, silence(2), other]
    (_, first_end), _ = times(np.concatenate(parts))
    assert first_end == pytest.approx(sum(map(len, parts[:5])) / RATE, abs=0.7)


@pytest.mark.parametrize("method", METHODS)
def test_speech_without_long_pauses_is_cut_in_its_short_ones(sentences, method):
    samples, true = join(sentences[:3] * 6, silence(0.19))
    found = np.array(times(samples, method=method, limit_seconds=10))
    assert np.diff(found).max() <= 10
    assert np.array_equal(found[1:, 0], found[:-1, 1])
    assert not any(start < cut < end - 0.05 for cut in found[1:, 0] for start, end in true)


@pytest.mark.parametrize("method", ["silero", "fixed"])
@pytest.mark.parametrize("samples", [silence(0), silence(20), hiss(20, 3), silence(0.05), silence(8 + 1 / RATE)])
def test_silence_gives_no_chunks(samples, method):
    assert chunks(samples, method=method) == []


def test_a_click_gives_no_chunk_and_none_keeps_everything():
    assert chunks(hiss(0.05, 3000)) == []
    assert times(silence(0.05), method="none") == [(0, 0.05)]
    assert times(hiss(100, 9), method="none") == [(0, 100)]


def test_fixed_cuts_where_a_seconds_mean_is_under_a_thousandth_of_the_rate():
    levels_and_seconds = [(0, 2), (500, 3), (15, 1), (500, 2), (0, 0.875), (500, 1.125), (17, 2), (500, 1), (15, 9)]
    samples = np.concatenate([level * (silence(seconds) - 1) for level, seconds in levels_and_seconds])
    assert times(samples, method="fixed") == [(2, 5), (6, 13)]


@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    plan=st.lists(st.tuples(st.integers(0, 3), st.floats(0, 6)), min_size=1, max_size=8),
    block=st.integers(1000, 300_000),
    method=st.sampled_from(METHODS),
    limit=st.floats(1, 20),
)
def test_chunks_are_ordered_slices_within_the_limit_whatever_the_blocks(sentences, plan, block, method, limit):
    samples = np.concatenate([part for index, pause in plan for part in (sentences[index], hiss(pause, 4))])
    found, previous = chunks(samples, block=block, method=method, limit_seconds=limit), 0
    for chunk in found:
        assert previous <= chunk.start < chunk.end <= chunk.start + limit + 1e-9
        assert np.array_equal(chunk.samples, samples[round(chunk.start * RATE) : round(chunk.end * RATE)])
        previous = chunk.end
    assert [(chunk.start, chunk.end) for chunk in found] == times(samples, method=method, limit_seconds=limit)
    assert sum(np.square(chunk.samples).sum() for chunk in found) > 0.99 * np.square(samples).sum()


def test_one_pass_gives_what_a_look_at_the_whole_recording_gives(sentences):
    random = np.random.default_rng(0)
    pairs = [(sentences[min(3, random.integers(6))], hiss(random.uniform(0.5, 3), 4)) for _ in range(50)]
    samples, detector = np.concatenate([*itertools.chain(*pairs), silence(2)]), Silero(RATE)
    measures = [detector.measure(samples[first : first + 8 * RATE]) for first in range(0, len(samples), 8 * RATE)]
    whole = speech_stretches(*np.concatenate(measures, axis=1), 0.032, DEFAULT)
    np.testing.assert_allclose(times(samples), np.array(whole) * 0.032)


@pytest.mark.parametrize("method", ["fixed", "none"])
def test_memory_does_not_grow_with_the_recording(method):
    def peak(block, count):
        limited = ChunkingSettings.shipped("chunking", method=method, limit_seconds=30)
        tracemalloc.start()
        for _ in chunk_stream(itertools.repeat(block, count), RATE, limited):
            pass
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    for block in (silence(5), hiss(5, 100)):
        assert peak(block, 300) < 1.2 * peak(block, 60)
