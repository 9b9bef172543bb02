"""A beam search over Whisper's tokens, in which guides add their own scores to each token."""

import heapq
import re
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch

from stemnet.text.letters import lower
from stemnet.whisper.decoder import Decoding
from stemnet.whisper.tokens import Tokens
from stemnet.whisper.windows import FRAME_SECONDS

# A beam goes on with this many of Whisper's likeliest tokens, less those so many nats behind the best path.
CANDIDATES, MARGIN = 8, 12.0
# Paths that end in the same token and in this many same letters have much the same future, whatever their capitals
# and commas. So the worse one leaves its place to another.
MERGE_LETTERS = 8
# A path is a loop if it ends in a phrase that stands this many times in a row, and for this many tokens.
LOOP_REPEATS, LOOP_TOKENS = 4, 16
# Leaving words out is the cheapest way to please a guide. So a path pays this many nats for each second of speech that
# its attention leaps over, beyond the seconds that one token may take.
SKIP_COST, TOKEN_SECONDS = 8.0, 1.0
MOST_LEAD = 0.6  # seconds
# Fast Turkish has 8 tokens a second, and other scripts have more.
TOKENS_PER_SECOND, SPARE_TOKENS = 16, 12
_SIGNS = re.compile(r"[^\w ]")


class Guide(Protocol):
    """Scores text as it grows. Its states hold what it has to know of a path."""

    start: Any

    def advance(self, state: Any, token: int) -> tuple[Hashable, float]:
        """The next state, and what the token gains or loses, in Whisper's nats."""

    def offers(self, state: Any, log_probabilities: np.ndarray) -> Iterable[int]:
        """Tokens to try besides Whisper's likeliest."""


class Hypothesis(NamedTuple):
    score: float
    states: tuple  # one for each guide
    tokens: tuple[int, ...]
    log_probabilities: tuple[float, ...]  # Whisper's, for each token
    beams: tuple[int, ...]  # the beam that each token was chosen in
    place: float  # the seconds of speech before the last token
    lead: float  # the seconds by which its latest tokens would outlast their speech


class Reading(NamedTuple):
    """What the search made of one window."""

    tokens: tuple[int, ...]  # without the end
    log_probabilities: tuple[float, ...]
    attention: np.ndarray  # (tokens + 1, frames): where each token, and the end, was heard
    no_speech: float  # Whisper's probability of that
    rivals: list[tuple[int, ...]]  # other readings, best first


class _Beams:
    """The search of one window. `speech` has the seconds of speech up to each of its frames."""

    def __init__(self, width: int, speech: np.ndarray, room: int, tokens: Tokens, guides: Sequence[Guide]) -> None:
        self._width, self._speech, self._guides = width, speech, guides
        self._most_tokens = min(SPARE_TOKENS + TOKENS_PER_SECOND * len(speech) * FRAME_SECONDS, room)
        self._tokens, self._end = tokens, tokens.end
        self.alive = [Hypothesis(0.0, tuple(guide.start for guide in guides), (), (), (), 0.0, 0.0)]
        self._finished: list[Hypothesis] = []
        self._merged: list[tuple[Hypothesis, Hypothesis]] = []  # each winner with its loser
        self._attention: list[np.ndarray] = []

    def advance(self, log_probabilities: np.ndarray, likeliest: list[list[int]], attention: np.ndarray) -> None:
        """All three have a row for each beam. `alive` is empty when the search is over."""
        self._attention.append(attention)
        kept: dict[tuple, Hypothesis] = {}
        # The median, since the peak now and then lies far off.
        heard = np.square(attention[:, : len(self._speech)]).cumsum(1)
        places = self._speech[(heard >= heard[:, -1:] / 2).argmax(1)].tolist()
        self.alive = list(map(_moved, self.alive, places))
        queue = self._candidates(log_probabilities, likeliest)
        while queue and len(kept) < self._width:
            loss, beam, token, states = heapq.heappop(queue)
            _, _, tokens, scores, beams, place, lead = self.alive[beam]
            path = Hypothesis(
                -loss,
                states,
                (*tokens, token),
                (*scores, log_probabilities.item(beam, token)),
                (*beams, beam),
                place,
                lead,
            )
            if token == self._end:
                self._finished.append(path)
            elif not _is_loop(path.tokens) and (winner := kept.setdefault(self._ending(path), path)) is not path:
                self._merged.append((winner, path))
        best = max((path.score for path in self._finished), default=-np.inf)
        self.alive = [path for path in kept.values() if path.score > best] and list(kept.values())

    def reading(self, no_speech: float) -> Reading:
        best, *others = sorted(self._finished, key=lambda path: -path.score)
        rivals = [(best.score - other.score, other.tokens) for other in others]
        for winner, loser in self._merged:
            if best.tokens[: len(winner.tokens)] == winner.tokens:
                rivals.append((winner.score - loser.score, loser.tokens + best.tokens[len(winner.tokens) :]))
        attention = np.stack([step[beam] for step, beam in zip(self._attention, best.beams, strict=False)])
        ranked = [tokens[:-1] for _, tokens in sorted(rivals)]
        return Reading(best.tokens[:-1], best.log_probabilities[:-1], attention, no_speech, ranked)

    def _ending(self, path: Hypothesis) -> tuple[int, str, bool]:
        """Whisper keeps to digits, or to words for numbers, so that too is part of a path's future."""
        text = _SIGNS.sub("", lower(self._tokens.text(path.tokens[-3 * MERGE_LETTERS :])))
        return path.tokens[-1], text[-MERGE_LETTERS:], any(map(str.isdigit, text))

    def _candidates(
        self, log_probabilities: np.ndarray, likeliest: list[list[int]]
    ) -> list[tuple[float, int, int, tuple]]:
        """A heap of minus the score, the beam, the token and the guides' states."""
        queue, must_end = [], len(self._attention) > self._most_tokens
        for beam, (path, row, own) in enumerate(zip(self.alive, log_probabilities, likeliest, strict=False)):
            least = self.alive[0].score + log_probabilities.item(0, likeliest[0][0]) - MARGIN - path.score
            tokens = {token for token in own if row[token] > least}
            for guide, state in zip(self._guides, path.states, strict=True):
                tokens.update(guide.offers(state, row))
            # Some path has to end, also where all that Whisper offers is a loop.
            if not beam and (must_end or _is_loop((*path.tokens, own[0]))):
                tokens.add(self._end)
            for token in tokens & {self._end} if must_end else tokens:
                steps = [guide.advance(state, token) for guide, state in zip(self._guides, path.states, strict=True)]
                # Text that runs ahead of the speech is invented, and must not pay.
                gain = min(sum(own for _, own in steps), np.inf if path.lead < MOST_LEAD else 0)
                score = path.score + row.item(token) + gain
                score -= _skip_cost(self._speech[-1] - path.place) if token == self._end else 0
                queue.append((-score, beam, token, tuple(state for state, _ in steps)))
        heapq.heapify(queue)
        return queue


