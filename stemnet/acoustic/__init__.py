"""Acoustic models and their training."""
