"""The Spark jobs that stage a network's vocabulary and its rows."""

import logging
from functools import partial
from typing import TYPE_CHECKING
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_matrix

from sparknlp_embed.classifiers.examples import Examples, Part, documents_with
from sparknlp_embed.classifiers.neural.plan import NetworkPlan
from sparknlp_embed.classifiers.neural.sequences import encode
from sparknlp_embed.classifiers.split import SAMPLE_ROWS, TRAINING, VALIDATION, validation_sample
from sparknlp_embed.config.corpus import VocabularySettings
from sparknlp_embed.corpus.vocabulary import Tally, count_vocabulary
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.tasks import Tasks
from sparknlp_embed.store import schemas
from sparknlp_embed.store.layout import table_file
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.versions import MATRIX, read_words
from sparknlp_embed.text.hashing import FIRST_ID
from sparknlp_embed.text.tokenized import count_ids
from sparknlp_embed.text.word_index import WordIndex
from sparknlp_embed.training.plan import Units
from sparknlp_embed.vectors.vectors import Vectors

if TYPE_CHECKING:
    from pyspark import SparkContext

log = logging.getLogger(__name__)

RATIOS = "ratios.npy"
UNIT_ROWS = 256  # in a row group, which is what training shuffles

_PRIOR_DOCUMENTS = 10
_MOST_RATIOS = 50_000_000


def stage_vocabulary(
    context: SparkContext,
    examples: Examples,
    plan: NetworkPlan,
    vectors: Vectors | None,
    folder: Location,
) -> int:
    """Write the training rows' commonest words, with any pretrained vectors, and count them."""
    tally = Tally([], others=[partial(_word_counts, part) for part in examples.parts])
    wanted = VocabularySettings(min_count=1, max_size=plan.most_words)
    words = count_vocabulary(context, tally, wanted).commonest
    if not len(words):
        raise InputError("the training rows have no words.")
    if vectors is not None:
        found = vectors.lookup(words["token"].to_pylist(), exact=True)
        counts, matrix, has_vector = words["count"].to_numpy(), found.matrix, found.has_vector
        if not (share := counts[has_vector].sum() / counts.sum()):
            raise InputError("no word of the training rows has a vector in classifier.embeddings.")
        spelled = counts[found.is_spelled].sum() / counts.sum()
        by_spelling = f", {spelled:.1%} from spelling alone" if spelled else ""
        log.info(f"{share:.1%} of the training tokens have a vector{by_spelling}.")
        if plan.frozen:  # a frozen network reads a word that it never saw as well as any other
            others = np.setdiff1d(np.arange(min(len(vectors), plan.most_words)), found.rows)
            others = others[: plan.most_words - np.count_nonzero(has_vector)]
            tokens = [vectors.words[row] for row in others.tolist()]
            zeros = np.zeros(len(others), np.int64)
            unseen = pa.table([tokens, zeros, zeros], schema=words.schema)
            words = pa.concat_tables([words.filter(has_vector), unseen])
            matrix = np.vstack([matrix[has_vector], vectors.matrix[others]])
        (folder / MATRIX).write_array(matrix)
    ids = FIRST_ID + np.arange(len(words))
    vocabulary = pa.table([ids, *words.columns], schema=schemas.VOCABULARY)
    table_file(folder / "vocabulary").write_table(vocabulary)
    return len(words)


def stage_rows(
    tasks: Tasks, examples: Examples, plan: NetworkPlan, words: int, folder: Location
) -> tuple[Units, Units]:
    """Write the training rows and a validation sample as ids, and the words' log-count ratios."""
    validation = examples.sizes[VALIDATION], examples.split["validation"], SAMPLE_ROWS

    def stage(part: Part) -> tuple[list[tuple[int, str, int]], csr_matrix]:
        sequences = encode(part.read().tokens, WordIndex(read_words(folder)), plan.length)
        labels = pa.ListArray.from_arrays(part.targets.indptr, part.targets.indices)
        sample, stands_for = validation_sample(part.targets, part.levels, *validation)
        training, weights = part.levels <= TRAINING, np.ones(len(labels), np.float32)
        weights[sample] = stands_for
        table, files = pa.table({"ids": sequences, "labels": labels, "weight": weights}), []
        for side, chosen in enumerate([np.flatnonzero(training), sample]):
            # A file that is sorted by label would otherwise give row groups of one class.
            order = np.random.default_rng(plan.seed).permutation(chosen)
            file = folder / uuid4().hex / f"{part.place[1]}.parquet"
            file.write_table(table.take(order), UNIT_ROWS)
            files.append((side, file.uri, len(order)))
        ids, owners = sequences.values.to_numpy(), pc.list_parent_indices(sequences).to_numpy()
        counts = csr_matrix((np.ones(len(ids)), (owners, ids)), (len(table), FIRST_ID + words))
        counted = training & plan.starts_from_ratios
        return files, documents_with(counts[counted], part.targets[counted])

    files, by_class = tasks.reduce(
        stage, examples.parts, lambda left, right: (left[0] + right[0], left[1] + right[1])
    )
    if plan.starts_from_ratios:
        (folder / RATIOS).write_array(_ratios(by_class[:, : _MOST_RATIOS // plan.classes]))
    files.sort(key=lambda staged: staged[1].rpartition("/")[2])
    units: list[dict[str, list[int]]] = [{}, {}]
    for side, file, rows in files:
        units[side][file] = np.diff([*range(0, rows, UNIT_ROWS), rows]).tolist()
    return Units.of(units[0]), Units.of(units[1])


def _word_counts(part: Part) -> pa.Table:
    tokens = part.read().tokens.select(part.levels <= TRAINING)
    ids, counts, document_counts = count_ids(tokens.ids, tokens.owners())
    words = tokens.words.take(ids)
    return pa.table({"token": words, "count": counts, "document_count": document_counts})


def _ratios(by_class: csr_matrix) -> np.typing.NDArray[np.float32]:
    """(ids, classes): the logarithm of how much likelier each word makes each class."""
    counts = by_class.T.astype(np.float32).toarray()
    priors = (counts.sum(axis=0) + 1) / (counts.sum() + counts.shape[1])
    ratios = np.log(counts / priors + _PRIOR_DOCUMENTS)
    return ratios - ratios.mean(axis=1, keepdims=True)
