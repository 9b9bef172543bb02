"""Words split into marked pieces."""
