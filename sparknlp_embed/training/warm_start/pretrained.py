"""Pretrained vectors as the start of training. Only the driver reads their file."""

import logging
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from sparknlp_embed.config.training import TrainingSettings
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.run import Run
from sparknlp_embed.store.checksums import checksum_of
from sparknlp_embed.store.layout import Store, numbered, read_tokenizer, table_file
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import CorpusManifest
from sparknlp_embed.store.version_records import VersionManifest
from sparknlp_embed.store.versions import MATRIX, STATE, read_words
from sparknlp_embed.text.word_index import WordIndex
from sparknlp_embed.training.job_spec import WarmStart
from sparknlp_embed.training.methods import method_named
from sparknlp_embed.vectors.files.parquet import parquet_files
from sparknlp_embed.vectors.files.reading import read_blocks
from sparknlp_embed.vectors.files.rows import VectorBlock
from sparknlp_embed.vectors.loading import find_vectors, is_vector_file
from sparknlp_embed.vectors.vectors import Vectors

log = logging.getLogger(__name__)

_LENGTH = 5.0  # about that of a trained vector
_SQUARES = 300.0  # as of a well-trained word, which a small corpus moves only a little


def check_initial_vectors(settings: TrainingSettings) -> None:
    """Refuse initial vectors that cannot be read, or have other dimensions."""
    if source := settings.initial_vectors:
        found = next(_blocks(source, limit=1))[1].shape[1]
        if found != settings.dimensions:
            raise InputError(
                f"{source} has {found} dimensions, but training.dimensions is "
                f"{settings.dimensions}.\nUse --set training.dimensions={found}"
            )


def state_of(source: str | None) -> str | None:
    """A text that changes when the vectors do."""
    if source is None:
        return None
    if is_vector_file(source):
        files = parquet_files(Location.parse(source)) or [Location.parse(source)]
        return f"checksum {' '.join(map(checksum_of, files))}"
    found = find_vectors(*Store.named_by(source))
    if isinstance(found, VersionManifest):
        return f"version {found.version}"
    return f"classifier {numbered(found.version)}"


def stage_initial_vectors(run: Run, corpus: CorpusManifest) -> WarmStart:
    """Write the vectors of the vocabulary's words for the workers, laid out as a version is."""
    settings, folder = run.settings.training, run.staging / "initial"
    check_initial_vectors(settings)
    tokenizer = read_tokenizer(run.store.corpus_folder(corpus.summary.number))
    words = read_words(run.store.corpus_folder(corpus.summary.number))
    source, index = str(settings.initial_vectors), WordIndex(words)
    vectors = np.zeros((len(words), settings.dimensions), np.float32)
    matches = np.zeros(len(words), np.int8)  # 2 if spelled alike, 1 if only after tokenizing
    for tokens, block in _blocks(source):
        spelled = tokenizer.encode(tokens)
        respelled = np.full(len(tokens), -1)
        single = np.flatnonzero(spelled.lengths == 1)
        places = index.positions(pa.chunked_array([spelled.words]))
        respelled[single] = places[spelled.ids[spelled.offsets[single]]]
        for match, rows in (1, respelled), (2, index.positions(pa.chunked_array([tokens]))):
            # Files list the commonest first, so among equals the first wins.
            better = np.flatnonzero((rows >= 0) & (matches[rows] < match) & block.any(axis=1))[::-1]
            vectors[rows[better]], matches[rows[better]] = block[better], match
    found = np.flatnonzero(matches)
    if not len(found):
        raise InputError(f"{source} has none of the vocabulary's {len(words):,} words.")
    log.info(f"{len(found):,} of {len(words):,} words start from {source}.")
    vectors = vectors[found]
    vectors *= _LENGTH / np.median(np.linalg.norm(vectors, axis=1))
    table_file(folder / "vocabulary").write_table(pa.table({"token": words.take(found)}))
    (folder / MATRIX).write_array(vectors)
    if method_named(settings.method).reads_cells:
        tables = {"word": np.pad(vectors, [(0, 0), (0, 1)])}  # with a bias of 0
    else:
        tables = dict.fromkeys(["input", "output"], vectors / np.float32(2))
    squares = np.full(len(found), _SQUARES, np.float32)
    for part, table in tables.items():
        (folder / STATE / f"{part}_vectors.npy").write_array(table)
        (folder / STATE / f"{part}_squares.npy").write_array(squares)
    return WarmStart(folder)


def _blocks(source: str, limit: int | None = None) -> Iterator[VectorBlock]:
    if is_vector_file(source):
        return read_blocks(Location.parse(source), limit)
    vectors = Vectors.load(source, limit)
    return iter([(pa.array(vectors.words), vectors.matrix)])