def search(
    decoding: Decoding, tokens: Tokens, prompt: list[int], speech: Sequence[np.ndarray], guides: Sequence[Guide]
) -> list[Reading]:
    """`speech` has the `speech_so_far` of each of the decoding's windows."""
    width, device = decoding.beams, decoding.device
    searches = active = [_Beams(width, own, decoding.most_steps - len(prompt), tokens, guides) for own in speech]
    parents = torch.zeros((len(active), width), dtype=torch.int64, device=device)
    first_states, *_ = (decoding.advance(parents + token, parents)[0] for token in prompt[:-1])
    no_speech = decoding.logits(first_states[:, 0]).softmax(1)[:, tokens.no_speech].tolist()
    chosen, suppressed = parents + prompt[-1], torch.tensor(tokens.suppressed, dtype=torch.int64, device=device)
    while active:
        states, attention = decoding.advance(chosen, parents)
        scores = decoding.logits(states)[..., : tokens.end + 1].index_fill_(2, suppressed, -torch.inf).log_softmax(2)
        likeliest = scores.topk(CANDIDATES).indices.tolist()
        for beams, *own in zip(active, scores.cpu().numpy(), likeliest, attention.cpu().numpy(), strict=True):
            beams.advance(*own)
        if len(going := [number for number, beams in enumerate(active) if beams.alive]) < len(active):
            decoding.keep(going)
            active = [active[number] for number in going]
        # A beam that is not in use repeats another.
        paths = [(beams.alive * width)[:width] for beams in active]
        chosen = torch.tensor([[path.tokens[-1] for path in own] for own in paths], device=device)
        parents = torch.tensor([[path.beams[-1] for path in own] for own in paths], device=device)
    return [beams.reading(chance) for beams, chance in zip(searches, no_speech, strict=True)]


def _moved(path: Hypothesis, place: float) -> Hypothesis:
    step = max(place - path.place, 0)
    lead = max(path.lead + 1 / TOKENS_PER_SECOND - step, 0)
    return path._replace(score=path.score - _skip_cost(step), place=path.place + step, lead=lead)


def _skip_cost(seconds: float) -> float:
    return SKIP_COST * max(seconds - TOKEN_SECONDS, 0)


def _is_loop(tokens: tuple[int, ...]) -> bool:
    for period in range(1, len(tokens) // LOOP_REPEATS + 1):
        if tokens[-1] == tokens[-1 - period]:
            tail = tokens[-max(LOOP_REPEATS * period, LOOP_TOKENS) :]
            if len(tail) >= LOOP_TOKENS and tail[period:] == tail[:-period]:
                return True
    return False
