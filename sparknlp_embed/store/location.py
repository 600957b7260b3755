"""A path or URI, with the few file operations that the product needs."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray
from pyarrow import fs

from sparknlp_embed.errors import InputError
from sparknlp_embed.store.backends import HDFS_SCHEMES, OBJECT_SCHEMES, backend_for
from sparknlp_embed.store.backends.base import Backend
from sparknlp_embed.store.backends.renaming import HALF_WRITTEN, draft_of
from sparknlp_embed.store.packed import packing
from sparknlp_embed.threads import in_threads

PathLike = str | os.PathLike[str]

_ALIASES = {"s3a": "s3", "s3n": "s3", "gcs": "gs"}
_LABELS = "label", "labels.list.element", "scores.key_value.key"
_READ_BYTES = 1 << 27  # which a remote file fetches as many ranges at once


@dataclass(frozen=True, order=True)
class Location:
    """An absolute local path, or the URI of an object store or of HDFS."""

    uri: str

    @classmethod
    def parse(cls, path: str | os.PathLike[str]) -> Location:
        text = re.sub(r"(?i)^file:(//|(?=/))", "", os.fspath(path))
        if not text:
            raise InputError("a path is empty. If it comes from a shell variable, that is not set.")
        text = re.sub(r"(?i)^(hdfs|viewfs):/(?!/)", r"\1:///", text)  # as Hadoop allows
        if re.match(r"(?i)[a-z][a-z0-9+.-]+:/(?!/)|(s3[an]?|gs|gcs|abfss?)://(/|$)", text):
            raise InputError(
                f"{text} is neither a path nor a whole URI, such as s3://BUCKET/PATH.\n"
                "If a part comes from a shell variable, that is not set."
            )
        scheme, is_uri, rest = text.partition("://")
        if not is_uri:
            return cls(os.path.normpath(Path(text).expanduser().absolute()))
        scheme = _ALIASES.get(scheme.lower(), scheme.lower())
        # They would be logged, and stored in manifests.
        if re.match(r"[^/]*:.*@" if scheme == "s3" else r"[^/]*:[^/]*@", rest):
            named = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY" if scheme == "s3" else "variables"
            raise InputError(f"a URI holds credentials. Give them as {named} instead.")
        if scheme in HDFS_SCHEMES:
            rest = re.sub("//+", "/", rest)
        return cls(f"{scheme}://{rest.rstrip('/')}")

    def __str__(self) -> str:
        return self.uri

    def __truediv__(self, name: str) -> Location:
        return Location(f"{self.uri.removesuffix('/') if self.is_local else self.uri}/{name}")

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
        return self.uri.partition("://")[0] in OBJECT_SCHEMES

    def parents(self) -> list[Location]:
        """The folders above, nearest first, up to the root or the bucket."""
        parent = self.parent
        return [] if parent == self or parent.uri.endswith(":/") else [parent, *parent.parents()]

    def real(self) -> Location:
        """The same for every path that leads here through symbolic links, or a default."""
        if self.uri.startswith("hdfs:///"):
            return Location(self.backend.real_root() + self.path)
        return Location(os.path.realpath(self.uri)) if self.is_local else self

    @property
    def backend(self) -> Backend:
        if self.is_local:
            return backend_for("", "")
        scheme, _, rest = self.uri.partition("://")
        return backend_for(scheme, rest.partition("/")[0])

    @property
    def path(self) -> str:
        """Its path within the `backend`."""
        return self.uri if self.is_local else re.sub(r"^.*?://[^/]*", "", self.uri)

    def info(self) -> fs.FileInfo:
        return self.backend.info(self.path)

    def exists(self) -> bool:
        return self.info().type != fs.FileType.NotFound

    def is_file(self) -> bool:
        return self.backend.is_file(self.path)

    def entries(self) -> list[fs.FileInfo]:
        """What this folder holds, in order of name; nothing if it does not exist."""
        entries = self.backend.entries(self.path)
        try:
            return sorted(entries, key=lambda entry: entry.base_name)
        except UnicodeDecodeError as error:
            raise InputError(f"the name {error.object!r} in {self} is not UTF-8.") from None

    def tree(self) -> dict[Location, list[fs.FileInfo]]:
        """The `entries` of this folder and of all below that hold a file, in a few requests."""
        tree: dict[Location, dict[str, fs.FileInfo]] = defaultdict(dict)
        for path, entry in self._files_below().items():
            location = self / path
            while location != self and location.name not in tree[location.parent]:
                tree[location.parent][location.name] = entry
                location = location.parent
                entry = fs.FileInfo(location.path, fs.FileType.Directory)
        return {folder: [own[name] for name in sorted(own)] for folder, own in tree.items()}

    def broken_links(self) -> list[Location]:
        """The links in this folder that lead nowhere, which `entries` leaves out."""
        if not self.is_local:
            return []
        with os.scandir(self.uri) as entries:
            return [self / e.name for e in entries if e.is_symlink() and not Path(e).exists()]

    def children(self) -> list[Location]:
        return [self / entry.base_name for entry in self.entries()]

    def walk(self) -> list[str]:
        """The paths of all files below this folder, relative to it, but for half-written ones."""
        paths = self._files_below()
        return sorted(p for p in paths if not HALF_WRITTEN.fullmatch(p.rpartition("/")[2]))

    def _files_below(self) -> dict[str, fs.FileInfo]:
        start = len(self.path.strip("/"))
        files = self.backend.files_below(self.path)
        return {file.path.strip("/")[start:].lstrip("/"): file for file in files}

    def half_written(self) -> list[Location]:
        """What a write has left in this folder when it was killed."""
        return [file for file in self.children() if HALF_WRITTEN.fullmatch(file.name)]

    def make_folder(self) -> None:
        self.backend.make_folder(self.path)

    def open(self) -> pa.NativeFile:
        return self.backend.open(self.path)

    def create(self) -> pa.NativeFile:
        return self.backend.create(self.path)

    def read_bytes(self) -> bytes:
        return self.backend.read(self.path)[0]

    def read_tagged(self) -> tuple[str, str | None]:
        """A small file's text, and a tag for this state of it; None if there is no file."""
        try:
            content, tag = self.backend.read(self.path)
        except FileNotFoundError:
            return "", None
        return content.decode(errors="replace"), tag

    def write_if(self, text: str, tag: str | None) -> str | None:
        """Write `text` if the file still has `tag`. Gives the new tag, or None if it had not."""
        return self.backend.replace(self.path, text.encode(), tag)

    def write_text(self, text: str) -> None:
        if self.is_local:
            self.write_blocks([text.encode()])
        else:
            self.backend.write(self.path, text.encode())

    def write_blocks(self, blocks: Iterable[bytes]) -> None:
        """Create or replace the file in one step: a reader sees the old content or the new.

        It is compressed if its name says so.
        """
        if self.is_local and self.info().type == fs.FileType.Unknown:  # a pipe or a device
            with Path(self.uri).open("wb") as stream:
                stream.writelines(blocks)
            return
        draft = Location(draft_of(self.real().uri))
        try:
            with packing(draft.create(), self.name) as file:
                for block in blocks:
                    file.write(block)
            draft.move_to(self.real())
        finally:
            draft.delete()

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
            np.lib.format.read_magic(file)
            shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(file)
            assert not is_fortran  # as `write_array` sees to
            array = np.empty(shape if rows is None else (min(rows, shape[0]), *shape[1:]), dtype)
            content = array.reshape(-1).view(np.uint8)
            for start in range(0, len(content), _READ_BYTES):
                piece = content[start : start + _READ_BYTES]
                piece[:] = np.frombuffer(file.read_buffer(len(piece)), np.uint8, len(piece))
            return array

    def map_array(self, rows: int | None = None) -> NDArray[Any]:
        """As `read_array`, but a local file is mapped into memory, and read as it is used."""
        return np.load(self.uri, mmap_mode="r")[:rows] if self.is_local else self.read_array(rows)

    def write_array(self, array: NDArray[Any], durable: bool = False) -> None:
        with self.create() as file:
            np.save(file, np.ascontiguousarray(array), allow_pickle=False)
        if durable:
            for location in (self, self.parent):
                location.backend.flush(location.path)

    def move_to(self, target: Location) -> None:
        """Move a finished file into place, so that it would survive a power cut."""
        self.backend.move(self.path, target.path)

    def delete(self) -> None:
        self.backend.delete(self.path)

    def delete_if_empty(self) -> None:
        if not self.is_object and not self.entries():
            self.delete()


def parquet_options(schema: pa.Schema) -> dict[str, Any]:
    """Dictionaries and statistics only for the columns where they repay their time."""
    return {
        "use_dictionary": ["part", "file", "reason", "counts.list.element", *_LABELS],
        "write_statistics": [field.name for field in schema if not pa.types.is_list(field.type)],
    }


def move_all(moves: Sequence[tuple[Location, Location]]) -> None:
    """Move each file to the target that it is paired with."""
    in_threads(lambda move: move[0].move_to(move[1]), moves)
