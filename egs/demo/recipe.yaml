corpus:
  name: demo
