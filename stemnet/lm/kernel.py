"""Compiles the inner loops of this package."""

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel fills arrays that its caller made. It cannot allocate, and so pays for no reference counts."""
    return njit(cache=True, nogil=True, error_model="numpy", _nrt=False)(function)  # type: ignore[call-overload]
