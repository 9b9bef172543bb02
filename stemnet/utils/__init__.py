"""Kaldi's files and programs, jobs, and safe writes."""
