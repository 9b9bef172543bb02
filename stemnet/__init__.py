"""A Kaldi recipe for Turkish, driven from Python."""

from importlib import import_module
from typing import Any

# Imported on first use, so that `import stemnet` and the command line do not wait for PyTorch.
_MODULES = {
    "Recognizer": "stemnet.recognizer.recognizer",
    "Stemmer": "stemnet.stemmer.stemmer",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
