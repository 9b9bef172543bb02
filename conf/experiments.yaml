# Each list adds systems to the run, and ends in a table and a plot under experiments/. Unchanged work is reused.
experiments:
  vocabularies: []            # each unit at these sizes, such as [5000, 20000, 50000]
  stemmers: []                # kks with each of these values of stemmer.model
  text_shares: []             # words on nested random parts of the general text, such as [0.1, 0.3, 1.0], ...
  text_vocabularies: []       # ... at each of these vocabulary sizes,
  lm_weights: []              # ... and over one word list from all the text, at each of these LM weights
  max_active: []              # ... and at each of these limits on active tokens
  closed_vocabulary: false    # add the dev and test words to that list and its text; such results are labelled
  chunking: []                # other values of chunking.method for long test recordings, such as [none, fixed]
