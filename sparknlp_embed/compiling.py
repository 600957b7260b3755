"""Compiling a small kernel with Numba."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def compiled(function: Function) -> Function:
    """Sums may be reordered, so that they vectorize; NaN and infinity keep their meaning."""
    try:
        return cast(Function, numba.njit(nogil=True, fastmath={"reassoc"}, cache=True)(function))
    except RuntimeError:  # a read-only container has nowhere to keep compiled code
        return cast(Function, numba.njit(nogil=True, fastmath={"reassoc"})(function))
