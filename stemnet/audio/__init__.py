"""Recordings, features and silences."""
