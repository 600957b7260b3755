"""One writer at a time. A dead writer holds nothing up, and a stale one commits nothing."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sparknlp_embed.errors import EmbedError
from sparknlp_embed.store.location import Location

LOCK = "_lock"


class Lock:
    """The right to commit. On a local disk it lasts as long as its process, so it needs no care."""

    def check(self) -> None:
        """Fail if another run has taken over."""

    def write(self, file: Location, text: str) -> None:
        """Create or replace a manifest or a pointer."""
        file.write_text(text)

    def delete(self, file: Location) -> None:
        """Delete a pointer."""
        file.delete()


@contextmanager
def locked(root: Location, pointers: Sequence[Location]) -> Iterator[Lock]:
    if not root.is_local:
        from sparknlp_embed.store.lease import leased

        with leased(root / LOCK, pointers) as lease:
            yield lease
        return
    from filelock import FileLock, Timeout

    lock = FileLock((root / LOCK).uri, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise EmbedError(f"another run is writing to {root}. Wait for it to end.") from None
    try:
        yield Lock()
    finally:
        lock.release()
