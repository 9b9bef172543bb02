"""Written Turkish to spoken words."""
