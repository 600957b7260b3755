"""Turning blocks of text into the tables of one part."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.corpus.readers.rows import Block
from sparknlp_embed.store import schemas
from sparknlp_embed.store.manifests import RowCounts
from sparknlp_embed.store.parts import PIECE_TOKENS, PartTables
from sparknlp_embed.text.tokenizer import Tokenized, Tokenizer


def encode_part(
    name: str, blocks: Sequence[Block], tokenizer: Tokenizer
) -> tuple[PartTables, dict[str, RowCounts]]:
    """A part's tables, and what became of each file's rows."""
    documents = pa.concat_tables(block.documents for block in blocks)
    tokens = tokenizer.encode(documents["text"].combine_chunks())
    sizes = [len(block.documents) for block in blocks]
    rows: dict[str, RowCounts] = {}
    counts = []
    for block, end, size in zip(blocks, np.cumsum(sizes), sizes, strict=True):
        offsets = tokens.offsets[end - size : end + 1]
        counts.append(count_words(tokens.ids[offsets[0] : offsets[-1]], np.diff(offsets)))
        rows[block.file] = rows.get(block.file, RowCounts()) + RowCounts(
            documents=size,
            tokens=offsets[-1] - offsets[0],
            empty_documents=int(np.sum(np.diff(offsets) == 0)),
            blank_rows=block.blank,
            rejected=Counter(reason for _, reason in block.rejected),
        )
    files = pa.array([block.file for block in blocks])

    def file_column(lengths: Sequence[int]) -> pa.Array:
        return files.take(np.repeat(np.arange(len(blocks)), lengths))

    def table(schema: pa.Schema, *columns: pa.Array) -> pa.Table:
        return pa.table([pa.repeat(name, len(columns[0])), *columns], schema=schema)

    owners, pieces, token_ids = _pieces(tokens)
    places = [file_column(sizes), documents["row"], documents["document_id"]]
    rejected = [(block.file, *row) for block in blocks for row in block.rejected]
    tables = PartTables(
        table(schemas.DOCUMENTS, *(column.take(owners) for column in places), pieces, token_ids),
        table(schemas.DICTIONARY, np.arange(len(tokens.words)), tokens.words),
        table(schemas.COUNTS, file_column([c.shape[1] for c in counts]), *np.hstack(counts)),
        pa.table(list(zip(*rejected, strict=True)) or [(), (), ()], schema=schemas.REJECTED),
    )
    return tables, rows


def count_words(ids: NDArray[np.int32], lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """Three rows: the distinct ids, how often each occurs, and in how many of the documents."""
    pairs = np.sort(ids.astype(np.int64) << 32 | np.repeat(np.arange(len(lengths)), lengths))
    words = pairs >> 32
    starts = np.flatnonzero(np.diff(words, prepend=-1))
    new_document = np.diff(pairs, prepend=-1) != 0
    document_counts = np.add.reduceat(new_document, starts, dtype=np.int64)
    return np.stack([words[starts], np.diff(starts, append=len(ids)), document_counts])


def _pieces(tokens: Tokenized) -> tuple[NDArray[np.int64], NDArray[np.int64], pa.ListArray]:
    """Cut long documents. Gives each piece's document, its number there, and its ids."""
    piece_counts = np.maximum(1, -(-np.diff(tokens.offsets) // PIECE_TOKENS))
    owners = np.repeat(np.arange(len(piece_counts)), piece_counts)
    pieces = np.arange(len(owners)) - (np.cumsum(piece_counts) - piece_counts)[owners]
    offsets = np.append(tokens.offsets[owners] + pieces * PIECE_TOKENS, len(tokens.ids))
    return owners, pieces, pa.ListArray.from_arrays(offsets, tokens.ids)
