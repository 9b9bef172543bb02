"""A sub-word language model as a guide of Whisper's search.

Whisper cuts words into other pieces than the model, and writes capitals, digits and punctuation. So its text is read
as the normaliser would, and scored letter by letter: an unfinished word counts as all words that begin with it.
"""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from stemnet.lm.prefixes import Cut, History, Prefixes
from stemnet.text.letters import drop_circumflexes, fold_foreign, lower
from stemnet.text.normalize import Normalizer
from stemnet.whisper.times import letter_count
from stemnet.whisper.tokens import Tokens

# However unlike the text a word is, it has this probability times that of each letter. Whisper knows many more words.
STRANGE_WORD, STRANGE_LETTER = 1e-5, 1 / 30
# The least probability of a sentence's end; that of a capital inside one; and that of a letter after a listed word.
STRANGE_END, CAPITAL, SUFFIX_LETTER = 1e-3, 0.05, 0.25
PAID_FOR_DIGIT = 3  # letters
# Nats for a word. Without a limit, the stock phrases of a text would pay for themselves, whatever was said.
MOST_GAIN = 6.0
REMEMBERED = 20_000
_UNFINISHED = re.compile(r"[\"“(-]*([^\W\d_]+(?:['’][^\W\d_]*)?)")
_ENDS_SENTENCE = re.compile(r"[^\W\d][\"”)]*[.!?…]+[\"”)]*$")


class State(NamedTuple):
    history: History  # before the word
    word: tuple[int, ...]  # its tokens so far
    gain: float  # that they have been given


class Fusion:
    """Each letter gains `letter_cost`, about what it costs on average, so that leaving words out does not pay.

    Each of the `listed` words, and any word that begins with one, has at least the probability `listed_probability`.
    """

    def __init__(
        self,
        model: Prefixes,
        tokens: Tokens,
        normalizer: Normalizer,
        weight: float,
        letter_cost: float,
        listed: Iterable[str],
        listed_probability: float,
    ) -> None:
        self._model, self._tokens, self._normalizer = model, tokens, normalizer
        self._weight, self._letter_cost = weight, letter_cost
        self._listed, self._listed_probability = sorted(listed), listed_probability
        self.start = State(model.start, (), 0.0)
        self._read, self._spell = lru_cache(REMEMBERED)(self._read), lru_cache(REMEMBERED)(self._spell)  # type: ignore[method-assign]

    def advance(self, state: State, token: int) -> tuple[State, float]:
        history, word, given = state
        owed = -given
        if self._tokens.starts_word(token):
            history, gain = self._read(history, word, True)
            word, owed = (), owed + gain
        if token == self._tokens.end:
            return State(history, (), 0.0), owed
        gain = self._read(history, word := (*word, token), False)[1]
        return State(history, word, gain), owed + gain

    def offers(self, state: State, log_probabilities: np.ndarray) -> Iterable[int]:
        return ()

    def _read(self, history: History, word: tuple[int, ...], is_whole: bool) -> tuple[History, float]:
        """The history after a written word, and its gain."""
        text = self._tokens.text(word).strip()
        # To Whisper a capital begins a name, which may be spelt in any way. That would make it the cheap way to obey.
        gain = self._gain(CAPITAL, 0) if text[:1].isupper() and history != self._model.start else 0.0
        if not is_whole and (begun := _UNFINISHED.fullmatch(text)):
            letters = drop_circumflexes(fold_foreign(lower(re.sub("['’]", "", begun[1]))))
            probability = self._spell(history, letters)[1] + self._floor(letters, False)
            return history, self._weight * min(gain + self._gain(probability, len(letters)), MOST_GAIN)
        # By the written letters, or else a few digits would gain as much as the long words that they stand for.
        gain += self._gain(1, letter_count(text, PAID_FOR_DIGIT))
        for letters in self._normalizer.words(text).split():
            probability, history = self._model.end_word(self._spell(history, letters)[0])
            floor = self._floor(letters, True)
            gain += self._gain(probability + floor, 1)
            history = history if probability > floor else ()
        if _ENDS_SENTENCE.search(text):
            history, gain = self._model.start, gain + self._gain(self._model.end_sentence(history) + STRANGE_END, 1)
        return history, self._weight * min(gain, MOST_GAIN)

    def _spell(self, history: History, letters: str) -> tuple[list[Cut], float]:
        if not letters:
            return [Cut(1.0, history, "")], 1.0
        # From the front, so that a long word needs no deep recursion.
        for length in range(len(letters) % 32, len(letters) - 1, 32):
            self._spell(history, letters[:length])
        return self._model.extend(self._spell(history, letters[:-1])[0], letters[-1])

    def _floor(self, letters: str, is_whole: bool) -> float:
        floor = STRANGE_WORD * STRANGE_LETTER ** (len(letters) + is_whole)
        for length in range(len(letters), 0, -1) if self._listed else ():
            found = self._listed[bisect_left(self._listed, letters[:length]) % len(self._listed)]
            if found == letters[:length] or (not is_whole and found.startswith(letters)):
                return floor + self._listed_probability * SUFFIX_LETTER ** (len(letters) - length)
        return floor

    def _gain(self, probability: float, letters: int) -> float:
        return math.log(probability + 1e-300) + self._letter_cost * letters
