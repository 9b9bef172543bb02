"""Recognition units: whole words, or words split into marked pieces."""
