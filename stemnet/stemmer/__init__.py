"""Stems and suffixes of words."""
