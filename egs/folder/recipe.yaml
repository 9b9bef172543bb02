corpus:
  name: folder
