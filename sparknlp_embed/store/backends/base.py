"""What the product needs of any storage."""

import random
import time
from abc import ABC, abstractmethod
from collections.abc import Callable

import pyarrow as pa
from pyarrow import fs

from sparknlp_embed.errors import UnavailableError

PATIENCE_SECONDS = 180.0  # for which a request that fails is sent again

_FIRST_WAIT, _LONGEST_WAIT = 0.05, 10.0


class Backend(ABC):
    """Files by their paths.

    "Not found" is said only if the server says so. A refusal is a `PermissionError`, and a failure
    that outlasts the retries an `UnavailableError`. A listing is whole, or else it fails.
    """

    @abstractmethod
    def info(self, path: str) -> fs.FileInfo: ...

    def is_file(self, path: str) -> bool:
        return self.info(path).is_file

    @abstractmethod
    def entries(self, path: str) -> list[fs.FileInfo]:
        """The files and folders in a folder; nothing if it does not exist."""

    @abstractmethod
    def files_below(self, path: str) -> list[fs.FileInfo]:
        """The files in a folder, at any depth."""

    @abstractmethod
    def open(self, path: str) -> pa.NativeFile: ...

    @abstractmethod
    def read(self, path: str) -> tuple[bytes, str]:
        """A small file's content, and a tag for this state of it."""

    @abstractmethod
    def create(self, path: str) -> pa.NativeFile:
        """A file to write, in folders that are made if need be."""

    @abstractmethod
    def write(self, path: str, content: bytes) -> None:
        """Create or replace a small file in one step."""

    @abstractmethod
    def move(self, source: str, target: str) -> None:
        """A reader of `target` sees its old content or the new, and never none."""

    @abstractmethod
    def delete(self, path: str) -> None:
        """Delete a file, or a folder with all that it holds, if there is one."""

    def real_root(self) -> str:
        """The scheme and the authority, for a back end whose URIs may leave the latter out."""
        raise NotImplementedError

    def make_folder(self, path: str) -> None:  # noqa: B027
        """Where there are folders."""

    def flush(self, path: str) -> None:  # noqa: B027
        """Make a file or a folder survive a power cut, where that is not so anyway."""

    def replace(self, path: str, content: bytes, tag: str | None) -> str | None:
        """Write a file only if it still has `tag`; or with None, only if there is no file.

        Returns the new tag, or None if another writer came first. No two writes may have the same
        content, because that shows whether a write whose reply was lost has been applied.
        """

        def attempt() -> str | None:
            failure = UnavailableError(f"the server refuses a conditional write to {path}.")
            try:
                if new_tag := self._replace(path, content, tag):
                    return new_tag
            except UnavailableError as error:
                failure = error
            try:
                found, new_tag = self.read(path)
            except FileNotFoundError:
                found, new_tag = b"", None
            if new_tag == tag:
                raise failure
            return new_tag if found == content else None

        return patiently(attempt)

    @abstractmethod
    def _replace(self, path: str, content: bytes, tag: str | None) -> str | None:
        """One try at `replace`. It may give None, or fail, although it has written."""


def patiently[Result](request: Callable[[], Result]) -> Result:
    """Repeat a request while it is unavailable, with waits that grow and are spread at random."""
    deadline, wait = time.monotonic() + PATIENCE_SECONDS, _FIRST_WAIT
    while True:
        try:
            return request()
        except UnavailableError:
            if time.monotonic() + wait > deadline:
                raise
        time.sleep(random.uniform(wait / 2, wait))
        wait = min(2 * wait, _LONGEST_WAIT)
