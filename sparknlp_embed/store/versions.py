"""A version's files, and the pointer to them."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.store import schemas
from sparknlp_embed.store.corpora import copy_tokenizer
from sparknlp_embed.store.layout import INPUTS, MANIFEST, TOKENIZER, Store, table_file
from sparknlp_embed.store.location import Location, move_all
from sparknlp_embed.store.manifests import Fingerprint, Pointer, VersionInputs, VersionManifest

TABLES = ("vocabulary", "vectors")
MATRIX = "vectors.npy"
STATE = "state"

_ROW_GROUP_NUMBERS = 1 << 23


def write_model(
    folder: Location,
    vocabulary: pa.Table,
    vectors: NDArray[np.float32],
    state: Iterable[tuple[str, NDArray[np.float32]]],
) -> None:
    """Write a model, with a row for each of `vocabulary`'s."""
    table_file(folder / "vocabulary").write_table(vocabulary)
    rows = max(1, _ROW_GROUP_NUMBERS // vectors.shape[1])
    lists = [
        pa.ListArray.from_arrays(np.arange(0, block.size + 1, block.shape[1]), block.ravel())
        for block in np.split(vectors, range(rows, len(vectors), rows))
    ]
    columns = [vocabulary["id"], vocabulary["token"], pa.chunked_array(lists)]
    table_file(folder / "vectors").write_table(pa.table(columns, schema=schemas.VECTORS), rows)
    (folder / MATRIX).write_array(vectors)
    for name, array in state:
        (folder / STATE / f"{name}.npy").write_array(array)


def read_words(folder: Location) -> pa.ChunkedArray:
    """A model's words, commonest first."""
    return table_file(folder / "vocabulary").read_table(["token"])["token"]


def read_model(store: Store, version: int) -> tuple[list[str], NDArray[np.float32]]:
    """A version's words, commonest first, and their vectors, memory-mapped where possible."""
    folder = store.version_folder(version)
    words = read_words(folder).to_pylist()
    if folder.is_local:
        return words, np.load((folder / MATRIX).uri, mmap_mode="r")
    return words, (folder / MATRIX).read_array()


def place_version(
    store: Store, model: Location, manifest: VersionManifest, files: dict[str, Fingerprint]
) -> None:
    """Move a staged model into place. It counts once the history lists it."""
    folder = store.version_folder(manifest.version)
    moves = [
        (file, folder / subfolder / file.name)
        for subfolder in (*TABLES, STATE)
        for file in (model / subfolder).children()
    ]
    move_all([*moves, (model / MATRIX, folder / MATRIX)])
    copy_tokenizer(store, manifest.corpus.number, folder)
    store.lock.write(folder / INPUTS, VersionInputs(files=files).to_json())
    store.lock.write(folder / MANIFEST, manifest.to_json())


def point_to(store: Store, version: int) -> None:
    """Make `current.json` name a version."""
    if store.version_pointer.exists() and Pointer.read(store.version_pointer).version == version:
        return
    folder = store.version_folder(version)
    pointer = Pointer(
        version=version,
        manifest=store.relative(folder / MANIFEST),
        tables={table: store.relative(folder / table) for table in TABLES},
        files={
            "matrix": store.relative(folder / MATRIX),
            "tokenizer": store.relative(folder / TOKENIZER),
        },
    )
    store.lock.write(store.version_pointer, pointer.to_json())
