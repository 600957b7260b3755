"""Parts: the unit in which documents are stored.

A part is a few megabytes of whole documents. It has one file in each of four tables, and its own
section of the batch's dictionary, so one task can write it and one task can read it alone.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from sparknlp_embed.store import schemas
from sparknlp_embed.store.location import Location, parquet_options
from sparknlp_embed.text.repeats import find_repeats, numbers_among
from sparknlp_embed.text.tokenized import Tokenized, count_ids
from sparknlp_embed.text.word_index import WordIndex

PIECE_TOKENS = 32_768  # a longer document takes several rows
ROW_GROUP_TOKENS = 65_536  # what training reads at a time, and so how finely it shuffles
STRETCH_TOKENS = 1 << 22  # more than an ordinary part has

PART_TABLES = ("documents", "dictionary", "counts", "rejected")
_PLACES = ["file", "row", "document_id", "text_hash"]


def part_name(batch: int, pack: int, block: int) -> str:
    return f"{batch:06}-{pack:06}-{block:06}"


def part_file(root: Location, table: str, name: str) -> Location:
    return root / table / f"{name}.parquet"


@dataclass(frozen=True)
class Documents:
    """Whole documents in memory. Those of one file are next to each other."""

    places: pa.Table  # file, row, document_id, text_hash, and perhaps labels
    tokens: Tokenized

    def select(self, chosen: NDArray[np.bool_]) -> Documents:
        return Documents(self.places.filter(chosen), self.tokens.select(chosen))

    def by_file(self) -> Iterator[tuple[str, int, int]]:
        """Each file, and the range of its documents."""
        files = pc.run_end_encode(self.places["file"].combine_chunks())
        ranges = pairwise([0, *files.run_ends.to_pylist()])
        return ((file, *span) for file, span in zip(files.values.to_pylist(), ranges, strict=True))


def read_documents(root: Location, name: str) -> Documents:
    file, columns = part_file(root, "documents", name), [*_PLACES, "piece", "token_ids"]
    # Decoding takes several times the memory of the result, so it goes a stretch at a time.
    table = pa.concat_tables(file.read_table(columns, each) for each in stretches_of(root, name))
    token_ids = table["token_ids"].combine_chunks()
    starts = np.flatnonzero(table["piece"].to_numpy() == 0)
    offsets = token_ids.offsets.to_numpy()[np.append(starts, len(table))].astype(np.int64)
    words = read_dictionary(root, name).cast(pa.large_string())
    return Documents(
        table.select(_PLACES).take(starts), Tokenized(words, token_ids.values.to_numpy(), offsets)
    )


def write_part(root: Location, name: str, documents: Documents, rejected: pa.Table) -> list[int]:
    """Write the part's files, and return the tokens in each row group of its documents."""
    part_file(root, "counts", name).write_table(_counts(name, documents))
    part_file(root, "rejected", name).write_table(rejected)
    return write_documents(root, name, documents)


