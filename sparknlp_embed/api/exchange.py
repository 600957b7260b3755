"""Bringing a vector file into a store, and writing vectors out."""

import io
from typing import Any

import numpy as np

from sparknlp_embed.errors import InputError
from sparknlp_embed.release.imports import commit_import, record_import
from sparknlp_embed.store.layout import Store, check_name
from sparknlp_embed.store.location import Location, PathLike
from sparknlp_embed.store.writing import writing
from sparknlp_embed.text.hashing import FIRST_ID
from sparknlp_embed.vectors.files.lines import read_lines
from sparknlp_embed.vectors.files.tables import vocabulary_beside
from sparknlp_embed.vectors.files.writing import check_words, format_of, write_output
from sparknlp_embed.vectors.loading import is_vector_file
from sparknlp_embed.vectors.vectors import Vectors


def import_vectors(
    output: PathLike, file: PathLike, *, limit: int | None = None, name: str | None = None
) -> dict[str, Any]:
    """Store a file's vectors as a version: the current one, or else the candidate `name`."""
    if not is_vector_file(file):
        raise InputError(f"{Location.parse(file)} is not a vector file.")
    if name is not None:
        check_name(name)
    with writing(Store(Location.parse(output))) as (store, staging):
        manifest = commit_import(store, staging, Location.parse(file), limit)
        record_import(store, manifest, name)
    words, dimensions = manifest.corpus.vocabulary_size, manifest.training.dimensions
    return {"version": manifest.version, "words": words, "dimensions": dimensions}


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
    if target.real() in [Location.parse(path).real() for path in (source, vocabulary) if path]:
        raise InputError(f"{target} is read by this command too. Name another file.")
    vectors = Vectors.load(source, limit)
    if not by_row:
        vectors.export(target.uri, file_format)
        return {"file": target.uri, "words": len(vectors)}
    summary: dict[str, Any] = {"file": target.uri}
    if vocabulary:
        words = [line.strip(" \t") for line in read_lines(Location.parse(vocabulary))]
        matrix, summary["coverage"] = vectors.embedding_matrix(words)
        if not summary["coverage"]:
            raise InputError(f"no line of {vocabulary} has a vector. It needs one word on each.")
    else:
        check_words(vectors.words, file_format)
        words, matrix = _by_id(vectors)
        listing = vocabulary_beside(target)
        write_output(listing, ["".join(f"{word}\n" for word in words).encode()])
        summary["vocabulary"] = listing.uri
    if file_format == "keras":
        from sparknlp_embed.training.keras_layer import keras_file

        write_output(target, keras_file(matrix, masks_zero=not words[0]))
    else:
        np.save(content := io.BytesIO(), matrix)
        write_output(target, [content.getvalue()])
    return summary | {"rows": len(words)}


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
