graph:
  # Chance of a pause between two words, and at each end of an utterance. There is none inside a word.
  silence_probability: 0.5
  # Weights of the HMM's self-loops and of its other transitions. These are Kaldi's for an acoustic scale near 0.1.
  self_loop_scale: 0.1
  transition_scale: 1.0
  # Whether the decoder may output <unk>. It always scores as an error, but can absorb a word outside the
  # vocabulary that would otherwise come out as several wrong ones.
  unknown_word: true
