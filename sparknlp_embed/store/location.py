"""A path or URI, with the few file operations that the product needs."""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs

from sparknlp_embed.errors import InputError


@dataclass(frozen=True, order=True)
class Location:
    """An absolute local path, or a URI that pyarrow can open."""

    uri: str

    @classmethod
    def parse(cls, path: str | os.PathLike[str]) -> "Location":
        text = os.fspath(path).removeprefix("file://")
        if not text:
            raise InputError("a path is empty. If it comes from a shell variable, that is not set.")
        if "://" in text:
            return cls(text.rstrip("/"))
        return cls(os.path.normpath(Path(text).expanduser().absolute()))

    def __str__(self) -> str:
        return self.uri

    def __truediv__(self, name: str) -> "Location":
        return Location(f"{self.uri.rstrip('/')}/{name}")

    @property
    def name(self) -> str:
        return self.uri.rpartition("/")[2]

    @property
    def parent(self) -> "Location":
        return Location(self.uri.rpartition("/")[0] or "/")

    @property
    def is_local(self) -> bool:
        return "://" not in self.uri

    def parents(self) -> list["Location"]:
        """The folders above, nearest first, up to the root or the bucket."""
        parent = self.parent
        return [] if parent == self or parent.uri.endswith(":/") else [parent, *parent.parents()]

    def real(self) -> "Location":
        """The same for every path that leads here through symbolic links."""
        return Location(os.path.realpath(self.uri)) if self.is_local else self

    def resolve(self) -> tuple[fs.FileSystem, str]:
        """The file system, and this location's path on it."""
        if self.is_local:
            return fs.LocalFileSystem(), self.uri
        scheme, _, rest = self.uri.partition("://")
        authority, slash, path = rest.partition("/")
        filesystem, root = _filesystem(f"{scheme}://{authority}")
        return filesystem, root.rstrip("/") + slash + path

    def info(self) -> fs.FileInfo:
        filesystem, path = self.resolve()
        return filesystem.get_file_info(path)

    def exists(self) -> bool:
        return self.info().type != fs.FileType.NotFound

    def is_file(self) -> bool:
        return self.info().type == fs.FileType.File

    def entries(self) -> list[fs.FileInfo]:
        """What this folder holds, in order of name; nothing if it does not exist."""
        filesystem, path = self.resolve()
        entries = filesystem.get_file_info(fs.FileSelector(path, allow_not_found=True))
        try:
            return sorted(entries, key=lambda entry: entry.base_name)
        except UnicodeDecodeError as error:
            raise InputError(f"the name {error.object!r} in {self} is not UTF-8.") from None

    def broken_links(self) -> list["Location"]:
        """The links in this folder that lead nowhere, which `entries` leaves out."""
        if not self.is_local:
            return []
        with os.scandir(self.uri) as entries:
            return [self / e.name for e in entries if e.is_symlink() and not Path(e).exists()]

    def children(self) -> list["Location"]:
        return [self / entry.base_name for entry in self.entries()]

    def make_folder(self) -> None:
        filesystem, path = self.resolve()
        filesystem.create_dir(path)

    def open(self) -> pa.NativeFile:
        filesystem, path = self.resolve()
        return filesystem.open_input_file(path)

    def create(self, compression: str | None = None) -> pa.NativeFile:
        self.parent.make_folder()
        filesystem, path = self.resolve()
        return filesystem.open_output_stream(path, compression=compression)

    def read_bytes(self) -> bytes:
        with self.open() as file:
            return file.read()

    def write_text(self, text: str) -> None:
        self.write_blocks([text.encode()])

    def write_blocks(self, blocks: Iterable[bytes]) -> None:
        """Create or replace the file in one step: a reader sees the old content or the new."""
        if self.info().type == fs.FileType.Unknown:  # a pipe or a device must not be replaced
            with Path(self.uri).open("wb") as stream:
                stream.writelines(blocks)
            return
        partial = self.real().parent / f".{uuid4().hex}-{self.name}"
        try:
            with partial.create(compression="detect") as file:
                for block in blocks:
                    file.write(block)
            partial.move_to(self.real())
        finally:
            partial.delete()

    def read_table(self, columns: list[str] | None = None) -> pa.Table:
        with self.open() as file:
            return pq.ParquetFile(file).read(columns, use_threads=False)

    def write_table(self, table: pa.Table, row_group_size: int | None = None) -> None:
        with self.create() as file:
            pq.write_table(table, file, row_group_size, **parquet_options(table.schema))

    def copy_to(self, target: "Location") -> None:
        target.write_blocks([self.read_bytes()])

    def move_to(self, target: "Location") -> None:
        """Move a finished file into place, so that it would survive a power cut."""
        target.parent.make_folder()
        filesystem, path = self.resolve()
        self._flush()
        filesystem.move(path, target.resolve()[1])
        target.parent._flush()

    def delete(self) -> None:
        filesystem, path = self.resolve()
        kind = self.info().type
        if kind == fs.FileType.Directory:
            filesystem.delete_dir(path)
        elif kind == fs.FileType.File:
            filesystem.delete_file(path)

    def _flush(self) -> None:
        if self.is_local:
            descriptor = os.open(self.uri, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def parquet_options(schema: pa.Schema) -> dict[str, Any]:
    """Dictionaries and statistics only for the columns where they repay their time."""
    return {
        "use_dictionary": ["part", "file", "reason", "counts.list.element"],
        "write_statistics": [field.name for field in schema if not pa.types.is_list(field.type)],
    }


def move_all(moves: Sequence[tuple[Location, Location]]) -> None:
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda move: move[0].move_to(move[1]), moves))


@cache
def _filesystem(root: str) -> tuple[fs.FileSystem, str]:
    try:
        return fs.FileSystem.from_uri(root)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"cannot open {root}: {error}") from None
