"""A version's files, and publishing them."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.errors import EmbedError
from sparknlp_embed.store import schemas
from sparknlp_embed.store.layout import MANIFEST, TOKENIZER, Store, table_file
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import Pointer, VersionManifest

TABLES = ("vocabulary", "vectors")
MATRIX = "vectors.npy"
STATE = "state"

_ROW_GROUP_NUMBERS = 1 << 23


def write_model(
    folder: Location,
    vocabulary: pa.Table,
    vectors: NDArray[np.float32],
    state: Iterable[tuple[str, NDArray[np.float32]]],
) -> int:
    """Write a model, a row for each of `vocabulary`'s, and return how many vectors are zero."""
    if not np.isfinite(vectors).all():
        raise EmbedError("the vectors are not finite, so nothing was published.")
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
    return int(np.count_nonzero(~vectors.any(axis=1)))


def read_model(store: Store, version: int) -> tuple[list[str], NDArray[np.float32]]:
    """A version's words, commonest first, and their vectors, memory-mapped where possible."""
    folder = store.version_folder(version)
    words = table_file(folder / "vocabulary").read_table(["token"])["token"].to_pylist()
    if folder.is_local:
        return words, np.load((folder / MATRIX).uri, mmap_mode="r")
    return words, (folder / MATRIX).read_array()


def publish(store: Store, model: Location, manifest: VersionManifest) -> None:
    """Move a staged model into place, and make it the current version."""
    folder = store.version_folder(manifest.version)
    for subfolder in (*TABLES, STATE):
        for file in (model / subfolder).children():
            file.move_to(folder / subfolder / file.name)
    (model / MATRIX).move_to(folder / MATRIX)
    (store.corpus_folder(manifest.corpus.number) / TOKENIZER).copy_to(folder / TOKENIZER)
    manifest.write(folder / MANIFEST)
    Pointer(
        version=manifest.version,
        manifest=store.relative(folder / MANIFEST),
        tables={table: store.relative(folder / table) for table in TABLES},
        files={
            "matrix": store.relative(folder / MATRIX),
            "tokenizer": store.relative(folder / TOKENIZER),
        },
    ).write(store.version_pointer)
