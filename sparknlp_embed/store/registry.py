"""Append-only registries, which make sure that an id never changes its word."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparknlp_embed.store import schemas
from sparknlp_embed.store.artifacts import describe, require_whole
from sparknlp_embed.store.layout import MANIFEST, Store, numbered, numbers_in
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import Contents
from sparknlp_embed.text.hashing import FIRST_ID

WORDS, TERMS = "words", "terms"


def assign_ids(store: Store, tokens: pa.ChunkedArray, staging: Location) -> pa.Array:
    """The id of each of the distinct `tokens`. New ones are appended in the order given."""
    files = [file.read_table() for file in registry_files(store, WORDS)]
    known = pa.concat_tables([schemas.REGISTRY.empty_table(), *files])
    ids = known["id"].take(pc.index_in(tokens, known["token"])).fill_null(0).to_numpy().copy()
    new = ids == 0
    if new.any():
        first = int(known["id"].to_numpy().max(initial=FIRST_ID - 1)) + 1
        ids[new] = np.arange(first, first + new.sum())
        staged = staging / "registry.parquet"
        staged.write_table(pa.table([ids[new], tokens.filter(new)], schema=schemas.REGISTRY))
        append(store, WORDS, [staged])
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


def _files(folder: Location) -> list[Location]:
    return [folder / f"{numbered(number)}.parquet" for number in numbers_in(folder)]
