subwords:
  # For the units morf and morf_kks.
  morf:
    # Morphs are learned from the words that are seen more often than this.
    more_than: 5
    iterations: 12
    # The weight of the lexicon's size against the fit to the words. More gives fewer and shorter stems.
    lexicon_weight: 0.3
    # In letters.
    longest_suffix: 4

  # For `stemnet units compare`.
  compare:
    units: [kks, morf, morf_kks, bpe, unigram, wordpiece, wordpiece_morph]
    sizes: [1000, 3000, 5000, 10000, 20000, 30000]
    # Nested random shares of the text, each tried at the largest size.
    parts: [0.01, 0.03, 0.1, 0.3, 1.0]
    seed: 0
