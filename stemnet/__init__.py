"""A Kaldi recipe for Turkish, driven from Python."""
