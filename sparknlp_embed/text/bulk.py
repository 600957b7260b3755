"""When large blocks of text are left to the compiled hash tables of `text.kernels`."""

import sys
from contextlib import suppress
from importlib import import_module

LARGE = 100_000  # bytes or terms. Less is soon done either way

_KERNELS = f"{__package__}.kernels"


def load_kernels() -> None:
    """Call this before long work. An install without Numba does the same work more slowly."""
    with suppress(ImportError):
        import_module(_KERNELS)


def uses_kernels(size: int) -> bool:
    return size >= LARGE and _KERNELS in sys.modules
