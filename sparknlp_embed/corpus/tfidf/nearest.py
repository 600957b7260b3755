"""Scanning a TF-IDF table for the documents nearest to a query."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparknlp_embed.machine import usable_cores
from sparknlp_embed.store.location import Location

_MOST_THREADS = 8  # each holds one file in memory


def nearest_documents(
    files: Sequence[Location],
    term_ids: NDArray[np.int32],
    weights: NDArray[np.float64],
    other_than: str | None,
    top: int,
) -> list[tuple[str, float]]:
    """The `top` documents' ids and cosines, among those that share a term with the query."""
    query = np.zeros(term_ids.max() + 2)  # the last 0 stands for every higher id
    query[term_ids] = weights / np.linalg.norm(weights)
    with ThreadPoolExecutor(min(_MOST_THREADS, usable_cores())) as pool:
        best = pool.map(lambda file: _nearest(file, query, other_than, top), files)
        return sorted((pair for pairs in best for pair in pairs), key=lambda pair: -pair[1])[:top]


def _nearest(
    file: Location, query: NDArray[np.float64], other_than: str | None, top: int
) -> list[tuple[str, float]]:
    table = file.read_table(["document_id", "term_ids", "weights"])
    ids, weights = (table[name].combine_chunks() for name in ("term_ids", "weights"))
    offsets, values = ids.offsets.to_numpy(), weights.values.to_numpy()
    filled = np.flatnonzero(np.diff(offsets))
    starts = offsets[filled]
    products = np.add.reduceat(values * query.take(ids.values.to_numpy(), mode="clip"), starts)
    scores = products / np.sqrt(np.add.reduceat(values * values, starts))
    names = table["document_id"].take(filled)
    if other_than is not None:
        scores[pc.equal(names, other_than).to_numpy()] = 0
    best = np.argsort(-scores, kind="stable")[: min(top, np.count_nonzero(scores))]
    return list(zip(names.take(best).to_pylist(), scores[best].tolist(), strict=True))
