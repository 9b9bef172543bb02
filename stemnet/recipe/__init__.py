"""What the steps stand on: settings, the systems that a run compares, tasks and their fingerprints."""
