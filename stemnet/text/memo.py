"""Nearly every token of a text has been met before, so each is worked out once."""

from collections.abc import Callable
from typing import TypeVar

Value = TypeVar("Value")

_MOST_TOKENS = 800_000
_LONGEST_TOKEN = 100


class Memo(dict[str, Value]):
    """A bounded cache whose hits are plain dictionary look-ups, which `lru_cache` is too slow for."""

    def __init__(self, function: Callable[[str], Value]) -> None:
        self._function = function

    def __missing__(self, token: str) -> Value:
        if len(self) >= _MOST_TOKENS:
            # The common tokens were met first, so the later half goes.
            for _ in range(len(self) // 2):
                self.popitem()
        value = self._function(token)
        if len(token) <= _LONGEST_TOKEN:
            self[token] = value
        return value
