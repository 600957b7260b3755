"""Bringing a vector file into a store, and writing vectors out."""

import io
import logging
import time
from typing import Any

import numpy as np
import pyarrow as pa

from sparknlp_embed.config.settings import Settings
from sparknlp_embed.errors import InputError
from sparknlp_embed.evaluation.report import write_report
from sparknlp_embed.store import history as histories
from sparknlp_embed.store import schemas
from sparknlp_embed.store.layout import REPORT, Store, check_name
from sparknlp_embed.store.location import Location, PathLike
from sparknlp_embed.store.manifests import CorpusSummary, RowCounts
from sparknlp_embed.store.registry import assign_ids
from sparknlp_embed.store.version_records import VersionManifest
from sparknlp_embed.store.versions import place_version, write_model
from sparknlp_embed.store.writing import writing
from sparknlp_embed.text.hashing import FIRST_ID
from sparknlp_embed.vectors.files.lines import read_lines
from sparknlp_embed.vectors.files.tables import vocabulary_beside
from sparknlp_embed.vectors.files.writing import format_of, write_output
from sparknlp_embed.vectors.loading import is_vector_file
from sparknlp_embed.vectors.vectors import Vectors

log = logging.getLogger(__name__)


def import_vectors(
    output: PathLike, file: PathLike, *, limit: int | None = None, name: str | None = None
) -> dict[str, Any]:
    """Store a file's vectors as a version: the current one, or else the candidate `name`."""
    if not is_vector_file(file):
        raise InputError(f"{Location.parse(file)} is not a vector file.")
    if name is not None:
        check_name(name)
    with writing(Store(Location.parse(output))) as (store, staging):
        start, vectors = time.perf_counter(), Vectors.load(file, limit)
        words = pa.chunked_array([vectors.words], pa.string())
        ids, unknown = assign_ids(store, words, staging), pa.nulls(len(words), pa.int64())
        vocabulary = pa.table([ids, words, unknown, unknown], schema=schemas.VOCABULARY)
        write_model(staging, vocabulary, vectors.matrix, [])
        number = histories.reserve_number(store)
        manifest = _imported(number, vectors, Location.parse(file), time.perf_counter() - start)
        write_report(staging / REPORT, store.root.name, vectors, manifest)
        place_version(store, staging, manifest, {}, vectors.tokenizer)
        with histories.changing_history(store) as history:
            histories.add_version(history, number, "candidate", name)
            if name is None:
                histories.make_current(history, number, {})
            histories.retire_old(history, Settings().over(store.memory().settings).retention)
    return {"version": number, "words": len(vectors), "dimensions": vectors.matrix.shape[1]}


def export(
    source: PathLike,
    file: PathLike,
    file_format: str | None = None,
    *,
    limit: int | None = None,
    vocabulary: PathLike | None = None,
) -> dict[str, Any]:
    """Write the first `limit` vectors; `keras` and `matrix` may follow a `vocabulary` file."""
    target = Location.parse(file)
    file_format = file_format or format_of(target)
    by_row = file_format in ("keras", "matrix")
    if vocabulary and not by_row:
        raise InputError(f"a vocabulary goes with the formats keras and matrix, not {file_format}.")
    if file_format == "keras" and not target.name.endswith(".keras"):
        raise InputError(f"Keras loads only names that end in .keras, but got {target.name}.")
    if target.real() in [Location.parse(own).real() for own in (source, vocabulary) if own]:
        raise InputError(f"{target} is read by this command too. Name another file.")
    vectors = Vectors.load(source, limit)
    if not by_row:
        vectors.export(target.uri, file_format)
        return {"file": target.uri, "words": len(vectors)}
    told: dict[str, Any] = {"file": target.uri}
    if vocabulary:
        words = [line.strip(" \t") for line in read_lines(Location.parse(vocabulary))]
        matrix, told["coverage"] = vectors.embedding_matrix(words)
        if not told["coverage"]:
            raise InputError(f"no line of {vocabulary} has a vector. It needs one word on each.")
    else:
        words, matrix = _by_id(vectors)
        listing = vocabulary_beside(target)
        write_output(listing, ["".join(f"{word}\n" for word in words).encode()])
        told["vocabulary"] = listing.uri
    if file_format == "keras":
        from sparknlp_embed.training.keras_layer import keras_file

        write_output(target, keras_file(matrix, masks_zero=not words[0]))
    else:
        np.save(content := io.BytesIO(), matrix)
        write_output(target, [content.getvalue()])
    return told | {"rows": len(words)}


def _by_id(vectors: Vectors) -> tuple[list[str], np.typing.NDArray[np.float32]]:
    """A row for each id, as the `sequences` table has them. Gaps get a placeholder."""
    known = vectors.statistics
    ids = known.column("id") if known else FIRST_ID + np.arange(len(vectors))
    words = ["", "[UNK]", *(f"[unused {number}]" for number in range(FIRST_ID, ids.max() + 1))]
    for number, word in zip(ids, vectors.words, strict=True):
        words[number] = word
    matrix = np.zeros((len(words), vectors.matrix.shape[1]), np.float32)
    matrix[ids] = vectors.matrix
    return words, matrix


def _imported(number: int, vectors: Vectors, file: Location, seconds: float) -> VersionManifest:
    settings = Settings.model_validate({"training": {"dimensions": vectors.matrix.shape[1]}})
    corpus = CorpusSummary(
        number=0,
        text=vectors.tokenizer.settings,
        vocabulary=settings.vocabulary,
        deduplicated=False,
        rows=RowCounts(),
        vocabulary_size=len(vectors),
    )
    return VersionManifest(
        version=number,
        corpus=corpus,
        training=settings.training,
        seconds=seconds,
        imported=file.uri,
    )
