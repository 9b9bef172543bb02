"""The default network. It ranks the cuts of a word, so it cannot invent a string."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

import numpy as np
import torch
from torch import Tensor, nn

from stemnet.stemmer.evidence import FIRST_RULE, PROFILE_BITS, Candidates, Evidence
from stemnet.stemmer.network import UNKNOWN, Alphabet, Labels, Network, Reading
from stemnet.stemmer.settings import NetworkSettings

# Finite, so that a target of zero times the score stays zero.
IMPOSSIBLE = -1e4


class Ranker(Network):
    """A BiLSTM reads each letter with the evidence for the stems that end there, and its states score them."""

    def __init__(self, alphabet: Alphabet, sizes: NetworkSettings, evidence: Evidence) -> None:
        super().__init__()
        self.alphabet, self.evidence = alphabet, evidence
        self.letters = nn.Embedding(len(alphabet.symbols), sizes.embedding, padding_idx=UNKNOWN)
        self.kinds = nn.Embedding(FIRST_RULE + len(evidence.rules), sizes.embedding)
        nn.init.normal_(self.kinds.weight, std=0.1)
        self.features = nn.Linear(evidence.feature_count, sizes.embedding)
        self.profiles = nn.Linear(PROFILE_BITS, sizes.embedding, bias=False)
        self.encoder = nn.LSTM(2 * sizes.embedding, sizes.state, sizes.layers, batch_first=True, bidirectional=True)
        self.dropout = nn.Dropout(sizes.dropout)
        self.context = nn.Linear(2 * sizes.state, sizes.state)
        self.candidate = nn.Linear(sizes.embedding, sizes.state, bias=False)
        self.score = nn.Linear(sizes.state, 1, bias=False)
        if evidence.has_related:
            # Related pairs teach the same layers, and these two learn where their idea of a stem differs.
            self.related_mark = nn.Parameter(torch.zeros(sizes.embedding))
            self.related_score = nn.Linear(sizes.state, 1, bias=False)

    def forward(self, *inputs: Tensor, related: bool = False) -> Tensor:
        """Log-probabilities [words, slots] from the tensors of `_inputs`."""
        letters, words, cuts, slots, kinds, features, profiles = inputs
        count, width = letters.shape
        places = words * width + cuts
        described = self.features(features).add_(self.profiles(profiles.float())).add_(self.kinds(kinds))
        described = (described + self.related_mark if related else described).relu_()
        ending_here = described.new_zeros(count * width, described.shape[1]).index_add(0, places, described)
        read = torch.cat([self.dropout(self.letters(letters)), ending_here.view(count, width, -1)], dim=2)
        forward, backward = self.encoder(read)[0].flatten(0, 1).chunk(2, dim=1)
        context = self.context(self.dropout(torch.cat([forward[:-1], backward[1:]], dim=1)))
        judged = context.index_select(0, places).add_(self.candidate(described)).relu_()
        scores = (self.score(judged) + self.related_score(judged) if related else self.score(judged))[:, 0]
        # No ending holds a letter that training never met.
        last_foreign = ((letters == UNKNOWN) * torch.arange(width, device=letters.device)).amax(dim=1)
        scores = scores.masked_fill(cuts < last_foreign[words], IMPOSSIBLE)
        table = scores.new_full((count, int(slots.max()) + 1), IMPOSSIBLE)
        return table.index_put((words, slots), scores).log_softmax(dim=1)

    def _inputs(self, words: Sequence[str]) -> tuple[Candidates, np.ndarray, tuple[Tensor, ...]]:
        """The candidates, their numbers laid out as [words, slots] with -1 in spare slots, and the network's input."""
        candidates = self.evidence.candidates(words)
        order = candidates.words.argsort(kind="stable")
        slots = np.empty_like(order)
        sizes = np.bincount(candidates.words)
        slots[order] = np.arange(len(order)) - np.repeat(sizes.cumsum() - sizes, sizes)
        numbers = np.full((len(words), slots.max() + 1), -1)
        numbers[candidates.words, slots] = np.arange(len(slots))
        features, profiles = self.evidence.describe(candidates, len(words[0]))
        arrays = candidates.words, candidates.cuts, slots, candidates.kinds, features, profiles
        return candidates, numbers, (self.alphabet.encode(words), *map(torch.from_numpy, arrays))

    def forgetting(self, labels: Labels) -> AbstractContextManager[None]:
        return self.evidence.without(labels)

    def examples(self, labels: Labels) -> tuple[Tensor, ...]:
        words = list(labels)
        candidates, numbers, inputs = self._inputs(words)
        columns = candidates.words.tolist(), candidates.cuts.tolist(), candidates.rewrites.tolist()
        votes = [
            labels[words[word]].get(self.evidence.spell(words[word], cut, rewrite), 0)
            for word, cut, rewrite in zip(*columns, strict=True)
        ]
        # The last entry fills the spare slots. A word whose stem is no candidate teaches nothing.
        targets = torch.tensor([*votes, 0.0])[numbers]
        return *inputs, targets / targets.sum(dim=1, keepdim=True).clamp(min=1)

    def loss(self, *examples: Tensor, related: bool = False) -> Tensor:
        *inputs, targets = examples
        return -(self(*inputs, related=related) * targets).sum() / len(targets)

    def readings(self, words: Sequence[str], most: int) -> list[list[Reading]]:
        candidates, numbers, inputs = self._inputs(words)
        scores = self(*(tensor.to(self.device) for tensor in inputs)).cpu()
        best = scores.topk(min(most, scores.shape[1]), dim=1)
        words_at, ranks = (best.values > IMPOSSIBLE / 2).numpy().nonzero()
        chosen = numbers[words_at, best.indices.numpy()[words_at, ranks]]
        columns = (
            words_at,
            candidates.cuts[chosen],
            candidates.rewrites[chosen],
            best.values.exp().numpy()[words_at, ranks],
        )
        readings: list[list[Reading]] = [[] for _ in words]
        for word, cut, rewrite, confidence in zip(*(column.tolist() for column in columns), strict=True):
            stem, found = self.evidence.spell(words[word], cut, rewrite), readings[word]
            # Two rewrites may give one stem.
            if not found or all(stem != other.stem for other in found):
                found.append(Reading(stem, cut, confidence))
        return readings
