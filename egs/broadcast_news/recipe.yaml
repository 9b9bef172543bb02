corpus:
  # No public source shows the layout of this corpus, so it has no importer of its own.
  name: folder
