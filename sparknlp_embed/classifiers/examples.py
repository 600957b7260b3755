"""Labelled documents, staged in parts. The driver holds only each row's class and level."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.classifiers.labels import name_classes, quoted
from sparknlp_embed.classifiers.split import TRAINING, UNLABELLED, VALIDATION, Levels, assign_levels
from sparknlp_embed.config.settings import Settings
from sparknlp_embed.corpus.staging import Place, StagedPart, rows_by_file
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.shuffle import task_count
from sparknlp_embed.store.manifests import RowCounts
from sparknlp_embed.store.parts import Documents, read_documents, write_part
from sparknlp_embed.text.hashed_terms import text_keys

if TYPE_CHECKING:
    from pyspark import RDD, SparkContext
    from scipy.sparse import csr_matrix

log = logging.getLogger(__name__)

MOST_ROWS = 50_000_000


@dataclass(frozen=True)
class Part:
    """A staged part, with the class and the level of each of its rows."""

    place: Place
    classes: NDArray[np.int32]  # -1 for a row without a label
    levels: Levels

    def read(self) -> Documents:
        return read_documents(*self.place)


@dataclass(frozen=True)
class Examples:
    """All labelled rows of a run, split for training and validation."""

    parts: list[Part]
    labels: list[str]  # of each class
    rows: RowCounts
    validation: pa.Table  # `file`, `key` and `class` of the validation rows, in the parts' order

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        """(levels, classes): the labelled rows."""
        sizes = np.zeros((UNLABELLED, len(self.labels)), np.int64)
        for part in self.parts:
            labelled = part.classes >= 0
            np.add.at(sizes, (part.levels[labelled], part.classes[labelled]), 1)
        return sizes

    def count(self, level: int) -> int:
        """The rows up to `level`."""
        return int(self.sizes[: level + 1].sum())

    @property
    def split(self) -> dict[str, int]:
        return {
            "training": self.count(TRAINING),
            "validation": int(self.sizes[VALIDATION].sum()),
            "unlabelled": self.rows.documents - self.count(VALIDATION),
        }

    @property
    def majority_label(self) -> str:
        return self.labels[int(self.sizes[: TRAINING + 1].sum(axis=0).argmax())]

    @property
    def mean_length(self) -> float:
        return self.rows.tokens / self.rows.documents

    def map[Result](self, context: SparkContext, work: Callable[[Part], Result]) -> RDD[Result]:
        return context.parallelize(self.parts, task_count(context, len(self.parts))).map(work)


def stage_labelled(place: Place, documents: Documents, rejected: pa.Table) -> pa.Table:
    """Write a part, and return each row's label, its file and the key of its text."""
    write_part(*place, documents, rejected)
    labels, files = (documents.places[name].dictionary_encode() for name in ("label", "file"))
    return pa.table({"label": labels, "file": files, "key": text_keys(documents.tokens)})


def split_examples(staged: Sequence[StagedPart], settings: Settings) -> Examples:
    """Name the classes of the parts that `stage_labelled` wrote, and set validation rows aside."""
    rows = RowCounts.total(rows_by_file(staged).values())
    if not 0 < rows.documents <= MOST_ROWS or not rows.tokens:
        raise InputError(
            f"the input has {rows.documents:,} documents and {rows.tokens:,} words. A classifier "
            f"needs some of each, and takes up to {MOST_ROWS:,} documents."
        )
    staged = [part for part in staged if len(part.result)]
    table = pa.concat_tables(part.result for part in staged).unify_dictionaries()
    encoded = table["label"].combine_chunks()
    written, indices = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    counts = {k: n for k, n in zip(written, np.bincount(indices).tolist(), strict=True) if k}
    names = name_classes(counts, settings)
    labels = sorted(set(names.values()))
    numbers = {label: number for number, label in enumerate(labels)}
    classes = np.array([numbers[names[k]] if k else -1 for k in written], np.int32).take(indices)
    share, seed = settings.classifier.validation_share, settings.training.seed
    levels = assign_levels(table["key"].to_numpy(), classes, share, seed)
    ends = np.cumsum([len(part.result) for part in staged])[:-1]
    places = [part.place for part in staged]
    parts = list(map(Part, places, np.split(classes, ends), np.split(levels, ends), strict=True))
    validation = table.select(["file", "key"]).append_column("class", [classes])
    examples = Examples(parts, labels, rows, validation.filter(levels == VALIDATION))
    _check_split(examples, settings)
    return examples


def _check_split(examples: Examples, settings: Settings) -> None:
    if not examples.split["validation"]:
        raise InputError("no class has two different texts, so none is left for validation.")
    if missing := examples.split["unlabelled"]:
        log.warning(f"{missing:,} row(s) have no label, and are left out.")
    if empty := examples.rows.empty_documents:
        log.warning(f"{empty:,} row(s) have no word. With text.punctuation=keep, symbols count.")
    if alone := [examples.labels[n] for n in np.flatnonzero(examples.sizes[VALIDATION] == 0)]:
        log.warning(
            f"{len(alone):,} class(es) have too few texts, and are trained on but not validated: "
            f"{quoted(alone, settings.text)}."
        )


def documents_with(counts: csr_matrix, groups: NDArray[np.integer], size: int) -> csr_matrix:
    """(size, terms): how many of each group's rows have each term. Group -1 is left out."""
    from scipy.sparse import csr_matrix

    rows = np.flatnonzero(groups >= 0)
    members = csr_matrix((np.ones(len(rows), np.int32), (groups[rows], rows)), (size, len(groups)))
    return members @ csr_matrix(
        (np.ones(counts.nnz, np.int32), counts.indices, counts.indptr), counts.shape
    )
