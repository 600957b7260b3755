"""Deleting what the product wrote and nothing refers to.

Only files that an artifact lists are deleted, so other people's files are left alone.
"""

from collections.abc import Iterator
from contextlib import suppress

from sparknlp_embed.errors import DamagedError
from sparknlp_embed.store.artifacts import CONTENTS
from sparknlp_embed.store.history import CLASSIFIER, VECTORS
from sparknlp_embed.store.layout import FEATURES, MANIFEST, Store, numbered, numbers_in
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import Contents, Pointer
from sparknlp_embed.threads import in_threads


def collect_garbage(store: Store, keep_previous: bool = True) -> None:
    """Delete unused artifacts, outdated checkpoints and half-written files."""
    unused, folders = [*_unused_files(store)], [*_unused_folders(store, keep_previous)]
    store.lock.check()  # so what was just found is not another run's work in progress
    in_threads(Location.delete, unused)
    for folder in folders:
        _delete_artifact(store, folder)


def delete_old_parts(store: Store) -> None:
    """Call it after committing a corpus, or readers would see a replaced part's rows twice."""
    files = [*_unused_parts(store)]
    store.lock.check()
    in_threads(Location.delete, files)


def is_part_of_a_store(file: Location) -> bool:
    """Whether replacing this file would damage one."""
    real = file.real()
    stores = (Store(folder) for folder in real.parents()[:5])
    if not real.is_file() or not (store := next(filter(Store.exists, stores), None)):
        return False
    if real in store.pointers or real.parent == store.seen:
        return True
    folders = [*real.parents()[:2], store.corpus_folder(_pointed_to(store.corpus_pointer))]
    return any(
        store.relative(real) in paths or real in (folder / MANIFEST, folder / CONTENTS)
        for folder in folders
        if (paths := _listed(store, folder))
    )


def _unused_files(store: Store) -> Iterator[Location]:
    yield from _unused_parts(store)
    for folder in store.root, store.runs, store.seen, store.registry:
        yield from folder.half_written()
    if corpus := _pointed_to(store.corpus_pointer):
        for folder in store.checkpoints.children():
            number, dash, _ = folder.name.partition("-")
            if dash and number.isdecimal() and int(number) != corpus:
                yield folder


def _unused_parts(store: Store) -> Iterator[Location]:
    """The files that other corpora list in the shared folders, and the current one does not."""
    corpus, shared = store.corpus(), set[str]()
    for number in numbers_in(store.corpora):
        if not corpus or number != corpus.summary.number:
            folder = store.corpus_folder(number)
            within = f"{store.relative(folder)}/"
            shared |= {path for path in _listed(store, folder) if not path.startswith(within)}
    unused = {store.root / path for path in shared.difference(corpus.contents if corpus else ())}
    for folder in {file.parent for file in unused}:
        yield from unused.intersection(folder.children())


def _unused_folders(store: Store, keep_previous: bool) -> Iterator[Location]:
    outdated = _all_but_two if keep_previous else _all_but_one
    yield from outdated(store.corpora, store.corpus_pointer)
    for kind in FEATURES:
        yield from outdated(store.feature_folder(kind, 0).parent, store.feature_pointer(kind))
    history = store.history()
    kept = {store.version_folder(_pointed_to(store.version_pointer))}
    for model, versions in history.models.items():
        kept |= {store.version_folder(number, model) for number in versions.versions}
    for parent in map(store.versions_folder, (VECTORS, CLASSIFIER)):
        last = history.last_numbers.get(parent.name, 0)
        folders = (parent / numbered(number) for number in numbers_in(parent) if number <= last)
        yield from (folder for folder in folders if folder not in kept)


def _all_but_two(folder: Location, pointer: Location) -> list[Location]:
    """The one before the current stays, for a reader that has just followed the old pointer.

    Without a pointer, only what was never finished goes.
    """
    current = _pointed_to(pointer)
    others = [folder / numbered(n) for n in numbers_in(folder) if n not in (current - 1, current)]
    return [each for each in others if current or not (each / MANIFEST).is_file()]


def _all_but_one(folder: Location, pointer: Location) -> list[Location]:
    return [folder / numbered(n) for n in numbers_in(folder) if n != _pointed_to(pointer)]


def _pointed_to(pointer: Location) -> int:
    return Pointer.read(pointer).version if pointer.exists() else 0


def _listed(store: Store, folder: Location) -> list[str]:
    """The paths of an artifact's files; none for a copy that someone has made of its folder."""
    for name in CONTENTS, MANIFEST:
        with suppress(DamagedError):
            listed = Contents.read(folder / name)
            return list(listed.contents) if listed.folder == store.relative(folder) else []
    return []


def _delete_artifact(store: Store, folder: Location) -> None:
    """The list goes last, so that the next run can finish if this one is killed."""
    if folder.is_file():
        return
    within = f"{store.relative(folder)}/"
    files = [store.root / path for path in _listed(store, folder) if path.startswith(within)]
    in_threads(Location.delete, [*files, *folder.half_written()])
    for parent in {file.parent for file in files} - {folder}:
        parent.delete_if_empty()
    for name in (MANIFEST, CONTENTS) if files else ():
        (folder / name).delete()
    folder.delete_if_empty()
