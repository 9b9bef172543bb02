# How transcripts, language-model text and references become words. One setting serves all three.
text:
  # Turn written Turkish into spoken words. With false, words stay as given, in any language.
  normalize: true
  # istanbul'da, not istanbulda. Recognised text gets its apostrophes back either way.
  keep_apostrophes: false
  # hâlâ, not hala. Writers use circumflexes unevenly, so keeping them splits a word's counts.
  keep_circumflexes: false
