"""Checksums of files, and digests of values. They reveal accidents, not forgeries.

A file's checksum is the sum of the hashes of its blocks, so tasks that each read a stretch of it
can compute it between them.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import IO, Any

import mmh3

from sparknlp_embed.store.backends.streams import Seeking
from sparknlp_embed.store.location import Location
from sparknlp_embed.threads import in_threads

Checksums = Callable[[Sequence[Location]], list[str]]

UNREAD = "unread"  # in place of the checksum of a file that is certainly new, until it is read

_BLOCK_BYTES = 1 << 16
_READ_BYTES = 1 << 22


class Checksummed(Seeking):
    """A file that hashes each block which is read of it."""

    def __init__(self, stream: IO[bytes], size: int):
        super().__init__(size)
        self._stream = stream
        self._hashes: dict[int, int] = {}  # by the place where the block starts

    def read(self, size: int | None = -1) -> bytes:
        start, stop = self.advance(size)
        return self._blocks(start, stop)[start % _BLOCK_BYTES :][: stop - start]

    def share_of(self, span: range) -> int:
        """The sum for the blocks that start in `span`. Those that have not been read are now."""
        starts = range(span.start + -span.start % _BLOCK_BYTES, span.stop, _BLOCK_BYTES)
        for start in starts:
            if start not in self._hashes:
                ahead = range(start, min(start + _READ_BYTES, span.stop), _BLOCK_BYTES)
                self._blocks(start, next((n for n in ahead if n in self._hashes), ahead[-1] + 1))
        return sum(self._hashes[start] for start in starts)

    def _blocks(self, start: int, stop: int) -> bytes:
        """Read and hash the whole blocks that hold these bytes."""
        start, stop = start - start % _BLOCK_BYTES, min(stop + -stop % _BLOCK_BYTES, self.size)
        self._stream.seek(start)
        content = memoryview(read := self._stream.read(stop - start))
        for place in range(start, stop, _BLOCK_BYTES):
            block = content[place - start :][:_BLOCK_BYTES]
            self._hashes[place] = mmh3.mmh3_x64_128_uintdigest(block, place // _BLOCK_BYTES)
        return read


def checksum_from(shares: Iterable[int]) -> str:
    return (sum(shares) % 2**128).to_bytes(16, "little").hex()


def checksum_of(file: Location) -> str:
    """The sum of the 128-bit MurmurHash3 (x64) of each 64 KiB, seeded with that block's number."""
    with file.open() as stream:
        spans = (range(n, n + _READ_BYTES) for n in range(0, stream.size(), _READ_BYTES))
        size = stream.size()
        return checksum_from(
            Checksummed(stream, size).share_of(span[: size - span.start]) for span in spans
        )


def checksums_here(files: Sequence[Location]) -> list[str]:
    """Each file's checksum, computed on this machine."""
    return in_threads(checksum_of, files)


def digest_of(value: Any) -> str:
    """A short text that stands for any value that JSON can hold."""
    return mmh3.mmh3_x64_128_digest(json.dumps(value, sort_keys=True).encode()).hex()
