"""Compiling a small kernel with Numba."""

import inspect
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import cast

import numba


def compiled[Function: Callable[..., object]](function: Function) -> Function:
    """Compile `function`. Sums may be reordered to vectorize; NaN and infinity still count."""
    jit = partial(numba.njit, nogil=True, fastmath={"reassoc"})
    try:
        if not Path(inspect.getfile(function)).is_file():
            # For code in a zip, Numba takes the user's cache unseen, and fails at the first call.
            cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "numba")
            cache.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=cache).close()
        return cast(Function, jit(cache=True)(function))
    except RuntimeError, OSError:  # there is nowhere to keep compiled code
        return cast(Function, jit()(function))
