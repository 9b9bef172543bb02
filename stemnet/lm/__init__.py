"""N-gram language models: estimation, mixing, pruning and ARPA files."""

MAX_ORDER = 10
USUAL_ORDER = 3
