"""Applying a store to another corpus, on Spark: its TF-IDF, or a vector for each document."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from sparknlp_embed.config.settings import Settings
from sparknlp_embed.corpus.applying import NewTable, Reading
from sparknlp_embed.corpus.tfidf.stored import Tfidf
from sparknlp_embed.corpus.tfidf.weights import tfidf_table
from sparknlp_embed.runtime.inputs import Inputs
from sparknlp_embed.store import schemas
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import Location, PathLike
from sparknlp_embed.store.parts import Documents
from sparknlp_embed.store.versions import vector_column
from sparknlp_embed.text.tokenizer import Tokenizer
from sparknlp_embed.vectors.loading import is_vector_file, load_folder
from sparknlp_embed.vectors.vectors import Vectors, Weighting

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def transform(
    source: PathLike,
    output: PathLike,
    inputs: Inputs,
    settings: Settings | None = None,
    *,
    spark: SparkSession | None = None,
) -> dict[str, Any]:
    """Write a `tfidf` table for `inputs` to the new folder `output`. The store is only read."""
    tfidf, store = Tfidf.open(source), Store.open_latest(source)
    reading = Reading(inputs, settings, store.saved().settings)

    def weigh(documents: Documents) -> Iterator[pa.Table]:
        yield tfidf_table(documents, tfidf.weigh(documents.tokens))

    return NewTable("tfidf", output, reading, store.root).write(tfidf.tokenizer, weigh, spark)


def embed(
    source: PathLike,
    output: PathLike,
    inputs: Inputs,
    settings: Settings | None = None,
    *,
    weighting: Weighting = "mean",
    spark: SparkSession | None = None,
) -> dict[str, Any]:
    """Write a vector for each document of `inputs` to the new folder `output`."""
    store = None if is_vector_file(source) else Store.named_by(source)[0]
    reading = Reading(inputs, settings, store.saved().settings if store else {})
    table = NewTable("embeddings", output, reading, *([store.root] if store else []))
    vectors = Vectors.load(source)
    vectors.word_weights(weighting)
    if known := vectors.statistics:
        embedder = _Embedder(known.folder, known.documents, weighting)
    else:  # so that the file is parsed once, and only the driver needs it
        embedder = _Embedder(table.staging / "model", 0, weighting)
        vectors.write_lookup(embedder.model)
    return table.write(vectors.text_tokenizer, embedder, spark)


@dataclass(frozen=True)
class _Embedder:
    model: Location
    documents: int
    weighting: Weighting

    @cached_property
    def _vectors(self) -> Vectors:
        return Vectors(*load_folder(self.model, Tokenizer(), documents=self.documents))

    def __call__(self, part: Documents) -> Iterator[pa.Table]:
        matrix, *counts = self._vectors.embed_tokens(part.tokens, self.weighting)
        columns = [part.places["document_id"], vector_column(matrix), part.tokens.lengths, *counts]
        yield pa.table(columns, schema=schemas.EMBEDDINGS)
