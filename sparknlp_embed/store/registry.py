"""Append-only registries, which make sure that an id never changes its word."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparknlp_embed.store import schemas
from sparknlp_embed.store.layout import Store, numbered, numbers_in
from sparknlp_embed.store.location import Location
from sparknlp_embed.text.hashing import FIRST_ID


def assign_ids(store: Store, tokens: pa.ChunkedArray, staging: Location) -> pa.Array:
    """The id of each of the distinct `tokens`. New ones are appended in the order given."""
    registry = store.word_registry
    files = [file.read_table() for file in registry_files(registry)]
    known = pa.concat_tables([schemas.REGISTRY.empty_table(), *files])
    ids = known["id"].take(pc.index_in(tokens, known["token"])).fill_null(0).to_numpy().copy()
    new = ids == 0
    if new.any():
        first = int(known["id"].to_numpy().max(initial=FIRST_ID - 1)) + 1
        ids[new] = np.arange(first, first + new.sum())
        staged = staging / "registry.parquet"
        staged.write_table(pa.table([ids[new], tokens.filter(new)], schema=schemas.REGISTRY))
        append(store, registry, [staged])
    return pa.array(ids)


def registry_files(registry: Location) -> list[Location]:
    return [registry / f"{numbered(number)}.parquet" for number in numbers_in(registry)]


def append(store: Store, registry: Location, staged: Sequence[Location]) -> None:
    """Move files of new ids in. Should only some arrive, the other ids were never published."""
    store.lock.check()  # a run that takes over after this sweeps the staged files away
    for number, file in enumerate(staged, max(numbers_in(registry), default=0) + 1):
        file.move_to(registry / f"{numbered(number)}.parquet")
