"""Count-based vectors: positive PMI, and its truncated SVD. One worker holds the whole matrix."""

import numpy as np

from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.status import Reporter
from sparknlp_embed.store.cells import read_matrix
from sparknlp_embed.training.finish import finish
from sparknlp_embed.training.job_spec import VectorJobSpec
from sparknlp_embed.training.methods import Method
from sparknlp_embed.vectors.pmi import positive_pmi

SMOOTHING = 0.75
SHIFT = -0.5  # pairs a little rarer than chance stay in, which helps with analogies
SINGULAR_POWER = 0.25
_ITERATIONS = 4

METHOD = Method(
    reads_cells=True,
    model=None,
    worker=__name__,
    learning_rate=0,
    epochs=lambda cells: 1,
    needed_bytes=lambda plan: 0.4e9 + 38 * plan.tokens + 24 * plan.words * plan.dimensions,
    memory_remedy="SVD holds all {cells:,} cells. Raise cooccurrence.min_weight, lower "
    "vocabulary.max_size, or use training.method=glove, which streams them",
)


def work(spec: VectorJobSpec, rank: int, reporter: Reporter) -> None:
    """The one worker's work: factorize the matrix, and write the model."""
    from sklearn.utils.extmath import randomized_svd
    from threadpoolctl import threadpool_limits

    reporter.start()
    plan = spec.plan
    vocabulary = plan.vocabulary.read_table()
    ids = vocabulary["id"].to_numpy()
    files = [plan.source / name for name in plan.units.files]
    matrix = read_matrix(files, plan.tokens, int(ids.max()) + 1, np.float32)
    matrix = positive_pmi(matrix, SMOOTHING, SHIFT)
    if not matrix.nnz:
        raise InputError("nothing to learn from: no pair of words has a positive PMI.")
    with threadpool_limits(plan.cores):
        left, values, _ = randomized_svd(
            matrix,
            min(plan.dimensions, plan.words),
            n_iter=_ITERATIONS,
            random_state=np.random.RandomState(np.random.MT19937(plan.seed)),
        )
    left[np.diff(matrix.indptr) == 0] = 0  # rather than rounding errors
    del matrix
    # A vocabulary smaller than the dimensions has no more directions, so the rest stay 0.
    vectors = np.zeros((plan.words, plan.dimensions), np.float32)
    vectors[:, : len(values)] = left[ids] * values**SINGULAR_POWER
    finish(spec, vocabulary, vectors, [], reporter.status)
