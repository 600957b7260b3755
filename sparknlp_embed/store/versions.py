"""A version's files, and the pointer to them."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.store import schemas
from sparknlp_embed.store.artifacts import commit, staged_for
from sparknlp_embed.store.layout import INPUTS, MANIFEST, REPORT, TOKENIZER, Store, table_file
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import Pointer
from sparknlp_embed.store.provenance import Files, MadeFrom
from sparknlp_embed.store.version_records import VersionInputs, VersionManifest
from sparknlp_embed.text.tokenizer import Tokenizer

TABLES = ("vocabulary", "vectors")
MATRIX = "vectors.npy"
STATE = "state"
SUBWORDS = "subwords"
NEIGHBOURS = "neighbours"  # a table that only some versions have
NEXT_ITEMS = "next_items"  # what a version of sessions predicts by, beside its state
LOOKUP = ("vocabulary", MATRIX, SUBWORDS, TOKENIZER)  # all that queries read

GATE_WORDS = 100_000  # the commonest; the driver never holds a whole model
# Their vectors as training left them, if `MATRIX` differs. These tell better what occurs together.
GATE_MATRIX = "gate.npy"

_ROW_GROUP_NUMBERS = 1 << 23


def write_model(
    folder: Location,
    vocabulary: pa.Table,
    vectors: NDArray[np.float32],
    state: Iterable[tuple[str, NDArray[np.float32]]],
) -> None:
    """Write a model, with a row for each of `vocabulary`'s."""
    with ThreadPoolExecutor(1) as pool:
        file = table_file(folder / "vectors")
        table_written = pool.submit(write_vectors_table, file, vocabulary, vectors)
        write_lookup(folder, vocabulary, vectors)
        for name, array in state:
            (folder / STATE / f"{name}.npy").write_array(array)
        table_written.result()


def write_lookup(folder: Location, vocabulary: pa.Table, vectors: NDArray[np.float32]) -> None:
    """Only the files that queries read."""
    table_file(folder / "vocabulary").write_table(vocabulary)
    (folder / MATRIX).write_array(vectors)


def write_vectors_table(file: Location, vocabulary: pa.Table, vectors: NDArray[np.float32]) -> None:
    columns = [vocabulary["id"], vocabulary["token"], vector_column(vectors)]
    file.write_table(pa.table(columns, schema=schemas.VECTORS), _block_rows(vectors))


def read_words(folder: Location) -> pa.ChunkedArray:
    """A model's words, commonest first."""
    return table_file(folder / "vocabulary").read_table(["token"])["token"]


def vector_column(vectors: NDArray[np.float32]) -> pa.ChunkedArray:
    """A list of numbers for each row."""
    rows = _block_rows(vectors)
    return pa.chunked_array(
        pa.ListArray.from_arrays(np.arange(0, block.size + 1, block.shape[1]), block.ravel())
        for block in np.split(vectors, range(rows, len(vectors), rows))
    )


def commit_version(
    store: Store, model: Location, manifest: VersionManifest, files: Files, tokenizer: Tokenizer
) -> VersionManifest:
    """Move a staged model into place. It counts once the history lists it."""
    (model / TOKENIZER).write_text(tokenizer.to_json())
    (model / INPUTS).write_text(VersionInputs(files=dict(files)).to_json())
    folder = store.version_folder(manifest.version)
    return commit(store, folder, manifest, staged_for(folder, model))


def version_tables(made_from: MadeFrom) -> tuple[str, ...]:
    """The names of a version's tables."""
    return (*TABLES, NEIGHBOURS) if made_from.settings.get("neighbours.top") else TABLES


def version_pointer(store: Store, version: int, made_from: MadeFrom) -> Pointer:
    """What `current.json` holds while this version is current."""
    folder = store.relative(store.version_folder(version))
    files = {"matrix": MATRIX, "tokenizer": TOKENIZER, "report": REPORT}
    return Pointer(
        version=version,
        manifest=f"{folder}/{MANIFEST}",
        tables={table: f"{folder}/{table}" for table in version_tables(made_from)},
        files={key: f"{folder}/{name}" for key, name in files.items()},
    )


def _block_rows(vectors: NDArray[np.float32]) -> int:
    return max(1, _ROW_GROUP_NUMBERS // vectors.shape[1])
