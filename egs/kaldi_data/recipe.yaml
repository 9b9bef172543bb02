corpus:
  name: kaldi_data
