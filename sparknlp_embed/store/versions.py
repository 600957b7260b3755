"""A version's files, and the pointer to them."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.store import schemas
from sparknlp_embed.store.layout import INPUTS, MANIFEST, REPORT, TOKENIZER, Store, table_file
from sparknlp_embed.store.location import Location, move_all
from sparknlp_embed.store.manifests import Fingerprint, Pointer
from sparknlp_embed.store.version_records import VersionInputs, VersionManifest
from sparknlp_embed.text.tokenizer import Tokenizer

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
    write_lookup(folder, vocabulary, vectors)
    table = pa.table(
        [vocabulary["id"], vocabulary["token"], vector_column(vectors)], schema=schemas.VECTORS
    )
    table_file(folder / "vectors").write_table(table, _block_rows(vectors))
    for name, array in state:
        (folder / STATE / f"{name}.npy").write_array(array)


def write_lookup(folder: Location, vocabulary: pa.Table, vectors: NDArray[np.float32]) -> None:
    """Only the files that queries read."""
    table_file(folder / "vocabulary").write_table(vocabulary)
    (folder / MATRIX).write_array(vectors)


def read_words(folder: Location) -> pa.ChunkedArray:
    """A model's words, commonest first."""
    return table_file(folder / "vocabulary").read_table(["token"])["token"]


def vector_column(vectors: NDArray[np.float32]) -> pa.ChunkedArray:
    rows = _block_rows(vectors)
    return pa.chunked_array(
        pa.ListArray.from_arrays(np.arange(0, block.size + 1, block.shape[1]), block.ravel())
        for block in np.split(vectors, range(rows, len(vectors), rows))
    )


def place_version(
    store: Store,
    model: Location,
    manifest: VersionManifest,
    files: dict[str, Fingerprint],
    tokenizer: Tokenizer,
) -> None:
    """Move a staged model into place. It counts once the history lists it."""
    folder = store.version_folder(manifest.version)
    moves = [
        (file, folder / subfolder / file.name)
        for subfolder in (*TABLES, STATE)
        for file in (model / subfolder).children()
    ]
    move_all([*moves, *((model / name, folder / name) for name in (MATRIX, REPORT))])
    store.lock.write(folder / TOKENIZER, tokenizer.to_json())
    store.lock.write(folder / INPUTS, VersionInputs(files=files).to_json())
    store.lock.write(folder / MANIFEST, manifest.to_json())


def point_to(store: Store, version: int) -> None:
    """Make `current.json` name a version."""
    if store.version_pointer.exists() and Pointer.read(store.version_pointer).version == version:
        return
    folder = store.version_folder(version)
    files = {"matrix": folder / MATRIX, "tokenizer": folder / TOKENIZER, "report": folder / REPORT}
    pointer = Pointer(
        version=version,
        manifest=store.relative(folder / MANIFEST),
        tables={table: store.relative(folder / table) for table in TABLES},
        files={key: store.relative(file) for key, file in files.items() if file.exists()},
    )
    store.lock.write(store.version_pointer, pointer.to_json())


def _block_rows(vectors: NDArray[np.float32]) -> int:
    return max(1, _ROW_GROUP_NUMBERS // vectors.shape[1])
