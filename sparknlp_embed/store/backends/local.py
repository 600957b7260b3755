"""This machine's files, and those of a file system that it has mounted."""

import os
from contextlib import suppress

import pyarrow as pa
from pyarrow import fs

from sparknlp_embed.store.backends.renaming import FileSystem


class LocalFiles(FileSystem):
    def __init__(self) -> None:
        self._files = fs.LocalFileSystem()

    def info(self, path: str) -> fs.FileInfo:
        return self._files.get_file_info(path)

    def entries(self, path: str) -> list[fs.FileInfo]:
        return self._files.get_file_info(fs.FileSelector(path, allow_not_found=True))

    def files_below(self, path: str) -> list[fs.FileInfo]:
        selector = fs.FileSelector(path, allow_not_found=True, recursive=True)
        return [entry for entry in self._files.get_file_info(selector) if entry.is_file]

    def open(self, path: str) -> pa.NativeFile:
        return self._files.open_input_file(path)

    def create(self, path: str) -> pa.NativeFile:
        self.make_folder(_parent(path))
        return self._files.open_output_stream(path, compression=None)

    def move(self, source: str, target: str) -> None:
        self.make_folder(_parent(target))
        self.flush(source)
        self._files.move(source, target)
        self.flush(_parent(target))

    def delete(self, path: str) -> None:
        kind = self.info(path).type
        if kind == fs.FileType.Directory:
            self._files.delete_dir(path)
        elif kind == fs.FileType.File:
            with suppress(FileNotFoundError):
                self._files.delete_file(path)

    def make_folder(self, path: str) -> None:
        self._files.create_dir(path)

    def flush(self, path: str) -> None:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _parent(path: str) -> str:
    return path.rpartition("/")[0] or "/"
