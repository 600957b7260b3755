"""Work that threads do beside the main work."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager


@contextmanager
def repeating(action: Callable[[], None], seconds: float) -> Iterator[None]:
    """While the body runs, a thread does `action` after every pause of `seconds`."""
    stop = threading.Event()

    def repeat() -> None:
        while not stop.wait(seconds):
            action()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def made_ahead[Job, Result](
    make: Callable[[Job], Result], jobs: Iterable[Job], threads: int
) -> Iterator[Result]:
    """Each job's result, in order. While one is in use, the next `threads` are being made."""
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(make, jobs, buffersize=threads)
