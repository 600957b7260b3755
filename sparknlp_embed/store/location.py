"""A path or URI, with the few file operations that the product needs."""

import math
import os
import re
import shutil
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray
from pyarrow import fs

from sparknlp_embed.errors import InputError

PathLike = str | os.PathLike[str]

LARGEST_SERVER_COPY = 5 * 10**9  # S3 moves a file by copying it, and copies no more at once


@dataclass(frozen=True, order=True)
class Location:
    """An absolute local path, or a URI that pyarrow can open."""

    uri: str

    @classmethod
    def parse(cls, path: str | os.PathLike[str]) -> Location:
        text = os.fspath(path).removeprefix("file://")
        if not text:
            raise InputError("a path is empty. If it comes from a shell variable, that is not set.")
        if re.match(r"s3[an]?://[^/]*:.*@", text):  # it would be logged, and stored in manifests
            raise InputError(
                "an S3 URI holds credentials. Give them as AWS_ACCESS_KEY_ID and "
                "AWS_SECRET_ACCESS_KEY instead."
            )
        if "://" in text:
            return cls(re.sub("^s3[an]://", "s3://", text).rstrip("/"))
        return cls(os.path.normpath(Path(text).expanduser().absolute()))

    def __str__(self) -> str:
        return self.uri

    def __truediv__(self, name: str) -> Location:
        return Location(f"{self.uri.rstrip('/')}/{name}")

    @property
    def name(self) -> str:
        return self.uri.rpartition("/")[2]

    @property
    def parent(self) -> Location:
        return Location(self.uri.rpartition("/")[0] or "/")

    @property
    def is_local(self) -> bool:
        return "://" not in self.uri

    @property
    def is_object(self) -> bool:
        """On an object store a file appears whole or not at all, and folders need not be made."""
        return self.uri.startswith(("s3://", "gs://"))

    def parents(self) -> list[Location]:
        """The folders above, nearest first, up to the root or the bucket."""
        parent = self.parent
        return [] if parent == self or parent.uri.endswith(":/") else [parent, *parent.parents()]

    def real(self) -> Location:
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

    def broken_links(self) -> list[Location]:
        """The links in this folder that lead nowhere, which `entries` leaves out."""
        if not self.is_local:
            return []
        with os.scandir(self.uri) as entries:
            return [self / e.name for e in entries if e.is_symlink() and not Path(e).exists()]

    def children(self) -> list[Location]:
        return [self / entry.base_name for entry in self.entries()]

    def walk(self) -> list[str]:
        """The paths of all files below this folder, relative to it."""
        paths = []
        for entry in self.entries():
            if entry.type == fs.FileType.Directory:
                paths += [f"{entry.base_name}/{path}" for path in (self / entry.base_name).walk()]
            else:
                paths.append(entry.base_name)
        return paths

    def half_written(self) -> list[Location]:
        """What `write_blocks` has left in this folder when it was killed."""
        return [file for file in self.children() if re.match(r"\.[0-9a-f]{32}-", file.name)]

    def make_folder(self) -> None:
        filesystem, path = self.resolve()
        filesystem.create_dir(path)

    def open(self) -> pa.NativeFile:
        filesystem, path = self.resolve()
        return filesystem.open_input_file(path)

    def create(self, compression: str | None = None) -> pa.NativeFile:
        if not self.is_object:
            self.parent.make_folder()
        filesystem, path = self.resolve()
        return filesystem.open_output_stream(path, compression=compression)

    def read_bytes(self) -> bytes:
        while True:
            with self.open() as file:
                content = file.read()
            # An object's size and content take two requests, and it may be replaced in between.
            if not self.is_object or self.info().size == len(content):
                return content

    def write_text(self, text: str) -> None:
        if not self.is_object:
            self.write_blocks([text.encode()])
            return
        with self.create() as file:
            file.write(text.encode())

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

    def read_table(
        self, columns: list[str] | None = None, row_groups: list[int] | None = None
    ) -> pa.Table:
        with self.open() as file:
            if row_groups is None:
                return pq.ParquetFile(file).read(columns, use_threads=False)
            return pq.ParquetFile(file).read_row_groups(row_groups, columns, use_threads=False)

    def write_table(self, table: pa.Table, row_group_size: int | None = None) -> None:
        with self.create() as file:
            pq.write_table(table, file, row_group_size, **parquet_options(table.schema))

    def read_array(self, rows: int | None = None) -> NDArray[Any]:
        """A `.npy` file's array, or only its first `rows`."""
        with self.open() as file:
            if rows is None:
                return np.load(file)
            np.lib.format.read_magic(file)
            shape, _, dtype = np.lib.format.read_array_header_1_0(file)
            shape = min(rows, shape[0]), *shape[1:]
            return np.frombuffer(file.read(math.prod(shape) * dtype.itemsize), dtype).reshape(shape)

    def write_array(self, array: NDArray[Any], durable: bool = False) -> None:
        with self.create() as file:
            np.save(file, np.ascontiguousarray(array), allow_pickle=False)
        if durable:
            for location in (self, self.parent):
                location._flush()

    def move_to(self, target: Location) -> None:
        """Move a finished file into place, so that it would survive a power cut."""
        filesystem, path = self.resolve()
        if not self.is_object:
            target.parent.make_folder()
        elif (self.info().size or 0) > LARGEST_SERVER_COPY:
            with self.open() as source, target.create() as copy:
                shutil.copyfileobj(source, copy, 1 << 26)
            self.delete()
            return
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

    def delete_if_empty(self) -> None:
        if not self.entries():
            self.delete()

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


def in_threads[Item, Result](work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Each item's result. An object store is slow for one file, and as fast for many at once."""
    with ThreadPoolExecutor(16) as pool:
        return list(pool.map(work, items))


def move_all(moves: Sequence[tuple[Location, Location]]) -> None:
    """Move each file to the target that it is paired with."""
    in_threads(lambda move: move[0].move_to(move[1]), moves)


@cache
def _filesystem(root: str) -> tuple[fs.FileSystem, str]:
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    try:
        if endpoint and root.startswith("s3://"):  # so that Amazon is never asked for the region
            region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
            server = fs.S3FileSystem(endpoint_override=endpoint, region=region or "us-east-1")
            return server, root.removeprefix("s3://")
        return fs.FileSystem.from_uri(root)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"cannot open {root}: {error}") from None
