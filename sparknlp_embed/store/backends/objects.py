"""S3, Google Cloud Storage and Azure's blobs, through obstore."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import IO, Any

import obstore
import pyarrow as pa
from obstore import exceptions
from pyarrow import fs

from sparknlp_embed.errors import InputError, UnavailableError
from sparknlp_embed.store.backends.base import Backend, patiently
from sparknlp_embed.store.backends.clouds import open_bucket
from sparknlp_embed.store.backends.streams import FIRST_BYTES, ranged_file, spooled_file
from sparknlp_embed.threads import in_threads

LARGEST_SERVER_COPY = 5 * 10**9  # S3 moves a file by copying it, and copies no more at once

_PART_BYTES = 1 << 25  # of an upload
_REFUSALS = exceptions.PermissionDeniedError, exceptions.UnauthenticatedError
_CONFLICTS = exceptions.PreconditionError, exceptions.AlreadyExistsError
# obstore has no class of error for these, nor for any status that a listing gets.
_NO_BUCKET = "NoSuchBucket", "ContainerNotFound"
_REFUSED = "400 Bad Request", "401 Unauthorized", "403 Forbidden", "Received redirect"


class _ConflictError(Exception):
    pass


class Objects(Backend):
    """A folder is there while some object's name begins with it."""

    def __init__(self, scheme: str, authority: str):
        self._root, self._store = f"{scheme}://{authority}", open_bucket(scheme, authority)
        self._tag = "version" if scheme == "gs" else "e_tag"  # which its conditions compare

    def info(self, path: str) -> fs.FileInfo:
        if found := self._head(path):
            return found
        first = self._ask(path, lambda: next(obstore.list(self._store, path, chunk_size=1), None))
        return fs.FileInfo(path, fs.FileType.Directory if first else fs.FileType.NotFound)

    def is_file(self, path: str) -> bool:
        return self._head(path) is not None

    def entries(self, path: str) -> list[fs.FileInfo]:
        listed = self._ask(path, lambda: obstore.list_with_delimiter(self._store, path))
        folders = [fs.FileInfo(name, fs.FileType.Directory) for name in listed["common_prefixes"]]
        return folders + _files(listed["objects"], {path.strip("/")})

    def files_below(self, path: str) -> list[fs.FileInfo]:
        listed = self._ask(path, lambda: obstore.list(self._store, path, chunk_size=1000).collect())
        names = [each["path"].split("/") for each in listed]
        folders = {"/".join(name[:depth]) for name in names for depth in range(1, len(name))}
        return _files(listed, folders | {path.strip("/")})

    def open(self, path: str) -> pa.NativeFile:
        def get(start: int, stop: int, **options: Any) -> tuple[Any, Any]:
            wanted: Any = {"range": (start, stop), **options}
            answer = obstore.get(self._store, path, options=wanted)
            return answer.meta, answer.bytes()

        def begin() -> tuple[Any, Any]:
            try:
                return get(0, FIRST_BYTES)
            except exceptions.GenericError:  # an empty object has no range to give
                if (meta := obstore.head(self._store, path))["size"]:
                    raise
                return meta, b""

        def fetch(start: int, stop: int) -> Any:
            try:
                return self._ask(path, partial(get, start, stop, if_match=meta["e_tag"]))[1]
            except _ConflictError:
                raise UnavailableError(f"{self._root}{path} changed while it was read.") from None

        meta, first = self._ask(path, begin)
        return ranged_file(meta["size"], bytes(first), fetch)

    def read(self, path: str) -> tuple[bytes, str]:
        def get() -> tuple[bytes, str]:
            answer: Any = obstore.get(self._store, path)
            tag = answer.meta[self._tag]
            return bytes(answer.bytes()), tag

        return self._ask(path, get)

    def create(self, path: str) -> pa.NativeFile:
        def upload(file: IO[bytes], size: int) -> None:
            def put() -> None:
                file.seek(0)
                parts = iter(partial(file.read, _PART_BYTES), b"")
                content = parts if size > _PART_BYTES else file.read()
                many = size > _PART_BYTES
                obstore.put(self._store, path, content, use_multipart=many, chunk_size=_PART_BYTES)

            self._ask(path, put)

        return spooled_file(upload)

    def write(self, path: str, content: bytes) -> None:
        self._ask(path, lambda: obstore.put(self._store, path, content, use_multipart=False))

    def move(self, source: str, target: str) -> None:
        if not (found := self._head(source)):
            raise FileNotFoundError(f"{self._root}{source} does not exist")
        if found.size > LARGEST_SERVER_COPY:
            with self.open(source) as file, self.create(target) as copy:
                copy.upload(file, _PART_BYTES)
        else:
            self._ask(source, lambda: obstore.copy(self._store, source, target))
        self._delete_object(source)

    def delete(self, path: str) -> None:
        if self.is_file(path):
            self._delete_object(path)
        else:
            in_threads(self._delete_object, [file.path for file in self.files_below(path)])

    def _replace(self, path: str, content: bytes, tag: str | None) -> str | None:
        mode: Any = {self._tag: tag} if tag else "create"
        put: Any = partial(obstore.put, self._store, path, content, mode=mode, use_multipart=False)
        try:
            return self._ask_once(path, put)[self._tag]
        except _ConflictError, FileNotFoundError:
            return None

    def _head(self, path: str) -> fs.FileInfo | None:
        with suppress(FileNotFoundError):
            if path.strip("/"):
                return _files([self._ask(path, lambda: obstore.head(self._store, path))], set())[0]
        return None

    def _delete_object(self, path: str) -> None:
        with suppress(FileNotFoundError):
            self._ask(path, lambda: obstore.delete(self._store, path))

    def _ask[Result](self, path: str, request: Callable[[], Result]) -> Result:
        return patiently(partial(self._ask_once, path, request))

    def _ask_once[Result](self, path: str, request: Callable[[], Result]) -> Result:
        uri = f"{self._root}/{path.strip('/')}"
        try:
            return request()
        except _CONFLICTS:
            raise _ConflictError from None
        except (exceptions.BaseError, OSError, ValueError) as error:
            reason = " ".join(str(error).partition("\n\nDebug source")[0].split())
            if any(word in reason for word in _NO_BUCKET):
                raise InputError(f"{self._root} does not exist. Create it first.") from None
            if isinstance(error, FileNotFoundError):
                raise FileNotFoundError(f"{uri} does not exist") from None
            if isinstance(error, exceptions.InvalidPathError | ValueError):
                raise InputError(f"cannot use a name at {uri}: {reason}") from None
            if isinstance(error, _REFUSALS) or any(word in reason for word in _REFUSED):
                raise PermissionError(f"the server refuses {uri}: {reason}") from None
            raise UnavailableError(f"cannot reach {uri}: {reason}") from None


def _files(objects: Any, folders: set[str]) -> list[fs.FileInfo]:
    """Some tools mark each of the `folders` with an empty object, which is no file."""
    return [
        fs.FileInfo(each["path"], fs.FileType.File, mtime=each["last_modified"], size=each["size"])
        for each in objects
        if each["size"] or each["path"] not in folders
    ]
