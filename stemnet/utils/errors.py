"""Failures that the user can mend, and how a command ends on one."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class StemnetError(Exception):
    """Its message names the file, the line and the cure, and is shown without a traceback."""


@contextmanager
def exit_on_error() -> Iterator[None]:
    try:
        yield
    except StemnetError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
