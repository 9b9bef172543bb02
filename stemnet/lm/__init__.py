"""N-gram language models: estimation, mixing, pruning and ARPA files."""
