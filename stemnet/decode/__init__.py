"""Search, lattices and error rates."""
