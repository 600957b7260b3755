"""Reading compressed files and zip archives."""

import lzma
import re
import zipfile
import zlib
from compression import zstd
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


def members_of(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """An archive's files in order of name, without hidden ones, its README and its licence."""
    members = (member for member in archive.infolist() if not _EXTRAS.fullmatch(member.filename))
    return sorted(members, key=lambda member: member.filename)
