"""Labelled documents, staged in parts. The driver holds only each row's labels and level."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from sparknlp_embed.classifiers.calibration import Task
from sparknlp_embed.classifiers.labels import label_targets, name_classes, plain_label, quoted
from sparknlp_embed.classifiers.split import (
    TRAINING,
    UNLABELLED,
    VALIDATION,
    Levels,
    assign_levels,
    strata_of,
)
from sparknlp_embed.config.settings import Settings
from sparknlp_embed.corpus.staging import Place, StagedPart, rows_by_file
from sparknlp_embed.errors import InputError
from sparknlp_embed.store.manifests import RowCounts
from sparknlp_embed.store.parts import Documents, read_documents, write_documents
from sparknlp_embed.text.hashed_terms import Keys, text_keys
from sparknlp_embed.text.tokenized import runs

log = logging.getLogger(__name__)

MOST_ROWS = 50_000_000

_CONFLICTS = 0.05  # of the rows; fewer are the usual disagreements
_FEW_CONFLICTS = 20  # rows, which a small set may have by chance


@dataclass(frozen=True)
class Part:
    """A staged part, with the labels and the level of each of its rows."""

    place: Place
    targets: csr_matrix  # (rows, labels): 1 where the row has the label
    levels: Levels

    def read(self) -> Documents:
        return read_documents(*self.place)


@dataclass(frozen=True)
class Examples:
    """All labelled rows of a run, split for training and validation."""

    parts: list[Part]
    labels: list[str]  # of each class
    multilabel: bool
    rows: RowCounts
    validation: pa.Table  # `file` and `key` of the validation rows, in the parts' order

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        """(levels, labels): the rows that have each."""
        levels = np.arange(UNLABELLED)[:, None]
        return np.sum([(p.levels == levels).astype(np.int64) @ p.targets for p in self.parts], 0)

    @cached_property
    def _level_rows(self) -> NDArray[np.int64]:
        return np.sum([np.bincount(p.levels, minlength=UNLABELLED + 1) for p in self.parts], 0)

    def count(self, level: int) -> int:
        """The rows up to `level`."""
        return int(self._level_rows[: level + 1].sum())

    @property
    def split(self) -> dict[str, int]:
        return {
            "training": self.count(TRAINING),
            "validation": int(self._level_rows[VALIDATION]),
            "unlabelled": int(self._level_rows[UNLABELLED]),
        }

    @property
    def majority_label(self) -> str:
        return self.labels[int(self.sizes[: TRAINING + 1].sum(axis=0).argmax())]

    @property
    def mean_length(self) -> float:
        return self.rows.tokens / self.rows.documents

    def task(self, class_weights: str) -> Task:
        rows = self.count(TRAINING)
        shares = np.clip(self.sizes[: TRAINING + 1].sum(axis=0), 0.5, rows - 0.5) / rows
        always = all(np.diff(p.targets.indptr)[p.levels < UNLABELLED].all() for p in self.parts)
        return Task(tuple(shares.tolist()), self.multilabel, always, class_weights)


def stage_labelled(place: Place, documents: Documents, rejected: pa.Table) -> pa.Table:
    """Write a part, and return each row's labels, its file and the key of its text."""
    write_documents(*place, documents)
    lists, files = (documents.places[name].combine_chunks() for name in ("labels", "file"))
    encoded = lists.values.dictionary_encode()
    labels = pa.ListArray.from_arrays(lists.offsets, encoded, mask=lists.is_null())
    keys = text_keys(documents.tokens)
    return pa.table({"labels": labels, "file": files.dictionary_encode(), "key": keys})


