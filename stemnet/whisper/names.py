"""The user's names as a guide of Whisper's search. Their letters gain, and a name that is left unfinished pays back."""

from collections.abc import Iterable

import numpy as np

from stemnet.whisper.tokens import Tokens

# Each step tries this many of the names' first tokens, if Whisper gives them at least this log-probability.
FIRST_TOKENS, LEAST_FIRST = 3, -10.0
# A short name is easily heard where it was not said, so some letters gain nothing. No name gains more than these nats.
UNPAID_LETTERS, MOST_GAIN = 2, 8.0
# Letters may follow a name of this many. A shorter one would be found at the start of ordinary words.
LONG_NAME = 7

Begun = tuple[int, ...]


class Names:
    """A state is the tokens of the name that a path is in."""

    start: Begun = ()

    def __init__(self, names: Iterable[str], tokens: Tokens, bonus: float) -> None:
        self._tokens, self._bonus, self._whole = tokens, bonus, set(map(tokens.of_word, names))
        self._next: dict[Begun, set[int]] = {(): set()}
        for name in self._whole:
            for length, token in enumerate(name):
                self._next.setdefault(name[:length], set()).add(token)
        self._gains: dict[Begun, float] = {(): 0.0}
        for begun in filter(None, (*self._next, *self._whole)):
            # One token may be a word of its own, which must not gain. It has a loan, so that the name gets its chance.
            letters = max(len(tokens.text(begun).strip()) - UNPAID_LETTERS, 0) if len(begun) > 1 else 0
            self._gains[begun] = bonus + min(bonus * letters, MOST_GAIN)
        self._firsts = np.array(sorted(self._next[()]), np.int64)

    def advance(self, begun: Begun, token: int) -> tuple[Begun, float]:
        if (longer := (*begun, token)) in self._gains:
            return longer, self._gains[longer] - self._gains[begun]
        is_whole = begun in self._whole and (
            len(self._tokens.text(begun).strip()) >= LONG_NAME or not self._tokens.text([token])[:1].isalnum()
        )
        loss = self._bonus if is_whole else self._gains[begun]
        following = (token,) if (token,) in self._gains else ()
        return following, self._gains[following] - loss

    def offers(self, begun: Begun, log_probabilities: np.ndarray) -> Iterable[int]:
        firsts = self._firsts[log_probabilities[self._firsts] > LEAST_FIRST]
        likeliest = firsts[np.argsort(-log_probabilities[firsts])[:FIRST_TOKENS]].tolist()
        return [*likeliest, *self._next.get(begun, ())] if begun else likeliest
