"""The jobs that stage a `CountTable`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, hstack

from sparknlp_embed.classifiers.classical.model import document_vectors
from sparknlp_embed.classifiers.classical.table import CountBlock, CountTable, LabelledRows
from sparknlp_embed.classifiers.examples import Examples, Part, documents_with
from sparknlp_embed.classifiers.split import (
    SAMPLE_ROWS,
    TRAINING,
    UNLABELLED,
    VALIDATION,
    validation_sample,
)
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.shuffle import sum_by_key, summed
from sparknlp_embed.runtime.tasks import Tasks
from sparknlp_embed.store.classifier_records import Recipe
from sparknlp_embed.store.location import Location
from sparknlp_embed.text.bulk import load_kernels
from sparknlp_embed.text.hashed_terms import Keys, count_terms, counts_among
from sparknlp_embed.text.tokenizer import Tokenizer
from sparknlp_embed.vectors.loading import load_folder
from sparknlp_embed.vectors.vectors import Vectors

_SAMPLE_CELLS = 20_000_000
_SMALL_TOKENS = 1_000_000  # below this, a term in one document is kept too
_MOST_WEIGHTS = 100_000_000
_DRIVER_TERMS = 5_000_000  # of all parts, which the driver adds up sooner than a shuffle does

# A part, its raw features, and its `totals` and `label_totals`.
_Features = tuple[Part, csr_matrix, NDArray[Any], csr_matrix]
_Sampled = tuple[CountBlock, LabelledRows, NDArray[np.float32]]
_Kept = tuple[list[_Sampled], NDArray[Any], csr_matrix]


@dataclass(frozen=True)
class Stager:
    tasks: Tasks
    examples: Examples
    staging: Location

    def terms(self, recipes: Sequence[Recipe], max_terms: int, by_label: bool) -> CountTable:
        """Each row's counts of all terms that any recipe may use. Each fit picks among them."""
        examples, staging = self.examples, self.staging
        ngrams, characters = max(r.ngrams for r in recipes), any(r.characters for r in recipes)
        fewest = 1 if examples.rows.tokens < _SMALL_TOKENS else 2

        def count(part: Part) -> CountBlock:
            load_kernels()
            keys, counts = count_terms(part.read().tokens, ngrams, characters)
            block, by_level = CountBlock.write(staging, part, counts), _by_level(part, counts)
            (block.folder / "keys.npy").write_array(keys)
            (block.folder / "frequencies.npy").write_array(by_level)
            return block

        def align(block: CountBlock) -> _Features:
            load_kernels()
            own, part = (block.folder / "keys.npy").read_array(), block.part
            counts = counts_among(keys_file.read_array(), own, block.raw())
            levels = range(UNLABELLED * by_label)
            members = [part.targets.multiply(part.levels[:, None] == level) for level in levels]
            totals = documents_with(counts, hstack(members)) if by_label else csr_matrix((0, 0))
            return part, counts, _by_level(part, counts), totals

        blocks = self.tasks.map(count, examples.parts)
        keys = self._commonest(
            blocks, fewest, min(max_terms, _MOST_WEIGHTS // len(examples.labels))
        )
        if not len(keys):
            raise InputError(f"no term is in {fewest} or more of the labelled rows.")
        (keys_file := staging / uuid4().hex / "keys.npy").write_array(keys)
        return self._staged(align, blocks, keys, fewest)

    def vectors(self, model: Location) -> CountTable:
        """Each row's mean word vector, from the vectors in the folder `model`."""

        def embed(part: Part) -> _Features:
            raw = document_vectors(Vectors(*load_folder(model, Tokenizer())), part.read().tokens)
            levels, dense = np.arange(UNLABELLED)[:, None] == part.levels, raw.toarray()
            totals = np.vstack([np.float64(levels) @ dense, levels @ np.float64(dense) ** 2])
            return part, raw, totals, csr_matrix((0, 0))

        table = self._staged(embed, self.examples.parts, np.zeros(0, np.uint64), 0)
        if not table.totals[: TRAINING + 1].any():
            raise InputError("no word of the training rows has a vector in classifier.embeddings.")
        return table

    def _commonest(self, blocks: list[CountBlock], fewest: int, limit: int) -> Keys:
        """The terms that enough rows have, and at most `limit` of them."""

        def commonest(*tables: pa.Table) -> pa.Table:
            table = pa.concat_tables(tables).filter(pc.field("all") >= fewest)
            if len(table) <= limit:
                return table
            return table.sort_by([("training", "descending"), ("key", "ascending")])[:limit]

        if not self.tasks.context or sum(block.columns for block in blocks) <= _DRIVER_TERMS:
            table = commonest(summed(pa.concat_tables(map(_frequencies, blocks)), "key")[0])
        else:
            spread = self.tasks.spread(blocks)
            totals = sum_by_key(spread.map(_frequencies), "key", spread.getNumPartitions())
            table = totals.map(commonest).treeReduce(commonest, 3)
        return np.sort(table["key"].to_numpy())

    def _staged[Item](
        self, make: Callable[[Item], _Features], items: Sequence[Item], keys: Keys, fewest: int
    ) -> CountTable:
        """Write each part's raw features, and add up their totals."""
        staging, sizes = self.staging, self.examples.sizes[VALIDATION]
        validation = self.examples.split["validation"]

        def keep(item: Item) -> _Kept:
            part, raw, totals, label_totals = make(item)
            wanted = min(SAMPLE_ROWS, 1 + _SAMPLE_CELLS * raw.shape[0] // max(raw.nnz, 1))
            rows, weights = validation_sample(part.targets, part.levels, sizes, validation, wanted)
            sample = LabelledRows(raw, part.targets).take(rows)
            return [(CountBlock.write(staging, part, raw), sample, weights)], totals, label_totals

        def add(left: _Kept, right: _Kept) -> _Kept:
            return left[0] + right[0], left[1] + right[1], left[2] + right[2]

        kept, totals, label_totals = self.tasks.reduce(keep, items, add)
        kept.sort(key=lambda sampled: sampled[0].part.place[1])
        blocks, samples, weights = map(list, zip(*kept, strict=True))
        sample = LabelledRows.joined(samples), np.concatenate(weights)
        return CountTable(blocks, keys, fewest, totals, label_totals, *sample)


def _by_level(part: Part, counts: csr_matrix) -> NDArray[np.int32]:
    """(levels, terms): the rows that have each."""
    terms = counts.shape[1]
    places = np.repeat(part.levels.astype(np.int64) * terms, np.diff(counts.indptr))
    found = np.bincount(places + counts.indices, minlength=(UNLABELLED + 1) * terms)
    return found.reshape(UNLABELLED + 1, terms)[:UNLABELLED].astype(np.int32)


def _frequencies(block: CountBlock) -> pa.Table:
    keys, by_level = ((block.folder / f"{n}.npy").read_array() for n in ("keys", "frequencies"))
    training = by_level[: TRAINING + 1].sum(axis=0)
    return pa.table({"key": keys, "training": training, "all": training + by_level[VALIDATION]})
