"""Committing and checking artifacts: corpora, feature tables, and versions of models.

An artifact has a numbered folder, and its manifest lists each of its files with a size and a
checksum. Checking and collecting garbage follow that list, so a new kind of file needs no code.
"""

from collections.abc import Collection, Mapping

from pyarrow import fs

from sparknlp_embed.errors import DamagedError
from sparknlp_embed.store.checksums import Checksums, checksums_here
from sparknlp_embed.store.layout import MANIFEST, Store
from sparknlp_embed.store.location import Location, move_all
from sparknlp_embed.store.manifests import Artifact, Contents, StoredFile
from sparknlp_embed.threads import in_threads

CONTENTS = "contents.json"  # written first, so that a commit that is killed can be cleared up

_SMALL_BYTES = 1 << 28  # from a local disk, this much is checked in a tenth of a second


def commit[A: Artifact](
    store: Store,
    folder: Location,
    manifest: A,
    staged: Mapping[Location, Location],
    checksums: Checksums = checksums_here,
) -> A:
    """Move the `staged` files, which are given by their targets, and then write the manifest.

    Returns the manifest as written. It lists them after any files that it listed already, such as
    the parts that a corpus keeps. The artifact counts once a pointer or the history names it.
    """
    described = zip(
        map(store.relative, staged), describe([*staged.values()], checksums), strict=True
    )
    contents = dict(sorted((manifest.contents | dict(described)).items()))
    listed = Contents(folder=store.relative(folder), contents=contents)
    manifest = manifest.model_copy(update={"folder": listed.folder, "contents": contents})
    store.lock.write(folder / CONTENTS, listed.to_json())
    move_all([(file, target) for target, file in staged.items()])
    store.lock.write(folder / MANIFEST, manifest.to_json())
    return manifest


def staged_for(folder: Location, staging: Location) -> dict[Location, Location]:
    """For `commit`: every file below `staging`, by its place below `folder`."""
    return {folder / path: staging / path for path in staging.walk()}


def describe(files: list[Location], checksums: Checksums = checksums_here) -> list[StoredFile]:
    sizes = in_threads(lambda file: file.info().size, files)
    return [
        StoredFile(size=size, checksum=checksum)
        for size, checksum in zip(sizes, checksums(files), strict=True)
    ]


def find_damage(
    store: Store,
    artifact: Contents,
    *,
    thorough: bool = False,
    only: Collection[str] | None = None,
    checksums: Checksums = checksums_here,
) -> dict[str, str]:
    """The paths of the files that differ from the manifest, each with what is wrong.

    Unless `thorough`, a large artifact's files are read only if they are newer than the manifest.
    `only` limits the check to some names in the artifact's folder, and to what is below them.
    """
    listed, within = artifact.contents, f"{artifact.folder}/"
    if only is not None:
        listed = {p: f for p, f in listed.items() if p.removeprefix(within).split("/")[0] in only}
    elif store.root.is_local and sum(file.size for file in listed.values()) <= _SMALL_BYTES:
        thorough = True
    found = _infos(store, [*listed, manifest := f"{artifact.folder}/{MANIFEST}"])
    committed = (found[manifest].mtime_ns or 0) if manifest in found else 0
    damage, suspects = {}, []
    for path, file in listed.items():
        if path not in found:
            damage[path] = "is missing"
        elif found[path].size != file.size:
            damage[path] = f"has {found[path].size:,} bytes in place of {file.size:,}"
        elif file.checksum and (thorough or (found[path].mtime_ns or 0) > committed):
            suspects.append(path)
    actual = checksums([store.root / path for path in suspects])
    for path, checksum in zip(suspects, actual, strict=True):
        if checksum != listed[path].checksum:
            damage[path] = "has changed since it was written"
    return damage


def require_whole(
    store: Store, artifact: Contents, remedy: str, only: Collection[str] | None = None
) -> None:
    """Refuse to use an artifact, or `only` some of its files, if they are damaged."""
    if damage := find_damage(store, artifact, only=only):
        raise DamagedError(f"{damage_in_words(store, damage)}\n{remedy}")


def damage_in_words(store: Store, damage: Mapping[str, str]) -> str:
    """A sentence that names the first damaged file."""
    path, problem = min(damage.items())
    others = f", and {len(damage) - 1:,} more file(s) are damaged" if len(damage) > 1 else ""
    return f"{store.root / path} is damaged: it {problem}{others}."


def _infos(store: Store, paths: Collection[str]) -> dict[str, fs.FileInfo]:
    """Each folder is listed once, since an object store answers for one file at a time."""
    folders = list({path.rpartition("/")[0] for path in paths})
    listings = in_threads(lambda folder: (store.root / folder).entries(), folders)
    return {
        f"{folder}/{entry.base_name}": entry
        for folder, entries in zip(folders, listings, strict=True)
        for entry in entries
        if entry.type == fs.FileType.File
    }
