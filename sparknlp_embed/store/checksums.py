"""Checksums of files, and digests of values. They reveal accidents, not forgeries."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import mmh3

from sparknlp_embed.store.location import Location, in_threads

Checksums = Callable[[Sequence[Location]], list[str]]

_BLOCK_BYTES = 1 << 22


def checksum_of(file: Location) -> str:
    """The 128-bit MurmurHash3 (x64) of a file's bytes, which is computed as fast as they come."""
    hasher = mmh3.mmh3_x64_128()
    with file.open() as stream:
        for start in range(0, size := stream.size(), _BLOCK_BYTES):
            hasher.update(stream.read(min(size - start, _BLOCK_BYTES)))
    return hasher.digest().hex()


def checksums_here(files: Sequence[Location]) -> list[str]:
    """Each file's checksum, computed on this machine."""
    return in_threads(checksum_of, files)


def digest_of(value: Any) -> str:
    """A short text that stands for any value that JSON can hold."""
    return mmh3.mmh3_x64_128_digest(json.dumps(value, sort_keys=True).encode()).hex()
