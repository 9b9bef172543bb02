corpus:
  name: metu
  # Its prompts alone would make a poor language model.
  wikipedia: true
  skip_bad: true
