"""Finding the files that the user's paths, folders and globs name."""

import fnmatch
import re
from collections.abc import Mapping
from itertools import chain

from pyarrow import fs

from sparknlp_embed.config.corpus import InputSettings, TextSettings
from sparknlp_embed.corpus.input_file import InputFile
from sparknlp_embed.errors import InputError
from sparknlp_embed.store.location import Location
from sparknlp_embed.threads import in_threads

# What programs call a file until they have written all of it.
_UNFINISHED = (".tmp", ".part", ".partial", ".filepart", ".crdownload", ".inprogress", "._copying_")
WILDCARD = re.compile(r"[*?[]")
_TABLE_FOLDERS = {"_delta_log", ".hoodie", "metadata"}

Found = tuple[Location, fs.FileInfo]
Tree = Mapping[Location, list[fs.FileInfo]]


def list_files(
    inputs: Mapping[str, InputSettings],
    *outputs: Location,
    masks: TextSettings | None = None,
    any_format: bool = False,
) -> list[InputFile]:
    """The files of all inputs, once each, in order of path. What is in `outputs` is left out.

    A file of unknown format is an error; or with `any_format`, only once it is read.
    """
    files, skipped = {}, {folder.real() for folder in outputs}
    for path, settings in inputs.items():
        try:
            found = _matches(Location(path), skipped)
        except OSError as error:
            raise InputError(f"cannot list the input {path}: {error}") from None
        if not found:
            raise NothingThereError(path)
        for location, info in found:
            file = InputFile(location, info.size, info.mtime_ns, None, None, settings, masks)
            files[location.real()] = file = file.as_named(location.name)
            if not any_format:
                file.known_format()
    return sorted(files.values(), key=lambda file: file.location)


class NothingThereError(InputError):
    """An input names no file."""

    def __init__(self, path: str, problem: str = ""):
        if not problem and Location(path).exists():
            problem = "holds 0 files (the store, and names such as _a, .a and a.tmp, are skipped)"
        elif not problem:
            problem = "matches no file" if WILDCARD.search(path) else "does not exist"
        super().__init__(f"the input {path} {problem}.")
        self.path = path


def _matches(location: Location, skipped: set[Location]) -> list[Found]:
    in_threads(_refuse_managed_table, location.parents())
    wildcard, info = WILDCARD.search(location.uri), location.info()
    if info.type != fs.FileType.NotFound or not wildcard:  # a real name may hold brackets
        return _walk(location, info, ["**"], skipped)
    folder = Location(location.uri[: wildcard.start()]).parent
    pattern = location.uri.removeprefix(folder.uri).strip("/").split("/")
    return _walk(folder, folder.info(), [*pattern, "**"], skipped)


def _walk(
    location: Location,
    info: fs.FileInfo,
    pattern: list[str],
    skipped: set[Location],
    tree: Tree | None = None,
) -> list[Found]:
    """The files at or below `location` that match what is left of a glob, which ends in `**`.

    On a server, the `tree` of all that is below a `**` is listed at once.
    """
    if info.type == fs.FileType.File:
        return [(location, info)] if set(pattern) == {"**"} else []
    if info.type == fs.FileType.Unknown:
        raise InputError(f"{location} is a pipe or a device. Tasks can read only files.")
    if info.type != fs.FileType.Directory or location.real() in skipped:
        return []
    first, *rest = pattern
    if tree is None and first == "**" and not location.is_local:
        tree = location.tree()
    entries = location.entries() if tree is None else tree.get(location, [])
    if any(entry.base_name in _TABLE_FOLDERS for entry in entries):
        _refuse_managed_table(location)
    for link in location.broken_links():
        if fnmatch.fnmatchcase(link.name, first) and not _is_hidden(link.name):
            raise InputError(f"{link} is a link to {link.real()}, which does not exist.")

    def below(entry: fs.FileInfo) -> list[Found]:
        name = entry.base_name
        if not fnmatch.fnmatchcase(name, first) or (name != first and _is_hidden(name)):
            return []
        return _walk(location / name, entry, pattern if first == "**" else rest, skipped, tree)

    here = _walk(location, info, rest, skipped, tree) if first == "**" and rest else []
    asks = tree is None and not location.is_local
    return [*here, *chain(*(in_threads(below, entries) if asks else map(below, entries)))]


def _is_hidden(name: str) -> bool:
    """As in Spark, where `_day=1` is a partition."""
    if name.lower().endswith(_UNFINISHED):
        return True
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def _refuse_managed_table(folder: Location) -> None:
    """Their files include deleted and outdated rows, which only their log tells apart."""
    try:
        if (folder / "_delta_log").exists():
            kind = "a Delta"
        elif (folder / ".hoodie").exists():
            kind = "a Hudi"
        elif (folder / "metadata").info().type == fs.FileType.Directory and any(
            file.name.endswith(".metadata.json") for file in (folder / "metadata").children()
        ):
            kind = "an Iceberg"
        else:
            return
    except OSError:  # a folder above the input that we may not look into
        return
    raise InputError(
        f"{folder} is {kind} table, whose files also hold deleted rows.\n"
        "Read it through Spark's catalog, with --input table:DATABASE.TABLE"
    )
