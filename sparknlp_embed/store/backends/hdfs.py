"""HDFS, through hdfs-native, which needs no Java in tasks."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import IO, Any
from xml.etree import ElementTree

import pyarrow as pa
from hdfs_native import Client, WriteOptions
from pyarrow import fs

from sparknlp_embed.errors import InputError, UnavailableError
from sparknlp_embed.store.backends.base import patiently
from sparknlp_embed.store.backends.renaming import FileSystem, draft_of
from sparknlp_embed.store.backends.streams import FIRST_BYTES, ranged_file, spooled_file
from sparknlp_embed.threads import in_threads, within

# hdfs-native has no time limit, and a client hangs for good if its connection breaks early.
_REPLY_SECONDS = 3.0  # at the first attempt

_WRITE_BYTES = 1 << 22
_SHIPPED_SETTINGS = Path("__spark_conf__/__hadoop_conf__")  # by spark-submit, to a YARN container
_DEAD_NODE = re.compile("(?i)connection refused|no route|unreachable|data ?transfer|firstBadLink")
_REFUSALS = "AccessControlException", "SASL", "GSSAPI", "QuotaExceeded", "ParentNotDirectory"


class Hdfs(FileSystem):
    def __init__(self, scheme: str, authority: str):
        self._root = f"{scheme}://{authority}"
        folder = str(_SHIPPED_SETTINGS.absolute()) if _SHIPPED_SETTINGS.is_dir() else None
        self._settings = folder
        self._connect = partial(Client, self._root if authority else None, config_dir=folder)
        try:
            self._client = self._connect()
        except RuntimeError as error:
            raise InputError(
                f"cannot open {self._root}/: {error}.\n"
                "Name the NameNode, as in hdfs://HOST:PORT/PATH, or set HADOOP_CONF_DIR."
            ) from None

    def info(self, path: str) -> fs.FileInfo:
        try:
            return _described(self._ask(path, lambda: self._client.get_file_info(path or "/")))
        except FileNotFoundError:
            return fs.FileInfo(path, fs.FileType.NotFound)

    def entries(self, path: str) -> list[fs.FileInfo]:
        with suppress(FileNotFoundError):
            listed = self._ask(path, lambda: list(self._client.list_status(path or "/")))
            return [_described(status) for status in listed if status.path != path]
        return []

    def files_below(self, path: str) -> list[fs.FileInfo]:
        files, folders = [], [path]
        while folders:  # a level at a time, with its folders listed at once
            entries = [entry for own in in_threads(self.entries, folders) for entry in own]
            files += [entry for entry in entries if entry.is_file]
            folders = [entry.path for entry in entries if not entry.is_file]
        return files

    def open(self, path: str) -> pa.NativeFile:
        def begin() -> tuple[Any, bytes]:
            file = self._client.read(path)
            return file, file.read(FIRST_BYTES)

        def fetch(start: int, stop: int) -> bytes:
            return self._ask(path, lambda: file.read_range(start, stop - start))

        file, first = self._ask(path, begin)
        return ranged_file(len(file), first, fetch)

    def create(self, path: str) -> pa.NativeFile:
        return spooled_file(lambda content, size: self._upload(path, content))

    def _upload(self, path: str, content: IO[bytes]) -> None:
        """Each attempt writes a draft of its own, since a request may take effect long after.

        hdfs-native cannot go round a DataNode that has just died. So after such a failure, the next
        attempt asks for one copy fewer, and the NameNode makes the others afterwards.
        """
        usual = copies = 0

        def write(seconds: float) -> str:
            nonlocal usual, copies
            draft, ask = draft_of(path), partial(self._ask_once, path, seconds)
            options = WriteOptions(replication=copies or None, overwrite=False, create_parent=True)
            # The wrapper around this writer would close it when collected, which may hang.
            file = ask(partial(self._client.inner.create, draft, options))
            try:
                content.seek(0)
                while block := content.read(_WRITE_BYTES):
                    ask(partial(file.write, block))
                ask(file.close)
            except UnavailableError as error:
                if _DEAD_NODE.search(str(error)):
                    asked = ask(partial(self._client.get_file_info, draft)).replication or 1
                    usual, copies = max(usual, asked), max(asked - 1, 1)
                ask(partial(self._client.delete, draft))
                raise
            return draft

        draft = _with_more_time(write)
        if copies:
            self._ask(path, lambda: self._client.set_replication(draft, usual))
        self.move(draft, path)

    def real_root(self) -> str:
        """`hdfs://` alone stands for the cluster's `fs.defaultFS`."""
        if not self._root.endswith("//"):
            return self._root
        home = Path(os.environ.get("HADOOP_HOME", "/"), "etc", "hadoop")
        folder = Path(self._settings or os.environ.get("HADOOP_CONF_DIR") or home)
        with suppress(OSError, ElementTree.ParseError):
            settings = ElementTree.parse(folder / "core-site.xml")
            if default := settings.findtext("property[name='fs.defaultFS']/value"):
                return default.strip().rstrip("/")
        return self._root

    def move(self, source: str, target: str) -> None:
        self.make_folder(target.rpartition("/")[0])
        before, attempts = self.info(source), 0

        def rename() -> None:
            nonlocal attempts
            attempts += 1
            self._client.rename(source, target, overwrite=True)

        try:
            self._ask(source, rename)
        except FileNotFoundError:  # unless an earlier attempt's reply was lost
            now = self.info(target)
            has_arrived = now.is_file and (now.size, now.mtime_ns) == (before.size, before.mtime_ns)
            if attempts == 1 or not has_arrived:
                raise

    def delete(self, path: str) -> None:
        self._ask(path, lambda: self._client.delete(path, recursive=True))

    def make_folder(self, path: str) -> None:
        self._ask(path, lambda: self._client.mkdirs(path or "/", create_parent=True))

    def _ask[Result](self, path: str, request: Callable[[], Result]) -> Result:
        return _with_more_time(lambda seconds: self._ask_once(path, seconds, request))

    def _ask_once[Result](self, path: str, seconds: float, request: Callable[[], Result]) -> Result:
        client = self._client
        try:
            return within(seconds, request)
        except (RuntimeError, OSError) as error:
            if isinstance(error, TimeoutError) and client is self._client:
                self._client = self._connect()
            reason, uri = str(error).partition("\n")[0][:300], self._root + path
            if isinstance(error, FileNotFoundError) or "FileNotFoundException" in reason:
                raise FileNotFoundError(f"{uri} does not exist") from None
            if isinstance(error, FileExistsError | IsADirectoryError | NotADirectoryError):
                raise
            if "InvalidPathException" in reason:
                raise InputError(
                    f"HDFS allows no such name as {uri}: it may hold no colon."
                ) from None
            if isinstance(error, PermissionError) or any(word in reason for word in _REFUSALS):
                raise PermissionError(f"HDFS refuses {uri}: {reason}") from None
            raise UnavailableError(f"cannot reach {uri}: {reason}") from None


def _with_more_time[Result](attempt: Callable[[float], Result]) -> Result:
    """`patiently`, with a time limit that doubles, so that a slow request gets through."""
    limits = (_REPLY_SECONDS * 2 ** min(number, 5) for number in count())
    return patiently(lambda: attempt(next(limits)))


def _described(status: Any) -> fs.FileInfo:
    if status.isdir:
        return fs.FileInfo(status.path, fs.FileType.Directory)
    nanoseconds = status.modification_time * 10**6
    return fs.FileInfo(status.path, fs.FileType.File, mtime_ns=nanoseconds, size=status.length)
