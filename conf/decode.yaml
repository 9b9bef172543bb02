# Stage 9: decoding and scoring.
decode:
  # Wider is slower and a little more accurate. The beam limits clear speech, and the active tokens limit hard speech.
  search: {beam: 13.0, max_active: null}      # null: grows with the square root of the graph's size
  lattice_beam: 5.5
  lm_weight: 15               # during the search; the weight of the result is chosen on dev
  adaptation:                 # fMLLR, when the last training step is sat
    search: {beam: 9.0, max_active: 400}      # its passes need only a rough best path
    passes: 2
    seconds: 90               # of each speaker; more does not improve the transform
scoring:
  # The first sweep. It widens for as long as the best value on dev lies at an edge.
  lm_weights: [9, 20]         # lowest and highest, in steps of 1
  penalties: [-1.0, 1.0]      # for each word, in steps of 0.5
