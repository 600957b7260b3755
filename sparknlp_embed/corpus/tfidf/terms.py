"""Counting terms and giving them ids, in buckets that each hold one range of hashes."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparknlp_embed.config.features import TfidfSettings
from sparknlp_embed.corpus.tfidf.ranking import Integers, histogram, ranks
from sparknlp_embed.corpus.tfidf.weights import find_terms
from sparknlp_embed.runtime.shuffle import summed
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.parts import read_documents
from sparknlp_embed.text.tokenized import count_ids
from sparknlp_embed.text.word_index import string_hashes

# A term as one part has it. A row from the registry has part -1, and its id as `local_id`.
_PARTIALS = pa.schema(
    {
        "token": pa.large_string(),
        "count": pa.int32(),
        "document_count": pa.int32(),
        "part": pa.int32(),
        "local_id": pa.int32(),
    }
)


def part_counts(root: Location, name: str, index: int, settings: TfidfSettings) -> pa.Table:
    """One row for each distinct term of a part, however frequent the term is."""
    terms = find_terms(read_documents(root, name).tokens, settings)
    ids, counts, document_counts = count_ids(terms.ids, terms.owners)
    columns = [document_counts if settings.binary else counts, document_counts]
    return pa.table([terms.spell(), *columns, np.full(len(ids), index), ids], schema=_PARTIALS)


def registry_counts(file: Location) -> pa.Table:
    """Terms that have an id already, as rows that count nothing, so that they keep that id."""
    known = file.read_table()
    zeros = np.zeros(len(known), np.int32)
    return pa.table([known["token"], zeros, zeros, zeros - 1, known["id"]], schema=_PARTIALS)


@dataclass(frozen=True)
class BucketStats:
    """What the driver learns about a bucket."""

    every: Integers  # a histogram of the terms within the document limits
    new: Integers  # and of those among them that have no id yet
    distinct: int
    highest_id: int


@dataclass(frozen=True)
class Numbering:
    """What the driver tells a bucket: its share of `first_ranks` for each histogram."""

    every: Integers
    new: Integers
    first_new_id: int


@dataclass(frozen=True)
class Bucket:
    """The terms of one range of hashes that are within the document limits, in order of rank."""

    terms: pa.Table  # token, count, document_count, id (0 if it has none yet)
    uses: pa.Table  # part, local_id, and the term's row in `terms`
    stats: BucketStats

    def ids(self, numbering: Numbering, max_terms: int | None) -> NDArray[np.int32]:
        """Each term's id, or 0 for one beyond `max_terms`."""
        counts, ids = self.terms["count"].to_numpy(), self.terms["id"].to_numpy().copy()
        new = ids == 0
        ids[new] = numbering.first_new_id + ranks(counts[new], numbering.new)
        if max_terms:
            ids[ranks(counts, numbering.every) >= max_terms] = 0
        return ids


def gather_bucket(
    received: Iterable[pa.Table], limits: tuple[float, float], hashed: bool
) -> Bucket:
    """Sum a bucket's partial counts, drop the terms outside `limits`, and sort the rest by rank."""
    partials = pa.concat_tables([_PARTIALS.empty_table(), *received])
    totals, rows = summed(partials.select(["token", "count", "document_count"]), "token")
    parts, local_ids = partials["part"].to_numpy(), partials["local_id"].to_numpy()
    del partials
    ids = np.zeros(len(totals), np.int32)
    ids[rows[parts < 0]] = local_ids[parts < 0]
    if hashed:
        ids = pc.cast(totals["token"], pa.int32()).to_numpy()
    counts, document_counts = totals["count"].to_numpy(), totals["document_count"].to_numpy()
    order = np.flatnonzero((document_counts >= max(1, limits[0])) & (document_counts <= limits[1]))
    order = order[np.argsort(string_hashes(totals["token"])[order])]
    order = order[np.argsort(-counts[order], kind="stable")]

    positions = np.full(len(totals), -1, np.int32)
    positions[order] = np.arange(len(order))
    uses = pa.table({"part": parts, "local_id": local_ids, "row": positions.take(rows)})
    stats = BucketStats(
        every=histogram(counts[order]),
        new=histogram(counts[order[ids[order] == 0]]),
        distinct=int(np.count_nonzero(counts)),
        highest_id=int(ids.max(initial=0)),
    )
    terms = totals.append_column("id", pa.array(ids)).take(order)
    return Bucket(terms, uses.filter((parts >= 0) & (uses["row"].to_numpy() >= 0)), stats)
