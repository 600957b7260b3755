"""Finding damage in a version, and restoring the files of which the store has another copy."""

import logging
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from sparknlp_embed.errors import DamagedError
from sparknlp_embed.store.artifacts import damage_in_words, find_damage
from sparknlp_embed.store.checksums import checksum_of
from sparknlp_embed.store.history import VECTORS
from sparknlp_embed.store.layout import MANIFEST, REPORT, Store, table_file
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.version_records import Judged
from sparknlp_embed.store.versions import MATRIX, write_vectors_table

log = logging.getLogger(__name__)

Writer = Callable[[Location], None]  # writes one file's content to another place


def essential_damage(store: Store, manifest: Judged) -> dict[str, str]:
    """A version's damaged files. Its report is only warned of, since nothing depends on that."""
    damage = find_damage(store, manifest)
    if problem := damage.pop(report := f"{manifest.folder}/{REPORT}", None):
        log.warning(damage_in_words(store, {report: problem}))
    return damage


def mend(store: Store, model: str, number: int | None, staging: Location | None) -> bool:
    """Restore what can be of a version's damaged files, and return whether it is whole.

    Without `staging` nothing is written, and the result is what a run may expect.
    """
    if number is None:
        return True
    try:
        manifest = store.manifest(model, number)
    except DamagedError as error:
        log.warning(str(error))
        return False
    damage = essential_damage(store, manifest)
    writers = _writers(store, manifest, damage) if damage and model == VECTORS else {}
    is_whole = True
    for path, problem in damage.items():
        restored = path in writers and (
            staging is None or _restore(store, manifest, path, writers[path], staging)
        )
        remedy = (
            "It is restored from its copy." if restored else "The version must be trained anew."
        )
        log.warning(f"{damage_in_words(store, {path: problem})} {remedy}")
        is_whole &= restored
    return is_whole


def _writers(store: Store, manifest: Judged, damage: Mapping[str, str]) -> dict[str, Writer]:
    """For each path whose content a whole file has too: in the corpus, or in the other format."""
    corpus, folder = store.corpus(), store.root / manifest.folder
    copies = {file: path for path, file in corpus.contents.items()} if corpus else {}
    writers: dict[str, Writer] = {
        path: partial(_copy, store.root / copies[file])
        for path, file in manifest.contents.items()
        if file in copies and file.checksum
    }
    tables = table_file(folder / "vectors"), table_file(folder / "vocabulary")
    matrix, table, vocabulary = map(store.relative, (folder / MATRIX, *tables))
    if table not in damage:
        writers[matrix] = partial(_matrix_from_table, folder)
    if matrix not in damage and vocabulary not in damage:
        writers[table] = partial(_table_from_matrix, folder)
    return writers


def _restore(store: Store, manifest: Judged, path: str, write: Writer, staging: Location) -> bool:
    """A file is replaced only by one with the very bytes that it had."""
    staged = staging / "restored"
    try:
        write(staged)
    except FileNotFoundError:
        return False
    if checksum_of(staged) != manifest.contents[path].checksum:
        return False
    store.lock.check()
    staged.move_to(store.root / path)
    # Readers check a file in full while it is newer than its manifest.
    store.lock.write(store.root / manifest.folder / MANIFEST, manifest.to_json())
    return True


def _copy(source: Location, target: Location) -> None:
    target.write_blocks([source.read_bytes()])


def _matrix_from_table(folder: Location, target: Location) -> None:
    column = table_file(folder / "vectors").read_table(["vector"])["vector"]
    numbers = np.concatenate([chunk.flatten().to_numpy() for chunk in column.chunks])
    target.write_array(numbers.reshape(len(column), -1))


def _table_from_matrix(folder: Location, target: Location) -> None:
    vocabulary = table_file(folder / "vocabulary").read_table()
    write_vectors_table(target, vocabulary, (folder / MATRIX).read_array())
