"""Training methods, one to a module.

Each has `start(snapshot, executor)`, which makes the step's first model. It may have `transform`, called before
the iterations that the step lists, and `finish`, called after the last. All three return the next snapshot.
"""
