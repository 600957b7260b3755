"""Deleting what the product wrote and nothing refers to. Other people's files are left alone."""

import re
from collections.abc import Iterator
from contextlib import suppress

from pyarrow import fs

from sparknlp_embed.errors import EmbedError
from sparknlp_embed.store.layout import FEATURES, MANIFEST, Store, numbered, numbers_in
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import Pointer
from sparknlp_embed.store.parts import PART_NAME, PART_TABLES
from sparknlp_embed.store.version_records import VersionManifest

_HALF_WRITTEN = re.compile(r"\.[0-9a-f]{32}-.*")
_TABLES = "vocabulary|vectors|totals|terms|tfidf|cooccurrence|cooccurrence_words|sequences"
# By their paths within a numbered folder.
_OUR_FOLDERS = re.compile(f"state|arrays|{_TABLES}")
_OUR_FILES = re.compile(
    rf"(manifest|tokenizer|inputs)\.json|vectors\.npy|report\.html|{_HALF_WRITTEN.pattern}"
    r"|classifier\.keras|validation\.json|arrays/(terms|vectors|linear|tree)_[a-z]+\.npy"
    rf"|state/(input|output|word)_(vectors|squares)\.npy|({_TABLES})/(part-)?[0-9-]{{6,}}\.parquet"
)


def collect_garbage(store: Store) -> None:
    files, folders = [*_unused_files(store)], [*_unused_folders(store)]
    store.lock.check()  # so what was just found is not another run's work in progress
    with suppress(OSError):  # a task of a failed job may still be writing; the next run tries again
        store.staging.delete()
    for file in files:
        file.delete()
    for folder in folders:
        (folder / MANIFEST).delete()
        _delete_ours(folder)


def delete_old_parts(store: Store) -> None:
    """Readers of the tables' folders would see a replaced part's rows twice."""
    files = [*_unused_parts(store)]
    store.lock.check()
    for file in files:
        file.delete()


def is_part_of_a_store(file: Location) -> bool:
    """Whether replacing this file would damage one."""
    real = file.real()
    stores = (Store(folder) for folder in real.parents()[:4])
    if not real.is_file() or not (store := next((own for own in stores if own.exists()), None)):
        return False
    return (
        real in store.pointers
        or real.name.endswith((".parquet", ".npy"))
        or bool(_OUR_FILES.fullmatch(real.name))
    )


def _unused_parts(store: Store) -> Iterator[Location]:
    corpus = store.corpus()
    parts = {part.name for part in corpus.parts} if corpus else set()
    for table in PART_TABLES:
        for file in (store.root / table).children():
            name = file.name.removesuffix(".parquet")
            if PART_NAME.fullmatch(name) and name not in parts:
                yield file


def _unused_files(store: Store) -> Iterator[Location]:
    yield from _unused_parts(store)
    for folder in store.root, store.runs:
        yield from (file for file in folder.children() if _HALF_WRITTEN.fullmatch(file.name))
    corpus = _pointed_to(store.corpus_pointer)
    for folder in store.checkpoints.children():
        ours = re.fullmatch("([0-9]{6,})-[0-9a-f]{16}", folder.name)
        if ours and corpus and int(ours[1]) != corpus:
            yield folder


def _unused_folders(store: Store) -> Iterator[Location]:
    yield from _all_but_two(store.corpora, store.corpus_pointer)
    for kind in FEATURES:
        yield from _all_but_two(store.feature_folder(kind, 0).parent, store.feature_pointer(kind))
    kept = {*store.history().versions, _pointed_to(store.version_pointer)}
    for number in numbers_in(store.versions):
        if number not in kept and not _is_a_copy(store, number):
            yield store.version_folder(number)
    index = store.classifier_index()
    for number in numbers_in(store.classifiers):
        if number <= index.last_number and number not in index.versions:
            yield store.classifier_folder(number)


def _all_but_two(folder: Location, pointer: Location) -> list[Location]:
    """The one before the current stays, for a reader that has just followed the old pointer."""
    current = _pointed_to(pointer)
    kept = (current - 1, current) if current else ()
    return [folder / numbered(number) for number in numbers_in(folder) if number not in kept]


def _pointed_to(pointer: Location) -> int | None:
    return Pointer.read(pointer).version if pointer.exists() else None


def _is_a_copy(store: Store, number: int) -> bool:
    manifest = store.version_folder(number) / MANIFEST
    try:
        return manifest.exists() and VersionManifest.read(manifest).version != number
    except EmbedError:
        return True


def _delete_ours(folder: Location, within: str = "") -> None:
    if folder.is_file():
        return
    for entry in folder.entries():
        name = entry.base_name
        if entry.type != fs.FileType.Directory:
            if _OUR_FILES.fullmatch(within + name):
                (folder / name).delete()
        elif _OUR_FOLDERS.fullmatch(within + name):
            _delete_ours(folder / name, f"{name}/")
    if not folder.entries():
        folder.delete()
