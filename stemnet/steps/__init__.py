"""The recipe: one file per stage."""
