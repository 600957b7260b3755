"""Committing a corpus: its new parts, its vocabulary, its manifest and its pointer."""

from collections.abc import Mapping, Sequence
from itertools import islice

import pyarrow as pa

from sparknlp_embed.store.layout import MANIFEST, TOKENIZER, Store, table_file
from sparknlp_embed.store.location import Location, move_all
from sparknlp_embed.store.manifests import CorpusManifest, Pointer
from sparknlp_embed.store.parts import PART_TABLES, part_file, read_rejected
from sparknlp_embed.text.tokenizer import Tokenizer


def corpus_tables(store: Store, number: int) -> dict[str, Location]:
    """The folder of each table of a corpus."""
    tables = {table: store.root / table for table in PART_TABLES}
    return tables | {"vocabulary": store.corpus_folder(number) / "vocabulary"}


def vocabulary_file(store: Store, number: int) -> Location:
    return table_file(corpus_tables(store, number)["vocabulary"])


def totals_folder(store: Store, number: int) -> Location:
    """The counts of all words, rare ones too, to which the next batch's are added."""
    return store.corpus_folder(number) / "totals"


def place_corpus(
    store: Store,
    number: int,
    staged: Mapping[str, Location],
    vocabulary: pa.Table,
    totals: Sequence[Location],
    staging: Location,
) -> None:
    """Move each new part from the folder of the task attempt that won, and add the vocabulary."""
    moves = [
        (part_file(attempt, table, name), part_file(store.root, table, name))
        for name, attempt in staged.items()
        for table in PART_TABLES
    ]
    table_file(staging).write_table(vocabulary)
    moves.append((table_file(staging), vocabulary_file(store, number)))
    moves += [(file, totals_folder(store, number) / file.name) for file in totals]
    store.lock.check()
    move_all(moves)


def commit_corpus(store: Store, manifest: CorpusManifest, tokenizer: Tokenizer) -> None:
    number = manifest.summary.number
    store.lock.write(store.corpus_folder(number) / TOKENIZER, tokenizer.to_json())
    location = store.corpus_folder(number) / MANIFEST
    store.lock.write(location, manifest.to_json())
    tables = {name: store.relative(folder) for name, folder in corpus_tables(store, number).items()}
    pointer = Pointer(version=number, manifest=store.relative(location), tables=tables)
    store.lock.write(store.corpus_pointer, pointer.to_json())


def first_rejected(store: Store, corpus: CorpusManifest, count: int) -> list[tuple[str, int, str]]:
    """The file, row and reason of the first rows that could not be read."""
    damaged = {path for path, record in corpus.files.items() if record.rows.rejected}
    parts = (part for part in corpus.parts if not damaged.isdisjoint(part.files))
    tables = (read_rejected(store.root, part.name)[:count] for part in parts)
    return list(
        islice((tuple(row.values()) for table in tables for row in table.to_pylist()), count)
    )
