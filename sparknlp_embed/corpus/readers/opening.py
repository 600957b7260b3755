"""Opening a file, or each of an archive's, and telling what a file that is named as text holds."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import IO

from sparknlp_embed.config.corpus import FileFormat
from sparknlp_embed.corpus.input_file import InputFile
from sparknlp_embed.corpus.readers.fasttext import has_label
from sparknlp_embed.corpus.readers.header import has_header
from sparknlp_embed.corpus.readers.json_lines import json_object
from sparknlp_embed.corpus.readers.parquet import PARQUET_MARK
from sparknlp_embed.errors import InputError
from sparknlp_embed.store.packed import members_of, unpacked

_SAMPLE_LINES = 20


def contents(file: InputFile) -> Iterator[tuple[InputFile, IO[bytes]]]:
    """The unpacked bytes of the file or its extent; or of each of an archive's members."""
    with file.location.open() as source:
        extent = file.extent.items if file.extent else None
        if file.compression == "zip":
            yield from _members(file, source, extent)
        elif file.format == "parquet" and (extent or not file.compression or _is_parquet(source)):
            # pandas' users write x.parquet.gzip for a file that is compressed inside.
            yield replace(file, compression=None), source
        elif extent:
            yield file, unpacked(source.get_stream(extent.start, len(extent)), None)
        else:
            yield file, unpacked(source, file.compression)


@contextmanager
def seekable(file: InputFile, stream: IO[bytes]) -> Iterator[IO[bytes]]:
    """`stream`, or a copy of it on disk if it is being unpacked."""
    if not file.compression:
        yield stream
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        yield copy


def true_format(file: InputFile, head: list[str]) -> FileFormat:
    """The format of a file with these first lines. Exports often end in .txt, or in nothing."""
    is_settled = file.settings.format or file.settings.file_is_document or file.extent
    if file.format != "text" or is_settled:
        return file.known_format()
    lines = [line for line in head[: 5 * _SAMPLE_LINES] if not line.isspace()][:_SAMPLE_LINES]
    if lines and lines[0].startswith("PAR1\x15"):
        return "parquet"
    objects = [line for line in lines if line[0] in "{\ufeff" and json_object(line)]
    if 2 * len(objects) > len(lines):
        return "jsonl"
    if lines and has_header(file, head):
        return "csv"
    return "fasttext" if 2 * sum(map(has_label, lines)) > len(lines) else "text"


def _members(
    file: InputFile, source: IO[bytes], extent: range | None
) -> Iterator[tuple[InputFile, IO[bytes]]]:
    with zipfile.ZipFile(source) as archive:
        members = members_of(archive)
        if not members:
            raise InputError(f"the archive {file} holds no file to read.")
        for info in members[extent.start : extent.stop] if extent else members:
            name = info.filename if len(members) > 1 or "=" in info.filename else None
            member = replace(file, member=name, extent=None).as_named(info.filename)
            if member.compression == "zip":
                raise InputError(f"{file} holds another archive, {info.filename}. Unpack it.")
            with archive.open(info) as stream:
                inner = unpacked(stream, member.compression) if member.compression else stream
                yield replace(member, compression="zip"), inner


def _is_parquet(source: IO[bytes]) -> bool:
    mark = source.read(len(PARQUET_MARK))
    source.seek(0)
    return mark == PARQUET_MARK
