"""Whole and conditional writes on a file system, whose rename replaces a file in one step."""

import re
from contextlib import suppress
from uuid import uuid4

import mmh3

from sparknlp_embed.store.backends.base import Backend

HALF_WRITTEN = re.compile(r"\.[0-9a-f]{32}-(.*)")


def draft_of(path: str) -> str:
    """A new name beside `path`, under which its content is written first."""
    folder, _, name = path.rpartition("/")
    return f"{folder}/.{uuid4().hex}-{name}"


class FileSystem(Backend):
    """A file's tag is a hash of its content."""

    def read(self, path: str) -> tuple[bytes, str]:
        with self.open(path) as file:
            content = file.read()
        return content, _tag(content)

    def write(self, path: str, content: bytes) -> None:
        draft = draft_of(path)
        try:
            with self.create(draft) as file:
                file.write(content)
            self.move(draft, path)
        except BaseException:
            self.delete(draft)
            raise

    def _replace(self, path: str, content: bytes, tag: str | None) -> str | None:
        """Write a draft, delete all rivals' drafts, check the file, and rename the draft.

        Of two writers, at least one lists the other's draft. Either it deletes that, and the other
        cannot rename it however long it pauses; or it comes too late, and its check fails.
        """
        (folder, _, name), draft = path.rpartition("/"), draft_of(path)
        with suppress(FileNotFoundError):  # a rival has deleted the draft
            with self.create(draft) as file:
                file.write(content)
            for entry in self.entries(folder):
                found, rival = (
                    HALF_WRITTEN.fullmatch(entry.base_name),
                    f"{folder}/{entry.base_name}",
                )
                if found and found[1] == name and rival != draft:
                    self.delete(rival)
            if self._tag_of(path) == tag:
                self.move(draft, path)
        self.delete(draft)
        return None  # `replace` reads the file, which alone shows whose draft it was

    def _tag_of(self, path: str) -> str | None:
        try:
            return self.read(path)[1]
        except FileNotFoundError:
            return None


def _tag(content: bytes) -> str:
    return mmh3.mmh3_x64_128_digest(content).hex()
