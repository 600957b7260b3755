"""Reading a vector file of any of the usual kinds, which its content tells apart."""

import codecs
import io
import logging
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from typing import IO

import numpy as np
import pyarrow as pa

from sparknlp_embed.errors import InputError
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.packed import UNPACKING_ERRORS, compression_of, members_of, unpacked
from sparknlp_embed.vectors.files import fasttext
from sparknlp_embed.vectors.files.parquet import parquet_files, table_blocks
from sparknlp_embed.vectors.files.rows import (
    ParsedBlock,
    VectorBlock,
    binary_blocks,
    text_blocks,
    text_dimensions,
)
from sparknlp_embed.vectors.files.tables import read_embedding, read_projector
from sparknlp_embed.vectors.neighbours import Matrix
from sparknlp_embed.vectors.subwords import Subwords

log = logging.getLogger(__name__)

MOST_DIMENSIONS = 4096

_FEW_WORDS, _FEW_SHARE = 10, 0.02  # may be left out; more mean another encoding
_CHUNK_BYTES = 1 << 22
_HEADER = re.compile(rb"\s*(\d+)[ \t]+(\d+)[ \t\r]*\n")
_NO_WORD = re.compile(rb"(-?\d+(\.\d+)?([eE][-+]?\d+)?[ \t][-+.\deE \t\r]*\n){2,}")
_NOT_IN_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1f]|[\x00-\x7f][\x80-\xbf]")
_OTHER_FILES = {
    b"\x80\x02c": "is a pickle, which is unsafe to load. Write it out with save_word2vec_format",
    b"\x80\x04\x95": "is a pickle, which is unsafe to load. Write it out with save_word2vec_format",
    b"\x1f\x8b": "is compressed by gzip. End its name in .gz",
    b"PAR1\x15": "is Parquet. End its name in .parquet",
    b"PK\x03\x04": "is a zip archive. End its name in .zip",
    codecs.BOM_UTF16_LE: "is UTF-16. Save it as UTF-8",
    codecs.BOM_UTF16_BE: "is UTF-16. Save it as UTF-8",
}


def read_blocks(
    file: Location, limit: int | None = None, keep: Callable[[Subwords | None], object] = id
) -> Iterator[VectorBlock]:
    """The first `limit` words and their vectors, in blocks. `keep` is given any subwords."""
    with ExitStack() as stack:
        if parts := parquet_files(file):
            promised, blocks = None, table_blocks(parts, limit, MOST_DIMENSIONS)
        else:
            promised, blocks = _by_content(file, stack.enter_context(_opened(file)), limit, keep)
        found, left_out = 0, []
        for block in blocks:
            found += len(block.words) + len(block.left_out)
            left_out += block.left_out
            if len(block.words):
                yield block.words, block.vectors
    if found == len(left_out):
        raise InputError(f"{file} holds no vectors.")
    _report_left_out(file, left_out, found)
    if promised is not None and found != promised and not (found == limit and found < promised):
        raise InputError(
            f"{file}, line 1: the header says {promised:,} words, but the file has "
            f"{'at least ' * (found == limit)}{found:,}.\n"
            "Fetch the file again; or if it was edited, correct or delete the header."
        )


def read_file(file: Location, limit: int | None = None) -> tuple[pa.Array, Matrix, Subwords | None]:
    kept: list[Subwords | None] = [None]
    words, vectors = zip(*read_blocks(file, limit, kept.append), strict=True)
    return pa.concat_arrays(words), np.concatenate(vectors), kept[-1]


def _by_content(
    file: Location, stream: IO[bytes], limit: int | None, keep: Callable[[Subwords | None], object]
) -> tuple[int | None, Iterator[ParsedBlock]]:
    """As `_blocks`, for a file of any kind."""
    chunks: Iterator[bytes] = iter(partial(stream.read, _CHUNK_BYTES), b"")
    start = next(chunks, b"").removeprefix(codecs.BOM_UTF8)
    if b"\n" not in start and b"\r" in start and not _NOT_IN_TEXT.search(start):  # an old Mac's
        start, chunks = start.replace(b"\r", b"\n"), (c.replace(b"\r", b"\n") for c in chunks)
    if start.startswith(fasttext.MAGIC):
        block, subwords = fasttext.read_model(file, start, stream, limit, MOST_DIMENSIONS)
        keep(subwords)
        return None, iter([block])
    if file.name.endswith((".keras", ".npy")) or _has_no_words(file, start):
        return None, _table(file, start + stream.read(), limit)
    return _blocks(file, start, chunks, limit)


