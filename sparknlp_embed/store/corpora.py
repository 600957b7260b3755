"""Committing a corpus: its new parts, its vocabulary, its manifest and its pointer."""

from collections.abc import Mapping, Sequence
from itertools import islice

from sparknlp_embed.store.artifacts import commit, staged_for
from sparknlp_embed.store.checksums import Checksums
from sparknlp_embed.store.layout import MANIFEST, Store, table_file
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import CorpusManifest, PartRecord, Pointer
from sparknlp_embed.store.parts import PART_TABLES, part_file, read_rejected

Placed = tuple[Location, PartRecord]  # the folder that holds a part, and its record


def corpus_tables(store: Store, number: int) -> dict[str, Location]:
    """The folder of each table of a corpus."""
    tables = {table: store.root / table for table in PART_TABLES}
    return tables | {"vocabulary": store.corpus_folder(number) / "vocabulary"}


def vocabulary_file(store: Store, number: int) -> Location:
    return table_file(corpus_tables(store, number)["vocabulary"])


def totals_folder(store: Store, number: int) -> Location:
    """The counts of all words, rare ones too, to which the next batch's are added."""
    return store.corpus_folder(number) / "totals"


def commit_corpus(
    store: Store,
    manifest: CorpusManifest,
    staging: Location,
    attempts: Mapping[str, Location],
    totals: Sequence[Location],
    checksums: Checksums,
) -> CorpusManifest:
    """Make a corpus the current one.

    `staging` holds the files for its own folder, and `attempts` names, for each new part, the
    folder of the task attempt that won.
    """
    number = manifest.summary.number
    folder = store.corpus_folder(number)
    staged = staged_for(folder, staging)
    staged |= {totals_folder(store, number) / file.name: file for file in totals}
    for name, attempt in attempts.items():
        for table in PART_TABLES:
            staged[part_file(store.root, table, name)] = part_file(attempt, table, name)
    manifest = commit(store, folder, manifest, staged, checksums)
    point_to_corpus(store, number)
    return manifest


def point_to_corpus(store: Store, number: int) -> None:
    tables = {name: store.relative(folder) for name, folder in corpus_tables(store, number).items()}
    manifest = store.relative(store.corpus_folder(number) / MANIFEST)
    pointer = Pointer(version=number, manifest=manifest, tables=tables)
    store.lock.write(store.corpus_pointer, pointer.to_json())


def part_paths(store: Store, part: PartRecord) -> list[str]:
    """A part's files, as a manifest lists them."""
    return [store.relative(part_file(store.root, table, part.name)) for table in PART_TABLES]


def first_rejected(store: Store, corpus: CorpusManifest, count: int) -> list[tuple[str, int, str]]:
    """The file, row and reason of the first rows that could not be read."""
    damaged = {path for path, record in corpus.files.items() if record.rows.rejected}
    parts = (part for part in corpus.parts if not damaged.isdisjoint(part.files))
    tables = (read_rejected(store.root, part.name)[:count] for part in parts)
    return list(
        islice((tuple(row.values()) for table in tables for row in table.to_pylist()), count)
    )
