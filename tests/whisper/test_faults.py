"""A stand-in for Whisper fails in each of its known ways, on passages whose samples say what was spoken."""

from itertools import groupby

import numpy as np
import pytest

from stemnet.audio.chunking import Chunk
from stemnet.whisper.search import Reading, _is_loop
from stemnet.whisper.transcriber import Transcriber
from stemnet.whisper.windows import Passage, joined

WORDS = "bugün hava çok güzel ama yarın yağmur yağacak diye söylüyorlar sanki öyle".split()  # noqa: SIM905
FRAMES_PER_WORD = 20


def passage(numbers, start, speech=1.0):
    """Each word is 0.64 s of samples that hold its number."""
    samples = np.repeat(np.float32(numbers) + 1, FRAMES_PER_WORD * 512)
    levels = np.tile([0.01, *[1] * (FRAMES_PER_WORD - 1)], len(numbers))
    return Passage(
        Chunk(start, start + len(samples) / 16000, samples),
        (np.arange(len(levels)) < speech * len(levels)) * 1.0,
        levels,
    )


class Mishearing:
    """`fault` changes the (word, first frame, last frame) that were said."""

    def __init__(self, tokens, fault):
        self.tokens, self._fault, self.windows = tokens, fault, 0

    def read(self, windows, guides):
        self.windows += len(windows)
        return list(map(self._reading, map(joined, windows)))

    def _reading(self, samples):
        runs = [
            (int(value), [frame for frame, _ in run])
            for value, run in groupby(enumerate(samples[::320]), lambda own: own[1])
        ]
        said = [(WORDS[value - 1], run[0], run[-1]) for value, run in runs if value and len(run) > 8]
        tokens, rows = [], []
        for word, first, last in self._fault(said):
            own = self.tokens.of_word(word)
            for token, frames in zip(own, np.array_split(np.arange(first, last + 1), len(own)), strict=True):
                tokens.append(token)
                rows.append(np.isin(np.arange(1500), frames) * 1.0)
        rows.append(np.arange(1500) == 1499)
        return Reading(tuple(tokens), (-0.1,) * len(tokens), np.float32(rows), 0.0, [])


def heard(tokens, fault, *window):
    whisper = Mishearing(tokens, fault)
    (segments,) = Transcriber(whisper, []).segments([list(window)])
    return [word for segment in segments for word in segment.words], whisper.windows


def spread(text, said):
    edges = np.linspace(said[0][1], said[-1][2], len(text.split()) + 1, dtype=int)
    return list(zip(text.split(), edges, edges[1:] - 1, strict=False))


FAULTS = {
    "a credit in place of speech": lambda said: spread("Altyazı M.K.", said) if len(said) > 8 else said,
    "a credit after speech": lambda said: [
        *said,
        ("Altyazı", said[-1][2], said[-1][2]),
        ("M.K.", said[-1][2], said[-1][2]),
    ],
    "a skipped sentence": lambda said: said[:4] + said[8:] if len(said) > 8 else said,
    "an early end": lambda said: said[:8],
    "nothing": lambda said: [] if len(said) > 8 else said,
    "a sentence said twice": lambda said: (
        said + [(word, said[-1][2], said[-1][2]) for word, *_ in said[-4:]] * (len(said) > 8)
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("passages", [1, 3])
def test_a_failure_does_not_reach_the_user(tokens, fault, passages):
    parts = np.array_split(np.arange(len(WORDS)), passages)
    words, _ = heard(tokens, FAULTS[fault], *(passage(part, 100 + 10 * number) for number, part in enumerate(parts)))
    assert [word.text for word in words] == WORDS
    starts = [100 + 10 * number + 0.64 * place for number, part in enumerate(parts) for place in range(len(part))]
    assert [word.start for word in words] == pytest.approx(starts, abs=0.33)


def test_a_sound_window_is_read_once_and_a_hopeless_one_not_for_ever(tokens):
    whole = passage(range(12), 0)
    assert heard(tokens, lambda said: said, whole)[1] == 1
    words, windows = heard(tokens, lambda said: spread("Altyazı M.K.", said), whole)
    assert not words and 1 < windows < 16


def test_a_farewell_stays_only_where_there_was_speech_for_it(tokens):
    def farewell(said):
        return spread("İzlediğiniz için teşekkür ederim.", said)

    assert len(heard(tokens, farewell, passage(range(4), 0))[0]) == 4
    assert not heard(tokens, farewell, passage(range(4), 0, speech=0.3))[0]


@pytest.mark.parametrize("text", ["2019'da 1500 liraya abone oldum.", "Abone olmak istiyorum."])
def test_a_customer_may_subscribe(tokens, text):
    assert (
        " ".join(word.text for word in heard(tokens, lambda said: spread(text, said), passage(range(3), 0))[0]) == text
    )


def test_a_second_reading_that_is_worse_is_not_taken(tokens):
    words, windows = heard(tokens, lambda said: said[:8] * (len(said) == 12), passage(range(12), 0))
    assert [word.text for word in words] == WORDS[:8] and windows > 1


def test_a_loop_is_more_than_people_repeat():
    assert _is_loop((9, *(1, 2) * 8)) and _is_loop((1, 2, 3, 4, 5) * 4) and _is_loop((7,) * 16)
    assert not any(map(_is_loop, [(1, 2) * 5, (1, 2, 3, 4, 5, 6) * 3, (*(1, 2) * 9, 3)]))
