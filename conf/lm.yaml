lm:
  # Longest n-gram, from 1 to 10. null: the unit's own order; `stemnet lm train` then uses 3.
  order: null
  # General text, besides the transcripts. Each entry gets a model of its own, and the models are mixed.
  texts: []
  # A ready-made ARPA file to use instead of training one.
  arpa: null
  # Share of the general text in the mixture; the transcripts get the rest. null: tuned on dev.
  weight: null
  # Most n-grams in the decoding graph. Lattices are rescored with the unpruned model. null: no limit.
  graph_ngrams: 300000
  # Also drop from the graph each n-gram whose loss raises perplexity by less than this share, such as 1.0e-8.
  prune_threshold: null
  # Keep the words of the general text that occur more often than this, and cut sentences at the others. 0: off.
  min_word_count: 0
  # Memory for counting n-grams. What does not fit goes to disk, beside the output file.
  memory_gb: 2
  # stemnet, or srilm to have your own ngram-count and ngram do the work.
  toolkit: stemnet
  # Further arguments of ngram-count, such as [-wbdiscount] or [-gt3min, 2].
  srilm_options: []
