"""Compiling a small kernel with Numba."""

from collections.abc import Callable
from typing import cast

import numba


def compiled[Function: Callable[..., object]](function: Function) -> Function:
    """Compile `function`. Sums may be reordered to vectorize; NaN and infinity still count."""
    try:
        return cast(Function, numba.njit(nogil=True, fastmath={"reassoc"}, cache=True)(function))
    except RuntimeError:  # a read-only container has nowhere to keep compiled code
        return cast(Function, numba.njit(nogil=True, fastmath={"reassoc"})(function))
