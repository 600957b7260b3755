"""Using a store's terms and TF-IDF table. Only `spark_vectors` needs Spark."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparknlp_embed.config.features import TfidfSettings
from sparknlp_embed.corpus.tfidf.nearest import nearest_documents
from sparknlp_embed.corpus.tfidf.queries import Queries
from sparknlp_embed.corpus.tfidf.search import Meanings, Results, Search
from sparknlp_embed.corpus.tfidf.weights import find_terms, inverse_frequencies, sparse_rows, weigh
from sparknlp_embed.errors import DamagedError, InputError
from sparknlp_embed.installation import require
from sparknlp_embed.machine import usable_cores
from sparknlp_embed.store.features import current_features, feature_tables, table_files
from sparknlp_embed.store.layout import Store, read_tokenizer
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import Artifact
from sparknlp_embed.store.origin import Origin, refreshed
from sparknlp_embed.text.token_lists import Text
from sparknlp_embed.text.tokenized import Tokenized
from sparknlp_embed.text.tokenizer import Tokenizer
from sparknlp_embed.vectors.vectors import Vectors

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession
    from scipy.sparse import csr_matrix

log = logging.getLogger(__name__)

Values = Literal["weights", "counts"]

_NAMED_WORDS = 200
_MOST_VECTORS = 300_000  # the commonest words', which help a search


def ml_vectors(size: int, ids: pa.ListArray, values: pa.ListArray) -> pa.StructArray:
    """Rows in the layout of Spark ML's vectors, in which type 0 is a sparse one."""
    columns = [pa.repeat(pa.scalar(0, pa.int8()), len(ids))]
    columns += [pa.repeat(pa.scalar(size, pa.int32()), len(ids)), ids]
    columns += [values.cast(pa.list_(pa.float64()))]
    return pa.StructArray.from_arrays(columns, ["type", "size", "indices", "values"])


