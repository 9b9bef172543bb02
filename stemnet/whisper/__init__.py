"""Whisper as a recogniser: its network, and a beam search that a language model and a list of names steer."""
