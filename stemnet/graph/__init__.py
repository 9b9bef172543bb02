"""Lexicon, grammar and decoding graphs."""
