"""Compiles inner loops with numba, so that they load quickly from its cache."""

from collections.abc import Callable
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel fills arrays that its caller made. It cannot allocate, and so needs no runtime to be compiled first."""
    dispatcher = njit(cache=True, error_model="numpy", _nrt=False)(function)  # type: ignore[call-overload]
    dispatcher._cache = _LoadOnlyCache(function)
    return dispatcher


class _LoadOnlyCache(FunctionCache):
    """Before it looks into its cache, numba sets up its whole compiler and imports SciPy, which takes 0.4 s."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        return super().load_overload(sig, _Unrefreshed(target_context))


class _Unrefreshed:
    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def refresh(self) -> None:
        """Left to the compiler, should the cache miss."""
