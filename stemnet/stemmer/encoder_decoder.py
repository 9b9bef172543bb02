"""Networks that spell the stem letter by letter, after "Stemming Turkish Words with LSTM Networks" (2019)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from stemnet.stemmer.alignment import surface_cut
from stemnet.stemmer.network import END, START, Alphabet, Labels, Network, Reading
from stemnet.stemmer.settings import NetworkSettings

ATTENTION_SIZE = 32
# A stem can outgrow its word: that of `dk` is `dakika`.
EXTRA_LETTERS = 5

State = tuple[Tensor, Tensor] | None


class EncoderDecoder(Network):
    """The plain model: the encoder's two final states, joined, are fed to the decoder at every step."""

    def __init__(self, alphabet: Alphabet, sizes: NetworkSettings) -> None:
        super().__init__()
        self.alphabet = alphabet
        self.word_letters = nn.Embedding(len(alphabet.symbols), sizes.embedding)
        self.stem_letters = nn.Embedding(len(alphabet.symbols), sizes.embedding)
        self.encoder = nn.LSTM(sizes.embedding, sizes.state, sizes.layers, batch_first=True, bidirectional=True)
        self.decoder = nn.LSTM(2 * sizes.state + sizes.embedding, sizes.state, sizes.layers, batch_first=True)
        self.dropout = nn.Dropout(sizes.dropout)
        self.output = nn.Linear(sizes.state, len(alphabet.symbols))

    def encode(self, words: Tensor) -> Tensor:
        _, (final, _) = self.encoder(self.word_letters(words))
        return torch.cat([final[-2], final[-1]], dim=1)[:, None]

    def decode(self, encoded: Tensor, previous: Tensor, state: State) -> tuple[Tensor, State]:
        """The decoder's outputs [words, steps, state] after the letters `previous` [words, steps]."""
        summary = encoded.expand(-1, previous.shape[1], -1)
        return self.decoder(torch.cat([summary, self.stem_letters(previous)], dim=2), state)

    def examples(self, labels: Labels) -> tuple[Tensor, ...]:
        words, stems = zip(*((word, stem) for word in labels for stem in labels[word]), strict=True)
        return self.alphabet.encode(words), self.alphabet.encode(stems)

    def loss(self, *examples: Tensor) -> Tensor:
        words, stems = examples
        previous, wanted = stems[:, :-1], stems[:, 1:]
        outputs, _ = self.decode(self.encode(words), previous, None)
        spelling = previous != END
        scores = self.output(self.dropout(outputs[spelling]))
        return functional.cross_entropy(scores, wanted[spelling], reduction="sum") / len(words)

    def readings(self, words: Sequence[str], most: int) -> list[list[Reading]]:
        """Greedy decoding finds one stem."""
        encoded = self.encode(self.alphabet.encode(words).to(self.device))
        letters = [torch.full((len(words), 1), START, device=self.device)]
        confidences = torch.ones(len(words), 1, device=self.device)
        state = None
        for _ in range(len(words[0]) + EXTRA_LETTERS):
            ended = letters[-1] == END
            if ended.all():
                break
            outputs, state = self.decode(encoded, letters[-1], state)
            probability, letter = self.output(outputs).softmax(dim=2).max(dim=2)
            confidences *= probability.masked_fill(ended, 1)
            letters.append(letter.masked_fill(ended, END))
        spelled = ("".join(self.alphabet.symbols[number] for number in row) for row in torch.cat(letters, 1).tolist())
        return [
            [Reading(stem or word, surface_cut(word, stem or word), confidence)]
            for word, stem, confidence in zip(words, spelled, confidences[:, 0].tolist(), strict=True)
        ]


class AttentionEncoderDecoder(EncoderDecoder):
    """At every step the decoder is fed a sum of the encoder's states, weighted by additive attention."""

    def __init__(self, alphabet: Alphabet, sizes: NetworkSettings) -> None:
        super().__init__(alphabet, sizes)
        self.key = nn.Linear(2 * sizes.state, ATTENTION_SIZE)
        self.query = nn.Linear(2 * sizes.state, ATTENTION_SIZE, bias=False)
        self.score = nn.Linear(ATTENTION_SIZE, 1, bias=False)

    def encode(self, words: Tensor) -> Tensor:
        return self.encoder(self.word_letters(words))[0]

    def decode(self, encoded: Tensor, previous: Tensor, state: State) -> tuple[Tensor, State]:
        keys, lstm = self.key(encoded), self.decoder
        if state is None:
            state = (encoded.new_zeros(lstm.num_layers, len(encoded), lstm.hidden_size),) * 2
        hidden, cell = list(state[0]), list(state[1])
        outputs = []
        for letter in self.stem_letters(previous).unbind(dim=1):
            query = self.query(torch.cat([hidden[-1], cell[-1]], dim=1))
            weights = self.score(torch.tanh(keys + query[:, None])).softmax(dim=1)
            below = torch.cat([(weights.mT @ encoded)[:, 0], letter], dim=1)
            # For one step, the cell costs far less than a call of the whole LSTM.
            for layer, parameters in enumerate(lstm.all_weights):
                hidden[layer], cell[layer] = torch.lstm_cell(below, (hidden[layer], cell[layer]), *parameters)
                below = hidden[layer]
            outputs.append(below)
        return torch.stack(outputs, dim=1), (torch.stack(hidden), torch.stack(cell))
