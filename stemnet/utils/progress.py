"""Notes and progress, on standard error."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def track(items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    """Show a bar on a terminal. A log gets only the notes."""
    if not label or not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import track as bar

    yield from bar(items, escape(label), total=total, transient=True, console=Console(stderr=True))
