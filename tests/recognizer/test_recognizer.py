import subprocess
import sys
import threading

import numpy as np
import pytest
import soundfile
import soxr

from stemnet import Recognizer
from stemnet.decode.score import count_errors
from stemnet.kaldi.tables import read_table
from stemnet.recognizer import graph_engine
from stemnet.utils.errors import StemnetError


def errors(clips, text):
    return count_errors([word for clip in clips for word in clip.words], text.split()).errors


@pytest.fixture(scope="module")
def meeting(clips, join, recognizer):
    """The two voices in turn."""
    turns = [clip for pair in zip(clips[:6], clips[-6:], strict=True) for clip in pair]
    samples, places = join(turns)
    return turns, samples, places, recognizer.transcribe(samples, spoken=True)


def test_a_meeting_is_recognised_about_as_well_as_the_recipe_did_its_utterances(meeting, tiny_work):
    turns, _, _, transcript = meeting
    scored = min(tiny_work.glob("exp/tri3/score_kks/dev.hyp"))
    references, hypotheses = read_table(scored.with_suffix(".ref")), read_table(scored)
    recipe = sum(count_errors(references[key].split(), hypotheses[key].split()).errors for key in references)
    assert errors(turns, transcript.text) <= recipe + 6


def test_words_fill_their_sentences_on_the_recordings_clock(meeting):
    _, _, places, transcript = meeting
    times = np.array([(word.start, word.end) for word in transcript.words])
    assert (np.diff(times) > 0).all() and (np.diff(times.ravel()) >= 0).all()
    inside = [times[(times[:, 0] >= start - 0.4) & (times[:, 1] <= end + 0.4)] for start, end in places]
    assert sum(map(len, inside)) == len(times)
    # The demo puts 0.2 s of pause before and after each sentence.
    assert np.median([own[0, 0] for own in inside] - places[:, 0]) == pytest.approx(0.2, abs=0.06)
    assert np.median(places[:, 1] - [own[-1, 1] for own in inside]) == pytest.approx(0.2, abs=0.12)


def test_the_number_of_workers_changes_nothing(meeting, model):
    with Recognizer.load(model, workers=1) as alone:
        assert alone.transcribe(meeting[1], spoken=True) == meeting[3]


def test_small_windows_lose_no_chunk(meeting, recognizer, monkeypatch):
    monkeypatch.setattr(graph_engine, "WINDOW_SECONDS", 15)
    turns, samples, _, whole = meeting
    windowed = recognizer.transcribe(samples, spoken=True)
    assert len(windowed.segments) == len(whole.segments)
    assert errors(turns, windowed.text) <= errors(turns, whole.text) + 8


def test_results_come_before_the_recording_has_been_read(meeting, recognizer, monkeypatch):
    monkeypatch.setattr(graph_engine, "WINDOW_SECONDS", 10)
    chunk = next(recognizer.chunks(meeting[1]))
    supply = iter([chunk] * 1000)
    recordings = recognizer.transcribe_chunks([supply])
    assert next(next(recordings)).words
    recordings.close()
    assert len(list(supply)) > 950


def test_files_and_arrays_of_any_shape_rate_and_gain_give_the_same_words(clips, recognizer, tmp_path):
    samples = clips[0].samples
    soundfile.write(tmp_path / "a.flac", samples, 16000)
    expected = recognizer.transcribe(samples)
    assert len(expected.words) > 5
    assert recognizer.transcribe(str(tmp_path / "a.flac")) == expected == recognizer.transcribe(samples / 32768)
    assert recognizer.transcribe(np.stack([0 * samples, samples])) == expected
    assert recognizer.transcribe(samples / 32768 / 1000).text == expected.text
    assert recognizer.transcribe(soxr.resample(samples / 32768, 16000, 48000), 48000).text == expected.text


@pytest.mark.parametrize("length", [0, 1, 800, 80000])
def test_silence_has_no_words(recognizer, length):
    assert recognizer.transcribe(np.zeros(length)).text == ""


@pytest.mark.parametrize(
    ("audio", "message"),
    [
        (np.array([0.0, np.nan]), "not a number"),
        (np.zeros((20, 20)), "shape"),
        (b"RIFF", "not audio"),
        ("missing.wav", "missing.wav: No such file"),
    ],
)
def test_bad_audio_is_named(recognizer, audio, message):
    with pytest.raises(StemnetError, match=message):
        recognizer.transcribe(audio)


def test_no_thread_outlives_a_call_and_a_closed_recognizer_loads_again(model, clips):
    before, recognizer = set(threading.enumerate()), Recognizer.load(model, workers=2)
    expected = recognizer.transcribe(clips[0].samples)
    with pytest.raises(StemnetError) as failure:
        recognizer.transcribe(np.append(clips[0].samples / 32768, [0] * 600_000 + [np.nan]))
    assert failure.traceback and set(threading.enumerate()) <= before
    recognizer.close()
    recognizer.transcribe(clips[1].samples)
    assert recognizer.transcribe(clips[0].samples) == expected


def test_a_script_needs_no_main_guard_and_keeps_its_settings(model, clips, recognizer, tmp_path):
    soundfile.write(tmp_path / "a.wav", clips[0].samples, 16000)
    (tmp_path / "script.py").write_text(
        "import os, sys, numpy, threadpoolctl, stemnet\n"
        "threadpoolctl.threadpool_limits(3)\n"
        "before = os.getcwd(), dict(os.environ)\n"
        "print(stemnet.Recognizer.load(sys.argv[1]).transcribe('a.wav'))\n"
        "assert before == (os.getcwd(), dict(os.environ)) and 'torch' not in sys.modules\n"
        "assert [pool['num_threads'] for pool in threadpoolctl.threadpool_info() if 'numpy' in pool['filepath']] == [3]"
    )
    done = subprocess.run([sys.executable, "script.py", model], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stderr, done.stdout) == ("", recognizer.transcribe(clips[0].samples).text + "\n")