@dataclass(frozen=True)
class Tfidf:
    """A store's TF-IDF. A matrix's column is a term's id, so columns 0 and 1 are empty."""

    tables: dict[str, Location]
    settings: TfidfSettings
    tokenizer: Tokenizer
    documents: int
    columns: int
    root: Location  # of the store
    origin: Origin[Tfidf] | None

    @classmethod
    def load(cls, source: str | os.PathLike[str]) -> Tfidf:
        """A store's current tables. It goes on weighing new texts after a run has replaced them."""
        tfidf = cls.open(source)
        _ = tfidf.terms
        return tfidf

    @classmethod
    def open(cls, source: str | os.PathLike[str]) -> Tfidf:
        """As `load`, but the terms are read on first use, as each Spark task does for itself."""
        store, origin = Store.open_latest(source), Origin[Tfidf].of(source, _manifest_of, cls.load)
        manifest = current_features(store, "tfidf")
        tables = feature_tables(store, manifest)
        return cls(
            tables,
            TfidfSettings(**manifest.settings),
            read_tokenizer(store.root / manifest.folder),
            manifest.corpus.rows.documents,
            manifest.columns,
            store.root,
            origin,
        )

    def refreshed(self) -> Tfidf:
        """The store's current tables: this object, unless a run has replaced them."""
        return refreshed(self, self.origin)

    @cached_property
    def terms(self) -> pa.Table:
        """The `terms` table, in no particular order."""
        return pa.concat_tables(file.read_table() for file in table_files(self.tables["terms"]))

    def document_ids(self) -> list[str]:
        """The id of each row of `matrix`."""
        return self._read(["document_id"])["document_id"].to_pylist()

    def matrix(self, values: Values = "weights") -> csr_matrix:
        """The stored documents, one on each row."""
        table = self._read(["term_ids", values])
        return sparse_rows(table["term_ids"], table[values], self.columns)

    def transform(self, texts: Sequence[Text], values: Values = "weights") -> csr_matrix:
        """New texts, weighed by the stored terms and idf."""
        columns = self.weigh(self.tokenizer.encode(texts))
        ids, numbers = (pa.chunked_array([columns[name]]) for name in ("term_ids", values))
        return sparse_rows(ids, numbers, self.columns)

    def weigh(self, tokens: Tokenized) -> dict[str, pa.ListArray]:
        """The `tfidf` table's list columns for new texts."""
        terms = find_terms(tokens, self.settings)
        spelled = terms.spell().cast(pa.string())
        # The new terms are the smaller side, so they are the ones that go into a hash table.
        positions = pc.index_in(self.terms["token"], spelled)
        known, positions = self.terms.filter(positions.is_valid()), positions.drop_null().to_numpy()
        ids = np.zeros(terms.distinct, np.int32)
        document_counts = np.zeros(terms.distinct, np.int64)
        ids[positions], document_counts[positions] = known["id"], known["document_count"]
        if self.settings.hash_buckets:  # a bucket has an id even if no stored document uses it
            ids = spelled.cast(pa.int32()).to_numpy()
        idf = inverse_frequencies(document_counts, self.documents, self.settings)
        return weigh(terms, len(tokens), ids, idf, self.settings)

    def spark_vectors(self, spark: SparkSession, values: Values = "weights") -> DataFrame:
        """`document_id`, and `features` as Spark ML sparse vectors."""
        require("pyspark", "spark_vectors")
        from pyspark.ml.linalg import VectorUDT
        from pyspark.sql.types import StringType, StructType

        files, size = table_files(self.tables["tfidf"]), self.columns

        def read(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for number in (number for batch in batches for number in batch["id"].to_pylist()):
                for rows in (
                    files[number].read_table(["document_id", "term_ids", values]).to_batches()
                ):
                    vectors = ml_vectors(size, rows["term_ids"], rows[values])
                    yield pa.record_batch({"document_id": rows["document_id"], "features": vectors})

        schema = StructType().add("document_id", StringType()).add("features", VectorUDT())
        return spark.range(len(files), numPartitions=len(files)).mapInArrow(read, schema)

    def most_similar(
        self, text: Text = None, *, document_id: str | None = None, top: int = 10
    ) -> list[tuple[str, float]]:
        """The ids of the stored documents nearest to a text or to a document, with their cosine."""
        if (stored := self._with_documents()) is not self:
            return stored.most_similar(text, document_id=document_id, top=top)
        if (text is None) == (document_id is None):
            raise InputError("give either a text or a document id.")
        document_id = None if document_id is None else str(document_id)
        if top < 1:
            raise InputError(f"top must be at least 1, but got {top}.")
        query = (
            self._stored(document_id)
            if document_id is not None
            else self.weigh(self.tokenizer.encode([text]))
        )
        ids, weights = (query[name][0].values.to_numpy() for name in ("term_ids", "weights"))
        if not len(ids):
            raise InputError(f'"{document_id or text}" has none of the stored terms.')
        return nearest_documents(table_files(self.tables["tfidf"]), ids, weights, document_id, top)

    def search(self, texts: Sequence[Text], top: int = 10, *, plain: bool = False) -> list[Results]:
        """For each query, the ids and scores of its `top` documents, and its `ignored` words.

        It ranks by BM25 on stems, without stop words, and helped by the store's word vectors.
        With `plain`, it does none of the three.
        """
        if (stored := self._with_documents()) is not self:
            return stored.search(texts, top, plain=plain)
        if isinstance(texts, str):
            raise InputError("search takes a list of queries. For one, give [text].")
        if top < 1:
            raise InputError(f"top must be at least 1, but got {top}.")
        if not (texts := list(texts)):
            return []
        queries = Queries.of(texts, self.tokenizer, self.settings, self.terms, plain)
        meanings, vectors = None if plain else self._meanings, None
        if meanings:
            vectors = meanings.of(queries.without_ignored(self.transform(texts, "counts")))
        files = table_files(self.tables["tfidf"])
        results = Search(files, self.columns, self.documents, queries, meanings, vectors).results(
            top
        )
        _name_ignored(results)
        return results

    def _with_documents(self) -> Tfidf:
        """This object while the store keeps its documents, and after that the current one."""
        if self.tables["tfidf"].children():
            return self
        stored = vars(self).get("_successor", self)
        if stored is self or not stored.tables["tfidf"].children():
            stored = vars(self)["_successor"] = self.refreshed()
        return stored

    @cached_property
    def _meanings(self) -> Meanings | None:
        """By the current vectors, if the store has any, and its terms are the words of a text."""
        settings, store = self.settings, Store(self.root)
        has_words = settings.shortest_ngram == 1 and not settings.hash_buckets
        if not has_words or self.tokenizer.for_token_lists or not store.version_pointer.exists():
            return None
        try:
            return Meanings(Vectors.load(self.root.uri, _MOST_VECTORS), self.terms)
        except DamagedError as error:
            log.warning(f"searching without the vectors: {error}")
            return None

    def _stored(self, document_id: str) -> pa.Table:
        for file in table_files(self.tables["tfidf"]):
            row = pc.index(file.read_table(["document_id"])["document_id"], document_id).as_py()
            if row >= 0:
                return file.read_table()[row : row + 1]
        raise InputError(
            f'no document has the id "{document_id}".\n'
            "Without input.id_column, an id is a file's absolute path, a colon and the row."
        )

    def _read(self, columns: list[str]) -> pa.Table:
        with ThreadPoolExecutor(usable_cores()) as pool:
            files = table_files(self.tables["tfidf"])
            return pa.concat_tables(pool.map(lambda file: file.read_table(columns), files))


def _manifest_of(source: str) -> Artifact:
    store = Store.open_latest(source)
    return store.features("tfidf") or current_features(store, "tfidf")  # which names the remedy


def _name_ignored(results: list[Results]) -> None:
    words = list(dict.fromkeys(word for found in results for word in found.ignored))
    if words:
        others = f", and {len(words) - _NAMED_WORDS:,} more" * (len(words) > _NAMED_WORDS)
        log.warning(
            f"{len(words):,} query word(s) were ignored, as stop words or as in no document: "
            f"{', '.join(words[:_NAMED_WORDS])}{others}"
        )
