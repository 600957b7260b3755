"""Parts: the unit in which documents are stored.

A part is a few megabytes of whole documents. It has one file in each of four tables, and its own
section of the batch's dictionary, so one task can write it and one task can read it alone.
"""

import re
from dataclasses import dataclass, fields
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from sparknlp_embed.store import schemas
from sparknlp_embed.store.location import Location

PIECE_TOKENS = 32_768  # a longer document takes several rows
ROW_GROUP_TOKENS = 65_536  # what training reads at a time, and so how finely it shuffles


@dataclass(frozen=True)
class PartTables:
    documents: pa.Table
    dictionary: pa.Table
    counts: pa.Table
    rejected: pa.Table

    def without(self, files: list[str], name: str) -> "PartTables":
        """A new part with no trace of `files`."""
        other_files = ~pc.field("file").isin(pa.array(files, pa.string()))
        counts = self.counts.filter(other_files)
        used = pc.is_in(self.dictionary["id"], counts["id"])
        documents, dictionary, counts = (
            table.set_column(0, "part", pa.repeat(name, len(table)))
            for table in (self.documents.filter(other_files), self.dictionary.filter(used), counts)
        )
        return PartTables(documents, dictionary, counts, self.rejected.filter(other_files))


PART_TABLES = tuple(field.name for field in fields(PartTables))
PART_NAME = re.compile("[0-9]{6,}-[0-9]{6,}-[0-9]{6,}")


def part_name(batch: int, pack: int, block: int) -> str:
    return f"{batch:06}-{pack:06}-{block:06}"


def part_file(root: Location, table: str, name: str) -> Location:
    return root / table / f"{name}.parquet"


def read_part(root: Location, name: str) -> PartTables:
    return PartTables(*(part_file(root, table, name).read_table() for table in PART_TABLES))


def write_part(root: Location, name: str, tables: PartTables) -> list[int]:
    """Write the part's files, and return the tokens in each row group of its documents."""
    for table in ("dictionary", "counts", "rejected"):
        part_file(root, table, name).write_table(getattr(tables, table))
    lengths = pc.list_value_length(tables.documents["token_ids"]).to_numpy()
    starts = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
    _, first_rows = np.unique(starts[:-1] // ROW_GROUP_TOKENS, return_index=True)
    bounds = [*first_rows.tolist(), len(lengths)]
    with (
        part_file(root, "documents", name).create() as file,
        pq.ParquetWriter(file, schemas.DOCUMENTS, use_dictionary=["part", "file"]) as writer,
    ):
        for start, end in pairwise(bounds):
            writer.write_table(tables.documents[start:end], row_group_size=end - start)
    return np.diff(starts[bounds]).tolist()


def read_tokens(
    root: Location, name: str, row_group: int
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """A row group's tokens, as dictionary ids, and for each the number of its document."""
    with part_file(root, "documents", name).open() as file:
        table = pq.ParquetFile(file).read_row_group(
            row_group, ["piece", "token_ids"], use_threads=False
        )
    token_ids = table["token_ids"].combine_chunks()
    documents = np.cumsum(table["piece"].to_numpy() == 0, dtype=np.int32)
    return token_ids.values.to_numpy(), np.repeat(documents, np.diff(token_ids.offsets.to_numpy()))


def read_id_map(root: Location, name: str, words: pa.Array) -> NDArray[np.int32]:
    """For each of a part's dictionary ids, the position of its token in `words`, or -1."""
    dictionary = part_file(root, "dictionary", name).read_table(["id", "token"])
    ids = dictionary["id"].to_numpy()
    id_map = np.full(ids.max(initial=0) + 1, -1, np.int32)
    id_map[ids] = pc.index_in(dictionary["token"], words).fill_null(-1).to_numpy()
    return id_map
