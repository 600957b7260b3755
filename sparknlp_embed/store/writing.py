"""Changing a store safely: one writer at a time, and nothing half-done left behind.

Every change goes in one order: files into staging, winners into place, the manifest, the pointer,
and deleting last. So a run that dies at any moment leaves only files that nothing refers to.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from sparknlp_embed.errors import EmbedError, InputError
from sparknlp_embed.store.layout import FEATURES, Store, numbered, numbers_in
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import Memory
from sparknlp_embed.store.parts import PART_NAME, PART_TABLES

_LOCK = "_lock"


@contextmanager
def writing(store: Store) -> Iterator[Location]:
    """Hold the store, creating it if need be, and yield a staging folder for this run."""
    _check_is_ours(store)
    made = [f for f in (store.root, *store.root.parents()) if f.is_local and not f.exists()]
    try:
        store.root.make_folder()
    except OSError as error:
        raise InputError(f"cannot create the store {store.root}: {error}") from None
    with _locked(store):
        new = not store.exists()
        try:
            if new:
                Memory().write(store.memory_file)
            sweep(store)
            yield store.staging / uuid4().hex
        finally:
            sweep(store)
            if new and not (store.word_registry.exists() or store.corpus_pointer.exists()):
                _remove_unused(store, made)


def sweep(store: Store) -> None:
    """Delete what the product wrote and no pointer needs."""
    with suppress(OSError):  # a task of a failed job may still be writing; the next run tries again
        store.staging.delete()
    corpus = store.corpus()
    parts = {part.name for part in corpus.parts} if corpus else set()
    for table in PART_TABLES:
        for file in (store.root / table).children():
            name = file.name.removesuffix(".parquet")
            if PART_NAME.fullmatch(name) and name not in parts:
                file.delete()
    _keep_two(store.corpora, corpus.summary.number if corpus else None)
    for folder in store.checkpoints.children():
        ours = re.fullmatch("([0-9]{6,})-[0-9a-f]{16}", folder.name)
        if ours and corpus and int(ours[1]) != corpus.summary.number:
            folder.delete()
    for kind in FEATURES:
        features = store.features(kind)
        _keep_two(store.feature_folder(kind, 0).parent, features.number if features else None)
    for version in set(numbers_in(store.versions)) - set(store.whole_versions()):
        store.version_folder(version).delete()


def _keep_two(folder: Location, current: int | None) -> None:
    """The one before the current stays, for a reader that has just followed the old pointer."""
    for number in numbers_in(folder):
        if current is None or number not in (current - 1, current):
            (folder / numbered(number)).delete()


def _check_is_ours(store: Store) -> None:
    if store.exists():
        store.memory()  # refuses a newer format, and another program's store.json
        return
    if store.root.is_file():
        raise InputError(f"the output {store.root} is a file. Name a new or empty folder.")
    # Some object stores go on listing a folder for a while after its files are deleted.
    harmless = (".", _LOCK, "lost+found", *[store.staging.name] * store.root.is_object)
    others = [child.name for child in store.root.children() if not child.name.startswith(harmless)]
    if others:
        raise InputError(
            f"the output {store.root} is not a store, and holds other files such as {others[0]}.\n"
            "Name a new or empty folder."
        )


@contextmanager
def _locked(store: Store) -> Iterator[None]:
    """The operating system releases the lock when its holder dies. Object stores have none."""
    if not store.root.is_local:
        yield
        return
    lock = FileLock((store.root / _LOCK).uri, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise EmbedError(f"another run is writing to {store.root}. Wait for it to end.") from None
    try:
        yield
    finally:
        lock.release()


def _remove_unused(store: Store, made: list[Location]) -> None:
    """Undo the creation of a store whose first run failed."""
    store.memory_file.delete()
    (store.root / _LOCK).delete()
    for folder in made:
        with suppress(OSError):  # something else has been put there since
            Path(folder.uri).rmdir()
