corpus:
  name: demo
lm:
  # The text is small, and rescoring sees all of it anyway.
  graph_ngrams: 80000
