"""Argument parsing; each command imports its subject only when it runs."""
