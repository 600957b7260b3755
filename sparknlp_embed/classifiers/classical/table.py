"""The Spark jobs that stage every row's raw features once, for all the fits that follow."""

import io
from dataclasses import dataclass
from typing import TYPE_CHECKING
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, load_npz, save_npz, vstack

from sparknlp_embed.classifiers.classical.features import counts_among
from sparknlp_embed.classifiers.classical.model import document_vectors
from sparknlp_embed.classifiers.examples import Examples, Part, documents_with
from sparknlp_embed.classifiers.split import TRAINING, UNLABELLED, VALIDATION, Levels
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.shuffle import sum_by_key
from sparknlp_embed.store.location import Location
from sparknlp_embed.text.hashed_terms import Keys, count_terms
from sparknlp_embed.text.tokenizer import Tokenizer
from sparknlp_embed.vectors.loading import load_folder
from sparknlp_embed.vectors.vectors import Vectors

if TYPE_CHECKING:
    from pyspark import RDD, SparkContext

_SAMPLE_ROWS, _SAMPLE_CELLS = 20_000, 20_000_000  # of the validation rows, for the driver
_SMALL_TOKENS = 1_000_000  # below this, a term in one document is kept too
_MOST_WEIGHTS = 100_000_000


@dataclass(frozen=True)
class LabelledRows:
    raw: csr_matrix
    classes: NDArray[np.int32]
    levels: Levels

    def take(self, rows: NDArray[np.int64]) -> LabelledRows:
        return LabelledRows(self.raw[rows], self.classes[rows], self.levels[rows])

    @classmethod
    def joined(cls, pieces: list[LabelledRows]) -> LabelledRows:
        return cls(
            vstack([piece.raw for piece in pieces], "csr"),
            np.concatenate([piece.classes for piece in pieces]),
            np.concatenate([piece.levels for piece in pieces]),
        )


@dataclass(frozen=True)
class CountBlock:
    """One part's rows."""

    file: Location
    part: Part
    cells: int

    def read(self, level: int) -> LabelledRows:
        """The rows up to `level`."""
        rows = LabelledRows(_read(self.file), self.part.classes, self.part.levels)
        return rows.take(np.flatnonzero(rows.levels <= level))


@dataclass(frozen=True)
class CountTable:
    """Every row's raw features: staged in blocks, with totals and a sample for the driver."""

    blocks: list[CountBlock]
    keys: Keys  # of the columns; none for vectors
    fewest_documents: int  # that a term needs
    # For terms, (levels * classes, terms): the documents that have each.
    # For vectors, (2 * levels, dimensions): each level's sums, and then its sums of squares.
    totals: csr_matrix
    sample: LabelledRows  # of the validation rows


_Features = tuple[Part, csr_matrix, csr_matrix]  # a part, its raw features, and its totals
_Kept = tuple[list[tuple[CountBlock, LabelledRows]], csr_matrix]  # blocks with samples, and totals


def stage_terms(
    context: SparkContext,
    examples: Examples,
    ngrams: int,
    characters: bool,
    max_terms: int,
    staging: Location,
) -> CountTable:
    """Stage each row's counts of all terms that any fit may use. Each fit picks among them."""
    fewest, classes = 1 if examples.rows.tokens < _SMALL_TOKENS else 2, len(examples.labels)
    limit = min(max_terms, _MOST_WEIGHTS // classes)

    def count(part: Part) -> tuple[Part, Location]:
        keys, counts = count_terms(part.read().tokens, ngrams, characters)
        folder = staging / uuid4().hex
        (folder / "keys.npy").write_array(keys)
        _write(folder / "counts.npz", counts)
        return part, folder

    def frequencies(part: Part, folder: Location) -> pa.Table:
        sides = np.where(part.levels == UNLABELLED, -1, part.levels == VALIDATION)
        by_side = documents_with(_read(folder / "counts.npz"), sides, 2)
        training, others = by_side.toarray().astype(np.int64)
        keys = (folder / "keys.npy").read_array()
        return pa.table({"key": keys, "training": training, "all": training + others})

    def commonest(*tables: pa.Table) -> pa.Table:
        table = pa.concat_tables(tables).filter(pc.field("all") >= fewest)
        if len(table) <= limit:
            return table
        return table.sort_by([("training", "descending"), ("key", "ascending")])[:limit]

    def align(part: Part, folder: Location) -> tuple[csr_matrix, csr_matrix]:
        part_keys = (folder / "keys.npy").read_array()
        counts = counts_among(keys_file.read_array(), part_keys, _read(folder / "counts.npz"))
        groups = part.levels.astype(np.int32) * classes + part.classes
        groups[part.classes < 0] = -1
        return counts, documents_with(counts, groups, UNLABELLED * classes)

    counted = examples.map(context, count)
    tasks = counted.getNumPartitions()
    parts = context.parallelize(counted.collect(), tasks)
    summed = sum_by_key(parts.map(lambda pair: frequencies(*pair)), "key", tasks)
    keys = np.sort(summed.map(commonest).treeReduce(commonest, 3)["key"].to_numpy())
    if not len(keys):
        raise InputError(f"no term is in {fewest} or more of the labelled rows.")
    (keys_file := staging / uuid4().hex / "keys.npy").write_array(keys)
    made = parts.map(lambda pair: (pair[0], *align(*pair)))
    return _staged(made, keys, fewest, examples, staging)


def stage_vectors(
    context: SparkContext, examples: Examples, model: Location, staging: Location
) -> CountTable:
    """Stage each row's mean word vector, from the vectors in the folder `model`."""

    def embed(part: Part) -> _Features:
        raw = document_vectors(Vectors(*load_folder(model, Tokenizer())), part.read().tokens)
        levels = csr_matrix(np.arange(UNLABELLED)[:, None] == part.levels, dtype=np.float64)
        return part, raw, vstack([levels @ raw, levels @ raw.astype(np.float64).power(2)], "csr")

    table = _staged(examples.map(context, embed), np.zeros(0, np.uint64), 0, examples, staging)
    if not table.totals[: TRAINING + 1].count_nonzero():
        raise InputError("no word of the training rows has a vector in classifier.embeddings.")
    return table


def _staged(
    made: RDD[_Features], keys: Keys, fewest: int, examples: Examples, staging: Location
) -> CountTable:
    """Write each part's raw features, and add up their totals."""
    validation = examples.split["validation"]

    def keep(part: Part, raw: csr_matrix, totals: csr_matrix) -> _Kept:
        _write(file := staging / uuid4().hex / "raw.npz", raw)
        wanted = min(_SAMPLE_ROWS, _SAMPLE_CELLS * raw.shape[0] // max(raw.nnz, 1))
        rows = np.flatnonzero(part.levels == VALIDATION)[:: -(-validation // max(wanted, 1))]
        sample = LabelledRows(raw, part.classes, part.levels).take(rows)
        return [(CountBlock(file, part, raw.nnz), sample)], totals

    def add(left: _Kept, right: _Kept) -> _Kept:
        return left[0] + right[0], left[1] + right[1]

    kept, totals = made.map(lambda staged: keep(*staged)).treeReduce(add, 3)
    kept.sort(key=lambda pair: pair[0].part.place[1])
    blocks, samples = map(list, zip(*kept, strict=True))
    return CountTable(blocks, keys, fewest, totals, LabelledRows.joined(samples))


def _write(file: Location, matrix: csr_matrix) -> None:
    save_npz(content := io.BytesIO(), matrix, compressed=False)
    with file.create() as stream:
        stream.write(content.getbuffer())


def _read(file: Location) -> csr_matrix:
    return load_npz(io.BytesIO(file.read_bytes()))
