"""scikit-learn's TF-IDF, on the documents that are in memory."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike, NDArray

from sparknlp_embed.config.features import TfidfSettings
from sparknlp_embed.store import schemas
from sparknlp_embed.store.parts import Documents
from sparknlp_embed.text.hashing import hash_ids
from sparknlp_embed.text.ngrams import Ngrams, find_ngrams
from sparknlp_embed.text.tokenized import Tokenized, count_pairs

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


def find_terms(tokens: Tokenized, settings: TfidfSettings) -> Ngrams:
    """The texts' n-grams. With hashing, a term is a bucket, and is spelled as its id."""
    ngrams = find_ngrams(tokens, settings.shortest_ngram, settings.ngrams)
    if not settings.hash_buckets:
        return ngrams
    buckets = pa.array(hash_ids(ngrams.spell(), settings.hash_buckets)).dictionary_encode()
    ids, distinct = buckets.indices.to_numpy()[ngrams.ids], buckets.dictionary
    return Ngrams(ids, ngrams.owners, len(distinct), lambda: distinct.cast(pa.large_string()))


def inverse_frequencies(
    document_counts: NDArray[np.int64], documents: int, settings: TfidfSettings
) -> NDArray[np.float64]:
    if not settings.idf:
        return np.ones(len(document_counts))
    extra = int(settings.smooth_idf)
    return np.log((documents + extra) / np.maximum(document_counts + extra, 1)) + 1


def weigh(
    terms: Ngrams,
    texts: int,
    term_ids: NDArray[np.int32],
    idf: NDArray[np.float64],
    settings: TfidfSettings,
) -> dict[str, pa.ListArray]:
    """Each text's `term_ids` in order, `counts` and `weights`.

    `term_ids` and `idf` have an entry for each of `terms`; id 0 is for one that is left out.
    """
    order = np.argsort(term_ids)
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    keys, counts = count_pairs(terms.owners, ranks[terms.ids])
    if not term_ids.all():
        is_kept = term_ids[order][keys & 0xFFFFFFFF] > 0
        keys, counts = keys[is_kept], counts[is_kept]
    owners, cells = keys >> 32, keys & 0xFFFFFFFF
    if settings.binary:
        counts = np.ones_like(counts)
    weights = cell_weights(counts, idf[order].take(cells), owners, settings)
    offsets = pa.array(np.searchsorted(owners, np.arange(texts + 1)), pa.int32())
    columns = {"term_ids": term_ids[order].take(cells), "counts": counts, "weights": weights}
    return {name: pa.ListArray.from_arrays(offsets, values) for name, values in columns.items()}


def cell_weights(
    counts: NDArray[np.number],
    idf: NDArray[np.float64],
    owners: NDArray[np.integer],
    settings: TfidfSettings,
) -> NDArray[np.float64]:
    """A weight for each count. Those with the same owner are normalized together."""
    weights: Any = (1 + np.log(counts) if settings.sublinear_tf else counts) * idf
    if settings.norm == "l2":
        weights /= np.sqrt(np.bincount(owners, weights * weights)).take(owners)
    elif settings.norm == "l1":
        weights /= np.bincount(owners, weights).take(owners)
    return weights


def tfidf_table(documents: Documents, lists: dict[str, pa.ListArray]) -> pa.Table:
    """The rows of the `tfidf` table, from what `weigh` gave for `documents`."""
    return pa.table({"document_id": documents.places["document_id"], **lists}, schema=schemas.TFIDF)


def sparse_rows(
    ids: pa.ChunkedArray, values: pa.ChunkedArray, columns: int, dtype: DTypeLike | None = None
) -> csr_matrix:
    """From a list of term ids for each row, and a list of their values."""
    from scipy.sparse import csr_matrix

    starts = np.concatenate([[0], np.cumsum(pc.list_value_length(ids).to_numpy())])
    data, indices = np.array(pc.list_flatten(values), dtype), np.array(pc.list_flatten(ids))
    return csr_matrix((data, indices, starts), shape=(len(ids), columns))
