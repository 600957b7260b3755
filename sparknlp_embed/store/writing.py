"""Changing a store safely: one writer at a time, and nothing half-done left behind.

Every change goes in one order: files into staging, winners into place, the manifest, the pointer,
and deleting last. So a run that dies at any moment leaves only files that nothing refers to.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from sparknlp_embed.errors import EmbedError, InputError
from sparknlp_embed.store.garbage_collection import collect_garbage
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.lease import leased
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.locks import LOCK, Lock
from sparknlp_embed.store.manifests import SavedSettings
from sparknlp_embed.store.migrations import migrate
from sparknlp_embed.store.pointers import repair_pointers
from sparknlp_embed.store.runs import delete_summaries


@contextmanager
def writing(store: Store) -> Iterator[tuple[Store, Location]]:
    """Hold the store, creating it if need be. Yields it with its lock, and a staging folder."""
    check_is_ours(store)
    made = [f for f in (store.root, *store.root.parents()) if f.is_local and not f.exists()]
    try:
        store.root.make_folder()
    except OSError as error:
        raise InputError(f"cannot create the store {store.root}: {error}") from None
    with _locked(store) as lock:
        store, new = Store(store.root, lock), not store.exists()
        migrate(store.root, lock)
        try:
            if new:
                lock.write(store.settings_file, SavedSettings().to_json())
            _tidy(store)
            yield store, store.staging / uuid4().hex
        finally:
            with suppress(EmbedError, OSError):  # the next run tries again, and reports it
                _tidy(store)
                contents = store.registry, store.corpus_pointer, store.history_file
                if new and not any(map(Location.exists, contents)):
                    _remove_unused(store, made)


@contextmanager
def _locked(store: Store) -> Iterator[Lock]:
    if not store.root.is_local:
        with leased(store.root / LOCK, store.pointers) as lease:
            yield lease
        return
    lock = FileLock((store.root / LOCK).uri, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise EmbedError(f"another run is writing to {store.root}. Wait for it to end.") from None
    try:
        yield Lock()
    finally:
        lock.release()


def _tidy(store: Store) -> None:
    """Staging goes first, since that makes room on a full disk."""
    store.lock.check()
    with suppress(OSError):  # a task of a failed job may still be writing; the next run tries again
        store.staging.delete()
    repair_pointers(store)
    collect_garbage(store)


def check_is_ours(store: Store) -> None:
    """Refuse a folder that is neither a store nor empty."""
    if store.exists():
        store.saved()  # refuses a newer format, and another program's store.json
        return
    if store.root.is_file():
        raise InputError(f"the output {store.root} is a file. Name a new or empty folder.")
    # Some object stores go on listing a folder for a while after its files are deleted.
    harmless = (".", LOCK, "lost+found", *[store.staging.name] * store.root.is_object)
    others = [child.name for child in store.root.children() if not child.name.startswith(harmless)]
    if others:
        raise InputError(
            f"the output {store.root} is not a store, and holds other files such as {others[0]}.\n"
            "Name a new or empty folder."
        )


def _remove_unused(store: Store, made: list[Location]) -> None:
    """Undo the creation of a store whose first run failed."""
    delete_summaries(store)
    store.settings_file.delete()
    (store.root / LOCK).delete()
    for folder in made:
        with suppress(OSError):  # something else has been put there since
            Path(folder.uri).rmdir()
