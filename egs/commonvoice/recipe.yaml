corpus:
  name: commonvoice
  wikipedia: true
  # A published corpus is not yours to mend. What is left out is listed in data/dropped.tsv.
  skip_bad: true
