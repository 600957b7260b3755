"""Folders in the user's cache, for compiled code that later runs can use again."""

import os
from pathlib import Path
from tempfile import TemporaryFile

_ROOM_BYTES = 1 << 22  # more than any compiled function takes


def cache_folder(*names: str) -> Path:
    """The folder of these names, made if need be.

    Raises `OSError` if it cannot take a file, and `RuntimeError` if the user has no home folder.
    """
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", *names)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with TemporaryFile(dir=folder) as trial:
        trial.write(bytes(_ROOM_BYTES))
    return folder
