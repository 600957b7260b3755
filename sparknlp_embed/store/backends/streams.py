"""Remote files as Arrow's streams. Any request that they make can be sent again."""

import io
import tempfile
from collections.abc import Callable
from typing import IO, Any

import pyarrow as pa

from sparknlp_embed.threads import in_threads

FIRST_BYTES = 1 << 18  # come with opening a file, and so all of a small one

_LEAST_AHEAD, _MOST_AHEAD = 1 << 16, 1 << 22
_STREAMING_READ = 1 << 20  # a longer one knows what it needs
_RANGE_BYTES = 1 << 23
_HELD_BYTES = 1 << 26


class Seeking(io.RawIOBase):
    """A readable file of `size` bytes, which is at `place`."""

    def __init__(self, size: int):
        self.size, self.place = size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.place = offset + (0, self.place, self.size)[whence]
        return self.place

    def advance(self, size: int | None) -> tuple[int, int]:
        """Move on as a read of `size` does, and give its start and its end."""
        start = min(self.place, self.size)
        self.place = self.size if size is None or size < 0 else min(start + size, self.size)
        return start, self.place


class _Ranged(Seeking):
    def __init__(self, size: int, first: bytes, fetch: Callable[[int, int], Any]):
        super().__init__(size)
        self._fetch, self._start, self._held, self._ahead = fetch, 0, first, _LEAST_AHEAD

    def read(self, size: int | None = -1) -> bytes:
        start, stop = self.advance(size)
        end = self._start + len(self._held)
        if not self._start <= start <= stop <= end:
            # Short reads that follow each other are a stream, so more and more is fetched ahead.
            goes_on = self._start <= start <= end
            is_stream = goes_on and stop - start <= _STREAMING_READ
            self._ahead = min(4 * self._ahead, _MOST_AHEAD) if is_stream else _LEAST_AHEAD
            kept = self._held[start - self._start :] if goes_on else b""
            first, last = start + len(kept), min(max(stop, start + self._ahead), self.size)
            starts = range(first, last, _RANGE_BYTES)
            fetched = in_threads(lambda n: self._fetch(n, min(n + _RANGE_BYTES, last)), starts)
            self._start, self._held = start, b"".join([kept, *fetched])
        return self._held[start - self._start : stop - self._start]


class _Spooled(io.RawIOBase):
    def __init__(self, upload: Callable[[IO[bytes], int], None]):
        self._upload = upload
        self._spool = tempfile.SpooledTemporaryFile(_HELD_BYTES)  # noqa: SIM115

    def writable(self) -> bool:
        return True

    def write(self, content: Any) -> int:
        return self._spool.write(content)

    def close(self) -> None:
        if not self.closed:
            super().close()
            with self._spool:
                self._upload(self._spool, self._spool.tell())

    def __del__(self) -> None:
        """A file that was never closed is unfinished, and is not sent."""


def ranged_file(size: int, first: bytes, fetch: Callable[[int, int], Any]) -> pa.NativeFile:
    """A file that starts with `first`. `fetch` gives the bytes between two places."""
    return pa.PythonFile(_Ranged(size, first, fetch), "r")


def spooled_file(upload: Callable[[IO[bytes], int], None]) -> pa.NativeFile:
    """A file that is kept here until it is closed. `upload` then gets it, and its size."""
    return pa.PythonFile(_Spooled(upload), "w")
