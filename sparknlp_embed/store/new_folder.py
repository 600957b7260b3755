"""A folder outside any store, which a command fills with a table."""

from collections.abc import Iterator
from contextlib import contextmanager

from sparknlp_embed.errors import InputError
from sparknlp_embed.store.location import Location, PathLike

_STAGING = "_staging"


class NewFolder:
    """Refuses a folder that holds anything but what a killed run has staged."""

    def __init__(self, path: PathLike):
        self.folder = folder = Location.parse(path)
        if folder.is_file() or any(child.name != _STAGING for child in folder.children()):
            raise InputError(f"the output {folder} is not empty. Name a new folder.")
        self.staging = folder / _STAGING

    @contextmanager
    def filling(self) -> Iterator[Location]:
        """Gives the folder in which to stage files. `_SUCCESS` is written if the body ends well."""
        try:
            yield self.staging
            (self.folder / "_SUCCESS").write_text("")
        finally:
            self.staging.delete()
