"""Work that threads do beside the main work."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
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


def in_threads[Item, Result](work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Each item's result. An object store is slow for one file, and as fast for many at once."""
    if len(listed := list(items)) <= 1:
        return list(map(work, listed))
    with ThreadPoolExecutor(16) as pool:
        return list(pool.map(work, listed))


def within[Result](seconds: float, work: Callable[[], Result]) -> Result:
    """The result of `work`; or a `TimeoutError`, and then its thread is left behind."""
    result: Future[Result] = Future()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    if not wait([result], seconds).done:
        raise TimeoutError(f"there was no reply in {seconds:g} s")
    return result.result()