def write_documents(root: Location, name: str, documents: Documents) -> list[int]:
    """As `write_part`, with only the files that `read_documents` needs."""
    words = documents.tokens.words
    dictionary = _part_table(schemas.DICTIONARY, name, np.arange(len(words)), words)
    part_file(root, "dictionary", name).write_table(dictionary)
    pieces, starts = _pieces(name, documents)
    _, first_rows = np.unique(starts[:-1] // ROW_GROUP_TOKENS, return_index=True)
    bounds = [*first_rows.tolist(), len(pieces)]
    with (
        part_file(root, "documents", name).create() as file,
        pq.ParquetWriter(file, pieces.schema, **parquet_options(pieces.schema)) as writer,
    ):
        for start, end in pairwise(bounds):
            writer.write_table(pieces[start:end], row_group_size=end - start)
    return np.diff(starts[bounds]).tolist()


def read_tokens(
    root: Location, name: str, row_groups: list[int] | None = None
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The tokens of a part or some row groups, as dictionary ids, and their documents' numbers."""
    file = part_file(root, "documents", name)
    return tokens_of(file.read_table(["piece", "token_ids"], row_groups))


def tokens_of(table: pa.Table) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """As `read_tokens`, from rows of the `documents` table."""
    token_ids = table["token_ids"].combine_chunks()
    documents = np.cumsum(table["piece"].to_numpy() == 0, dtype=np.int32)
    return token_ids.values.to_numpy(), np.repeat(documents, np.diff(token_ids.offsets.to_numpy()))


def stretch_numbers(tokens: NDArray[np.integer]) -> NDArray[np.int64]:
    """For a part's row groups with these tokens, the stretch that each is in."""
    return (np.cumsum(tokens) - tokens) // STRETCH_TOKENS


def stretches_of(root: Location, name: str) -> list[list[int]]:
    """A part's row groups, in runs that fit in memory. Only a very long document makes several."""
    with part_file(root, "documents", name).open() as file:
        metadata = pq.read_metadata(file)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    tokens = [group.column(group.num_columns - 1).num_values for group in groups]
    numbers = stretch_numbers(np.array(tokens, np.int64))
    return [np.flatnonzero(numbers == n).tolist() for n in np.unique(numbers)] or [[]]


def read_files(root: Location, name: str, row_groups: list[int]) -> list[tuple[str, int]]:
    """A stretch's input files in their order, each with the documents that start in it."""
    table = part_file(root, "documents", name).read_table(["file", "piece"], row_groups)
    files = pc.run_end_encode(table["file"].combine_chunks())
    started = np.cumsum(table["piece"].to_numpy() == 0)[files.run_ends.to_numpy() - 1]
    return list(zip(files.values.to_pylist(), np.diff(started, prepend=0).tolist(), strict=True))


def read_surplus(
    root: Location, name: str, row_groups: list[int], vocabulary: int
) -> NDArray[np.bool_]:
    """Which tokens of a stretch are surplus copies of a repeated passage."""
    is_number = numbers_among(read_dictionary(root, name))
    return find_repeats(*read_tokens(root, name, row_groups), is_number).left_out(vocabulary)


def read_id_map(root: Location, name: str, words: WordIndex) -> NDArray[np.int32]:
    """For each of a part's dictionary ids, the position of its token in `words`, or -1."""
    return words.positions(pa.chunked_array([read_dictionary(root, name)]))


def read_rejected(root: Location, name: str) -> pa.Table:
    return part_file(root, "rejected", name).read_table()


def read_counts(root: Location, name: str) -> pa.Table:
    """`token`, `count` and `document_count`, with a row for each word of each file."""
    counts = part_file(root, "counts", name).read_table(["id", "count", "document_count"])
    tokens = read_dictionary(root, name).take(counts["id"])
    return counts.set_column(0, "token", tokens.cast(pa.large_string()))


def read_dictionary(root: Location, name: str) -> pa.Array:
    return part_file(root, "dictionary", name).read_table(["token"])["token"].combine_chunks()


def _part_table(schema: pa.Schema, name: str, *columns: pa.Array) -> pa.Table:
    return pa.table([pa.repeat(name, len(columns[0])), *columns], schema=schema)


def _counts(name: str, documents: Documents) -> pa.Table:
    tokens, owners = documents.tokens, documents.tokens.owners()
    files, counts = [pa.array([], pa.string())], [np.zeros((3, 0), np.int64)]
    for file, start, end in documents.by_file():
        span = slice(tokens.offsets[start], tokens.offsets[end])
        counts.append(count_ids(tokens.ids[span], owners[span]))
        files.append(pa.repeat(file, counts[-1].shape[1]))
    return _part_table(schemas.COUNTS, name, pa.concat_arrays(files), *np.hstack(counts))


def _pieces(name: str, documents: Documents) -> tuple[pa.Table, NDArray[np.int64]]:
    """The documents table, with long documents cut up, and where each row's tokens start."""
    tokens = documents.tokens
    piece_counts = np.maximum(1, -(-tokens.lengths // PIECE_TOKENS))
    owners = np.repeat(np.arange(len(tokens)), piece_counts)
    pieces = np.arange(len(owners)) - (np.cumsum(piece_counts) - piece_counts)[owners]
    starts = np.append(tokens.offsets[owners] + pieces * PIECE_TOKENS, len(tokens.ids))
    token_ids = pa.ListArray.from_arrays(starts, tokens.ids)
    places = documents.places.select(_PLACES).take(owners).columns
    return _part_table(schemas.DOCUMENTS, name, *places, pieces, token_ids), starts