def split_examples(
    staged: Sequence[StagedPart], settings: Settings, is_replacement: bool = False
) -> Examples:
    """Name the classes of the parts that `stage_labelled` wrote, and set validation rows aside.

    An erasure's replacement takes rows that disagree, since a new mask may have made them alike.
    """
    rows = RowCounts.total(rows_by_file(staged).values())
    if not 0 < rows.documents <= MOST_ROWS or not rows.tokens:
        raise InputError(
            f"the input has {rows.documents:,} documents and {rows.tokens:,} words. A classifier "
            f"needs some of each, and takes up to {MOST_ROWS:,} documents."
        )
    staged = [part for part in staged if len(part.result)]
    table = pa.concat_tables(part.result for part in staged).unify_dictionaries()
    lists = table["labels"].combine_chunks()
    _check_are_not_flags(lists, settings)
    if settings.classifier.multilabel is False:
        lists = _without_several(lists, settings)
    counted = pc.value_counts(lists.flatten()).to_pylist()
    names = name_classes({each["values"]: each["counts"] for each in counted}, settings)
    labels = sorted(set(names.values()))
    numbers = {label: number for number, label in enumerate(labels)}
    targets = label_targets(lists, lambda label: numbers[names[label]], len(labels))
    lengths = np.diff(targets.indptr)
    multilabel = bool(settings.classifier.multilabel or lengths.max() > 1)
    is_labelled = lists.is_valid().to_numpy(False) if multilabel else lengths > 0
    if empty := lists.is_valid().true_count - int(is_labelled.sum()):
        log.warning(
            f"{empty:,} row(s) have an empty list of labels. If that means that none fits, and not "
            "that the row is still to be labelled, use --set classifier.multilabel=true"
        )
    if settings.classifier.multilabel is not False and not is_replacement:
        _check_has_one_row_a_text(table["key"].to_numpy(), targets)
    share, seed = settings.classifier.validation_share, settings.training.seed
    strata = np.where(is_labelled, strata_of(targets), np.int32(-1))
    levels = assign_levels(table["key"].to_numpy(), strata, share, seed)
    spans = pairwise(accumulate((len(part.result) for part in staged), initial=0))
    parts = [
        Part(part.place, targets[start:end], levels[start:end])
        for part, (start, end) in zip(staged, spans, strict=True)
    ]
    validation = table.select(["file", "key"]).filter(levels == VALIDATION)
    examples = Examples(parts, labels, multilabel, rows, validation)
    _check_split(examples, settings)
    return examples


def _check_are_not_flags(lists: pa.Array, settings: Settings) -> None:
    lengths = pc.min_max(pc.list_value_length(lists)).as_py()
    written = {plain_label(label) for label in lists.values.dictionary.to_pylist()}
    if (lengths["min"] or 0) > 1 and written <= {"0", "1", "false", "true"}:
        raise InputError(
            f'the column "{settings.input.label_column}" has a flag for every label, as in '
            "[0, 1, 0].\nGive each row a list of the names, or the numbers, of those that it has."
        )


def _check_has_one_row_a_text(keys: Keys, targets: csr_matrix) -> None:
    """A row for each of a text's labels would teach that each of them rules out the others."""
    is_single = np.diff(targets.indptr) == 1
    texts, labels = keys[is_single], targets.indices[targets.indptr[:-1][is_single]]
    pairs = texts + labels.astype(np.uint64)
    _, pair_of, copies = np.unique(pairs, return_inverse=True, return_counts=True)
    # A text that comes twice with one label is a common one, such as "ok", on which people differ.
    texts = texts[~np.isin(texts, texts[copies[pair_of] > 1])]
    further = len(texts) - len(runs(np.sort(texts))[0])
    if further > max(_CONFLICTS * len(keys), _FEW_CONFLICTS):
        raise InputError(
            f"{further:,} of {len(keys):,} rows give another label to the text of an "
            "earlier row.\nIf a text has several labels, give it one row with a list of them. If "
            "the rows only disagree, use --set classifier.multilabel=false"
        )


def _without_several(lists: pa.Array, settings: Settings) -> pa.Array:
    numbers = {label: n for n, label in enumerate(lists.values.dictionary.to_pylist())}
    has_several = np.diff(label_targets(lists, numbers.__getitem__, len(numbers)).indptr) > 1
    if (count := int(has_several.sum())) > settings.input.max_rejected_share * len(lists):
        raise InputError(
            f"{count:,} of {len(lists):,} rows have several labels, but classifier.multilabel is "
            "false.\nUse --set classifier.multilabel=true"
        )
    if count:
        log.warning(f"{count:,} row(s) have several labels, which classifier.multilabel rules out.")
    return lists.take(pa.array(np.arange(len(lists)), mask=has_several))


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


def documents_with(counts: csr_matrix, members: csr_matrix) -> csr_matrix:
    """(groups, terms): the rows of each group that have each term. `members` is (rows, groups)."""
    cells = np.ones(counts.nnz, np.int32), counts.indices, counts.indptr
    return members.T.tocsr() @ csr_matrix(cells, counts.shape)