def _report_left_out(file: Location, places: list[str], rows: int) -> None:
    """Trainers cut long words inside a character, and some take a tab for a word."""
    where = "; ".join(place.removeprefix(f"{file}, ") for place in places[:_FEW_WORDS])
    problem = f"{len(places):,} of {rows:,} words of {file} are white space, or are not UTF-8"
    if len(places) > max(_FEW_WORDS, _FEW_SHARE * rows):
        raise InputError(f"{problem}, first at {where}.\nSave the file as UTF-8.")
    if places:
        log.warning(f"{problem}, and are left out: {where}{'; ...' * (len(places) > _FEW_WORDS)}")


def _has_no_words(file: Location, start: bytes) -> bool:
    """Whether lines hold only numbers. A leading integer may be a word, such as a node's id."""
    sample = start[: start.rfind(b"\n", 0, 1 << 18) + 1]
    is_projector = file.name in ("vectors.tsv", "vecs.tsv")
    has_fractions = any(b"." in line.split()[0] for line in sample.splitlines()[:9] if line.strip())
    return bool(_NO_WORD.fullmatch(sample)) and (is_projector or has_fractions)


def _table(file: Location, content: bytes, limit: int | None) -> Iterator[ParsedBlock]:
    read = read_embedding if file.name.endswith((".keras", ".npy")) else read_projector
    try:
        words, vectors = read(file, io.BytesIO(content))
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"cannot read {file}: {error}") from None
    yield ParsedBlock(words[:limit], vectors[:limit], [])


def _blocks(
    file: Location, start: bytes, rest: Iterator[bytes], limit: int | None
) -> tuple[int | None, Iterator[ParsedBlock]]:
    """The number of words that the header promises, if there is one, and the blocks."""
    for mark, problem in _OTHER_FILES.items():
        if start.startswith(mark):
            raise InputError(f"{file} {problem}.")
    header = _HEADER.match(start)
    body = start[header.end() :] if header else start
    seen = text_dimensions(body)
    dimensions = int(header[2]) if header else seen
    if not body.strip():
        return None, iter(())
    is_binary = header and seen != dimensions and _NOT_IN_TEXT.search(body, 0, 1 << 14)
    if not (0 < dimensions <= MOST_DIMENSIONS and (seen or is_binary)):
        raise InputError(
            f"{file} is not a vector file. A line is a word and 1 to {MOST_DIMENSIONS:,} numbers, "
            f"with spaces between, but the file begins {start[:60].decode(errors='replace')!r}."
        )
    if header and is_binary:
        return int(header[1]), binary_blocks(file, chain([body], rest), dimensions, limit)
    if seen != dimensions:
        raise InputError(
            f"{file}, line 1: the header says {dimensions} dimensions, but lines have {seen}."
        )
    first_line = 1 + (header[0].count(b"\n") if header else 0)
    blocks = text_blocks(file, chain([body], rest), dimensions, first_line, limit)
    return int(header[1]) if header else None, blocks


@contextmanager
def _opened(file: Location) -> Iterator[IO[bytes]]:
    """The file's content, unpacked as its name says."""
    if not file.is_file():
        raise InputError(
            f"the vector file {file} {'is not a file' if file.exists() else 'does not exist'}."
        )
    compression = compression_of(file.name)
    try:
        with file.open() as source:
            if compression == "zip":
                with zipfile.ZipFile(source) as archive:
                    yield archive.open(_only_member(file, archive))
            else:
                yield unpacked(source, compression)
    except UNPACKING_ERRORS as error:
        raise InputError(f"cannot read {file}: {str(error).strip()}") from None


def _only_member(file: Location, archive: zipfile.ZipFile) -> str:
    names = [each.filename for each in members_of(archive) if not each.filename.endswith(".json")]
    if len(names) != 1:
        raise InputError(
            f"{file} holds {len(names)} files: {', '.join(names[:8])}. Unpack the one you want."
        )
    return names[0]
