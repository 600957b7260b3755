"""Append-only registries, which make sure that an id never changes its word."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparknlp_embed.store import schemas
from sparknlp_embed.store.layout import numbered, numbers_in
from sparknlp_embed.store.location import Location


def assign_ids(registry: Location, tokens: pa.ChunkedArray, staging: Location) -> pa.Array:
    """The id of each of the distinct `tokens`. New ones are appended in the order given."""
    numbers = numbers_in(registry)
    files = [(registry / f"{numbered(number)}.parquet").read_table() for number in numbers]
    known = pa.concat_tables([schemas.REGISTRY.empty_table(), *files])
    ids = known["id"].take(pc.index_in(tokens, known["token"])).fill_null(0).to_numpy().copy()
    new = ids == 0
    if new.any():
        first = int(known["id"].to_numpy().max(initial=schemas.FIRST_ID - 1)) + 1
        ids[new] = np.arange(first, first + new.sum())
        staged = staging / "registry.parquet"
        staged.write_table(pa.table([ids[new], tokens.filter(new)], schema=schemas.REGISTRY))
        staged.move_to(registry / f"{numbered(max(numbers, default=0) + 1)}.parquet")
    return pa.array(ids)
