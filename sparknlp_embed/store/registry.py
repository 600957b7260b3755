"""The registries of words and terms, which make sure that an id never changes its word."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparknlp_embed.store import schemas
from sparknlp_embed.store.artifacts import describe, require_whole
from sparknlp_embed.store.layout import MANIFEST, Store, numbered, numbers_in
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import Contents
from sparknlp_embed.text.hashing import FIRST_ID
from sparknlp_embed.threads import in_threads

KINDS = WORDS, TERMS = "words", "terms"
# Each night adds a file, and the driver reads them all. At this many they are merged into one.
MOST_WORD_FILES = 32

_ERASED = "\0"  # before its id, in place of the token of an erased entry


def assign_ids(store: Store, tokens: pa.ChunkedArray, staging: Location) -> pa.Array:
    """The id of each of the distinct `tokens`. New ones are appended in the order given."""
    files = registry_files(store, WORDS)
    tables = in_threads(Location.read_table, files)
    known = pa.concat_tables([schemas.REGISTRY.empty_table(), *tables])
    ids = known["id"].take(pc.index_in(tokens, known["token"])).fill_null(0).to_numpy().copy()
    new = ids == 0
    if new.any():
        first = int(known["id"].to_numpy().max(initial=FIRST_ID - 1)) + 1
        ids[new] = np.arange(first, first + new.sum())
        added = pa.table([ids[new], tokens.filter(new)], schema=schemas.REGISTRY)
        merged = files if len(files) >= MOST_WORD_FILES else []
        if merged:  # after a killed merge, an id may be in two files
            _, rows = np.unique(known["id"].to_numpy(), return_index=True)
            added = pa.concat_tables([known.take(rows), added])
        staged = staging / "registry.parquet"
        staged.write_table(added)
        append(store, WORDS, [staged])
        _remove(store, merged)
    return pa.array(ids)


def registry_contents(store: Store) -> Contents:
    """The manifest of both registries."""
    file = store.registry / MANIFEST
    return Contents.read(file) if file.exists() else Contents(folder=store.registry.name)


def registry_files(store: Store, kind: str) -> list[Location]:
    """The files of one registry. Going on without one would give its ids to other words."""
    remedy = "It holds ids that nothing else does, so restore it from a backup."
    require_whole(store, registry_contents(store), remedy, only=[kind])
    return _files(store.registry / kind)


def append(store: Store, kind: str, staged: Sequence[Location]) -> None:
    """Move files of new ids in. Should only some arrive, the other ids were never published."""
    folder, listed = store.registry / kind, registry_contents(store)
    store.lock.check()  # a run that takes over after this deletes the staged files
    for number, file in enumerate(staged, max(numbers_in(folder), default=0) + 1):
        file.move_to(folder / f"{numbered(number)}.parquet")
    if new := [file for file in _files(folder) if store.relative(file) not in listed.contents]:
        contents = listed.contents | dict(zip(map(store.relative, new), describe(new), strict=True))
        manifest = Contents(folder=listed.folder, contents=contents)
        store.lock.write(store.registry / MANIFEST, manifest.to_json())


def erase(
    store: Store,
    kind: str,
    is_suspect: Callable[[pa.Array], NDArray[np.bool_]],
    in_use: Iterable[Location],
    staging: Location,
) -> None:
    """Drop the entries that are suspect, unless one of the tables `in_use` has that `token`.

    A file's highest id stays without its token, so that no id is given out again. The new files
    arrive before the old ones go, so a killed run loses no id.
    """
    files = registry_files(store, kind)
    suspects = [file.read_table(["token"])["token"].combine_chunks() for file in files]
    doomed = pa.chunked_array([own.filter(is_suspect(own)) for own in suspects], pa.string())
    doomed = doomed.filter(pc.invert(pc.starts_with(doomed, _ERASED)))
    for file in in_use:
        used = file.read_table(["token"])["token"].cast(pa.string())
        doomed = doomed.filter(pc.invert(pc.is_in(doomed, used)))
    old = [
        file for file, own in zip(files, suspects, strict=True) if pc.is_in(own, doomed).true_count
    ]
    others = [file.read_table(["id"])["id"].to_numpy() for file in files if file not in old]
    listed, staged = np.concatenate([np.zeros(0, np.int32), *others]), []
    for file in old:
        table = file.read_table()
        highest, kept = (
            pc.max(table["id"]),
            table.filter(pc.invert(pc.is_in(table["token"], doomed))),
        )
        if pc.max(kept["id"]) != highest:
            kept = pa.concat_tables(
                [kept, pa.table([[highest], [f"{_ERASED}{highest}"]], schema=table.schema)]
            )
        if len(kept := kept.filter(~np.isin(kept["id"].to_numpy(), listed))):  # or a killed run's
            staged.append(staging / kind / file.name)
            staged[-1].write_table(kept)
    append(store, kind, staged)
    _remove(store, old)


def _remove(store: Store, files: Sequence[Location]) -> None:
    """Delete files whose ids have arrived in others."""
    if files:
        listing, gone = registry_contents(store), set(map(store.relative, files))
        contents = {path: file for path, file in listing.contents.items() if path not in gone}
        manifest = Contents(folder=listing.folder, contents=contents)
        store.lock.write(store.registry / MANIFEST, manifest.to_json())
        in_threads(Location.delete, files)


def _files(folder: Location) -> list[Location]:
    return [folder / f"{numbered(number)}.parquet" for number in numbers_in(folder)]
