"""The Spark jobs that build `terms` and `tfidf`.

Parts send their distinct terms to buckets. The buckets count and number them, and send each part
the ids and idf of its own terms. No task, and not the driver, ever holds all the terms.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING
from uuid import uuid4

import numpy as np
import pyarrow as pa

from sparknlp_embed.config.features import TfidfSettings
from sparknlp_embed.corpus.tfidf.ranking import first_ranks
from sparknlp_embed.corpus.tfidf.terms import (
    Bucket,
    BucketStats,
    Numbering,
    gather_bucket,
    part_counts,
    registry_counts,
)
from sparknlp_embed.corpus.tfidf.weights import find_terms, inverse_frequencies, tfidf_table, weigh
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.shuffle import PARTS_A_TASK, exchange, exchange_by_key, task_count
from sparknlp_embed.store import schemas
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.parts import read_documents
from sparknlp_embed.text.hashing import FIRST_ID

if TYPE_CHECKING:
    from pyspark import SparkContext

_NGRAM_PARTS_A_TASK = 4  # for each length above 1: nearly every such n-gram is distinct
_ANSWERS = pa.schema(
    {"part": pa.int32(), "local_id": pa.int32(), "id": pa.int32(), "document_count": pa.int64()}
)


@dataclass(frozen=True)
class StagedTerms:
    """What one bucket wrote."""

    file: Location
    registry_file: Location | None
    rows: int
    highest_id: int


@dataclass(frozen=True)
class TfidfJob:
    root: Location
    parts: Sequence[str]
    documents: int
    settings: TfidfSettings
    staging: Location

    def run(
        self, context: SparkContext, registry: Sequence[Location]
    ) -> tuple[list[StagedTerms], list[Location]]:
        """Stage the files of `terms`, and those of `tfidf`."""
        from pyspark import StorageLevel

        settings, longer = self.settings, self.settings.ngrams - 1
        load = _NGRAM_PARTS_A_TASK / longer if longer else PARTS_A_TASK
        tasks, hashed = task_count(context, len(self.parts), load), bool(settings.hash_buckets)
        limits = self._document_limits()
        reads = [partial(part_counts, self.root, p, n, settings) for n, p in enumerate(self.parts)]
        reads += [] if hashed else [partial(registry_counts, file) for file in registry]
        partials = context.parallelize(reads, tasks).map(lambda read: read())
        buckets = exchange_by_key(partials, "token", tasks).mapPartitionsWithIndex(
            lambda index, received: [(index, gather_bucket(received, limits, hashed))]
        )
        buckets.persist(StorageLevel.DISK_ONLY)
        try:
            numberings = self._number(buckets.map(lambda pair: pair[1].stats).collect())
            numbered = buckets.map(lambda pair: (*pair, numberings[pair[0]]))
            terms = numbered.map(lambda task: self._write_terms(*task)).collect()
            answers = numbered.map(lambda task: self._answers(*task[1:]))
            by_part = exchange(answers, tasks, lambda table: table["part"].to_numpy() % tasks)
            files = by_part.mapPartitionsWithIndex(
                lambda task, received: self._write_weights(task, tasks, received)
            )
            return terms, files.collect()
        finally:
            buckets.unpersist()

    def _document_limits(self) -> tuple[float, float]:
        low, high = (
            limit if isinstance(limit, int) else limit * self.documents
            for limit in (self.settings.min_documents, self.settings.max_documents)
        )
        return low, high

    def _number(self, buckets: list[BucketStats]) -> list[Numbering]:
        settings = self.settings
        if not any(stats.every.size for stats in buckets):
            raise InputError(
                f"no term is left: {self.documents:,} documents have "
                f"{sum(stats.distinct for stats in buckets):,} distinct terms, and none is "
                f"between tfidf.min_documents={settings.min_documents} and "
                f"tfidf.max_documents={settings.max_documents}."
            )
        first_new_id = max(FIRST_ID, *(stats.highest_id + 1 for stats in buckets))
        new = sum(int(stats.new[1].sum()) for stats in buckets)
        if first_new_id + new >= 2**31:
            raise InputError(f"{new:,} new terms do not fit 32-bit ids. Raise tfidf.min_documents.")
        of_all = first_ranks([stats.every for stats in buckets])
        of_new = first_ranks([stats.new for stats in buckets])
        return [Numbering(*pair, first_new_id) for pair in zip(of_all, of_new, strict=True)]

    def _write_terms(self, index: int, bucket: Bucket, numbering: Numbering) -> StagedTerms:
        ids = bucket.ids(numbering, self.settings.max_terms)
        kept = np.count_nonzero(ids)  # those beyond max_terms come last
        terms, ids = bucket.terms[:kept], ids[:kept]
        document_counts = terms["document_count"].to_numpy()
        idf = inverse_frequencies(document_counts, self.documents, self.settings)
        table = pa.table([ids, terms["token"], document_counts, idf], schema=schemas.TERMS)
        attempt = self.staging / uuid4().hex
        file, registry_file = attempt / f"part-{index:06}.parquet", None
        file.write_table(table)
        if len(new := table.select(["id", "token"]).filter(terms["id"].to_numpy() == 0)):
            registry_file = attempt / "registry.parquet"
            registry_file.write_table(new)
        return StagedTerms(file, registry_file, len(table), int(ids.max(initial=0)))

    def _answers(self, bucket: Bucket, numbering: Numbering) -> pa.Table:
        """The id and document count of each term of each part, to send back to that part."""
        rows = bucket.uses["row"].to_numpy()
        ids = bucket.ids(numbering, self.settings.max_terms).take(rows)
        columns = [bucket.uses["part"], bucket.uses["local_id"], ids]
        return pa.table([*columns, bucket.terms["document_count"].take(rows)], schema=_ANSWERS)

    def _write_weights(
        self, task: int, tasks: int, received: Iterable[pa.Table]
    ) -> Iterator[Location]:
        answers = pa.concat_tables([_ANSWERS.empty_table(), *received]).combine_chunks()
        attempt = self.staging / uuid4().hex
        for index in range(task, len(self.parts), tasks):
            documents = read_documents(self.root, self.parts[index])
            terms = find_terms(documents.tokens, self.settings)
            ids = np.zeros(terms.distinct, np.int32)
            document_counts = np.zeros(terms.distinct, np.int64)
            answer = answers.filter(answers["part"].to_numpy() == index)
            local_ids = answer["local_id"].to_numpy()
            ids[local_ids], document_counts[local_ids] = answer["id"], answer["document_count"]
            idf = inverse_frequencies(document_counts, self.documents, self.settings)
            columns = weigh(terms, len(documents.tokens), ids, idf, self.settings)
            file = attempt / f"{self.parts[index]}.parquet"
            file.write_table(tfidf_table(documents, columns))
            yield file
