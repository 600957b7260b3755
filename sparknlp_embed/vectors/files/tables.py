"""Files that hold only numbers, and have their words in a file beside them."""

import re
import zipfile
from typing import IO

import numpy as np
import pyarrow as pa

from sparknlp_embed.errors import InputError
from sparknlp_embed.installation import require
from sparknlp_embed.store.location import Location
from sparknlp_embed.vectors.files.lines import read_lines
from sparknlp_embed.vectors.files.rows import VectorBlock
from sparknlp_embed.vectors.neighbours import Matrix

_PLACEHOLDER = re.compile(r"|\[UNK\]|\[unused \d+\]")


def vocabulary_beside(file: Location) -> Location:
    """The file that lists the words of `file`: `x.vocabulary.txt` for `x.npy`."""
    return file.parent / f"{file.name.rsplit('.', 1)[0]}.vocabulary.txt"


def read_embedding(file: Location, stream: IO[bytes]) -> VectorBlock:
    """A `.keras` model with one `Embedding` layer, or its weights as `.npy`."""
    words = read_lines(listing := vocabulary_beside(file))
    matrix = _keras_weights(file, stream) if file.name.endswith(".keras") else np.load(stream)
    return _labelled(file, listing, words, matrix)


def read_projector(file: Location, stream: IO[bytes]) -> VectorBlock:
    """The Embedding Projector's TSV of vectors, with the words of the metadata file beside it."""
    listings = file.parent / "metadata.tsv", file.parent / "meta.tsv"
    listing = next((path for path in listings if path.exists()), None)
    if listing is None:
        raise InputError(f"{file} has numbers but no words, and no metadata.tsv is beside it.")
    lines = read_lines(listing)
    # With several columns it has a header, and the first column is the label.
    words = [line.split("\t")[0] for line in lines[1:]] if lines and "\t" in lines[0] else lines
    return _labelled(file, listing, words, np.loadtxt(stream, np.float32, ndmin=2))


def _keras_weights(file: Location, stream: IO[bytes]) -> Matrix:
    require("h5py", "reading a .keras file")
    import h5py

    with h5py.File(zipfile.ZipFile(stream).open("model.weights.h5")) as weights:
        layers = weights.get("layers", ())
        names = [name for name in layers if re.fullmatch(r"embedding(_\d+)?", name)]
        if len(names) != 1:
            raise InputError(f"{file} has {len(names)} Embedding layers at its top level, not one.")
        return weights[f"layers/{names[0]}/vars/0"][:]


def _labelled(file: Location, listing: Location, words: list[str], matrix: Matrix) -> VectorBlock:
    if matrix.ndim != 2 or len(matrix) != len(words):
        raise InputError(
            f"{file} has the shape {matrix.shape}, but {listing} has {len(words):,} words."
        )
    if not np.isfinite(matrix).all():
        raise InputError(f"{file} holds values that are not finite.")
    rows = [row for row, word in enumerate(words) if not _PLACEHOLDER.fullmatch(word)]
    return pa.array([words[row] for row in rows], pa.string()), matrix[rows].astype(np.float32)
