"""Compiling a small kernel with Numba."""

import inspect
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import cast

import numba
from numba.core.registry import cpu_target

from sparknlp_embed.caches import cache_folder


def compiled[Function: Callable[..., object]](function: Function) -> Function:
    """Compile `function`. Sums may be reordered to vectorize; NaN and infinity still count."""
    jit = partial(numba.njit, nogil=True, fastmath={"reassoc"})
    try:
        if not Path(inspect.getfile(function)).is_file():
            # For code in a zip, Numba takes the user's cache unseen, and fails at the first call.
            cache_folder("numba")
        return cast(Function, jit(cache=True)(function))
    except RuntimeError, OSError:  # there is nowhere to keep compiled code
        return cast(Function, jit()(function))


def start_numba() -> None:
    """Do now what Numba would do before the first call of any kernel."""
    cpu_target.target_context.refresh()
