stemmer:
  # `shipped`, the folder of a trained stemmer, or an architecture (ranker, attention, plain) to train on `pairs`.
  model: shipped
  # Words with their stems, as TSV or CoNLL-U files.
  pairs: []
  # Pairs of other sources, whose idea of a stem may differ. The ranker looks them up, and starts its training on them.
  related: []
  seed: 0
  # The share of the words that is held out to pick the best epoch.
  validation: 0.05
  # Training stops after this many epochs that are clearly worse on those words, once the learning rate is falling.
  patience: 4
  # cpu, cuda, or auto: a GPU when there is one.
  device: auto

  # The default: it ranks the cuts of a word. `epochs` is the length of one cycle of the learning rate.
  ranker: {layers: 1, embedding: 32, state: 64, dropout: 0.1, epochs: 5, batch: 64, learning_rate: 0.01}
  # Two encoder-decoders that spell the stem, with the sizes of "Stemming Turkish Words with LSTM Networks" (2019).
  attention: {layers: 1, embedding: 128, state: 128, dropout: 0.1, epochs: 4, batch: 128, learning_rate: 0.008}
  plain: {layers: 2, embedding: 32, state: 128, dropout: 0.0, epochs: 5, batch: 128, learning_rate: 0.008}
