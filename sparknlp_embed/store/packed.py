"""Reading and writing compressed files and zip archives."""

import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from compression import zstd
from contextlib import contextmanager
from typing import IO, cast

import pyarrow as pa

# By the ending of a file's name.
_COMPRESSIONS = {
    **dict.fromkeys(["gz", "gzip"], "gzip"),
    **dict.fromkeys(["zst", "zstd"], "zstd"),
    **{name: name for name in ("bz2", "xz", "lz4", "zip")},
}
# What a file that is cut short, damaged or encrypted raises.
UNPACKING_ERRORS = (
    *(OSError, EOFError, RuntimeError),
    *(lzma.LZMAError, zipfile.BadZipFile, zlib.error, zstd.ZstdError),
)

_LONG_WINDOWS: dict[int, int] = {
    zstd.DecompressionParameter.window_log_max: 31
}  # as `zstd --long=31` writes
_EXTRAS = re.compile(r"(?i)(.*/)?((?!\./)[._][^=/]*/.*|[._][^/]*|(readme|licen[cs]e)(\.\w+)?|)")


def compression_of(name: str) -> str | None:
    return _COMPRESSIONS.get(name.lower().rpartition(".")[2])


def unpacked(stream: pa.NativeFile, compression: str | None) -> IO[bytes]:
    """The content of a file that is compressed in any way but as a zip archive."""
    if compression == "zstd":
        return cast(IO[bytes], zstd.open(stream, options=_LONG_WINDOWS))
    if compression == "xz":
        return cast(IO[bytes], lzma.open(stream))
    return pa.input_stream(stream, compression, buffer_size=1 << 20)


@contextmanager
def packing(file: pa.NativeFile, name: str) -> Iterator[IO[bytes]]:
    """A stream into `file` that compresses as `name` says. Both are closed afterwards."""
    compression = compression_of(name)
    with file:
        if compression == "zip":
            with (
                zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
                archive.open(name.rpartition(".")[0], "w", force_zip64=True) as member,
            ):
                yield member
        elif compression == "xz":
            with lzma.open(file, "wb") as stream:
                yield cast(IO[bytes], stream)
        else:
            with pa.output_stream(file, compression) as stream:
                yield stream


def members_of(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """An archive's files in order of name, without hidden ones, its README and its licence."""
    members = (member for member in archive.infolist() if not _EXTRAS.fullmatch(member.filename))
    return sorted(members, key=lambda member: member.filename)
