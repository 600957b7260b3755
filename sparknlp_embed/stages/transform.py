"""Applying a store to another corpus, on Spark: its TF-IDF, or a vector for each document."""

import logging
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import pyarrow as pa

from sparknlp_embed.config.settings import Settings
from sparknlp_embed.corpus.intake import take_in
from sparknlp_embed.corpus.preflight import check_readable
from sparknlp_embed.corpus.shuffle import task_count
from sparknlp_embed.corpus.staging import Batch, Place, rows_by_file
from sparknlp_embed.corpus.tfidf.stored import Tfidf
from sparknlp_embed.corpus.tfidf.weights import tfidf_table
from sparknlp_embed.errors import InputError
from sparknlp_embed.stages.sources import Inputs, name_inputs, open_sources
from sparknlp_embed.stages.spark import spark_cluster
from sparknlp_embed.store import schemas
from sparknlp_embed.store.layout import Store, table_file
from sparknlp_embed.store.location import Location, PathLike, move_all
from sparknlp_embed.store.manifests import RowCounts
from sparknlp_embed.store.parts import Documents, part_file, read_documents
from sparknlp_embed.store.versions import MATRIX, vector_column
from sparknlp_embed.text.tokenizer import Tokenizer
from sparknlp_embed.vectors.loading import is_vector_file, load_model
from sparknlp_embed.vectors.vectors import Vectors, Weighting

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

log = logging.getLogger(__name__)

Convert = Callable[[Iterable[Documents]], Iterable[pa.Table]]  # a task's parts, to a table for each

_STAGING = "_staging"


def transform(
    source: PathLike,
    output: PathLike,
    inputs: Inputs,
    settings: Settings | None = None,
    *,
    spark: "SparkSession | None" = None,
) -> dict[str, Any]:
    """Write a `tfidf` table for `inputs` to the new folder `output`. The store is only read."""
    tfidf, job = Tfidf.load(source), _Job(Store.open_latest(source), output, inputs, settings)

    def weigh(parts: Iterable[Documents]) -> Iterator[pa.Table]:
        return (tfidf_table(documents, tfidf.weigh(documents.tokens)) for documents in parts)

    return job.run("tfidf", tfidf.tokenizer, weigh, spark)


def embed(
    source: PathLike,
    output: PathLike,
    inputs: Inputs,
    settings: Settings | None = None,
    *,
    weighting: Weighting = "mean",
    spark: "SparkSession | None" = None,
) -> dict[str, Any]:
    """Write a vector for each document of `inputs` to the new folder `output`."""
    job = _Job(None if is_vector_file(source) else Store.open(source)[0], output, inputs, settings)
    vectors = Vectors.load(source)
    vectors.word_weights(weighting)
    if known := vectors.statistics:
        model, documents = known.folder, known.documents
    else:  # so that the file is parsed once, and only the driver needs it
        model, documents = job.staging / "model", 0
        table_file(model / "vocabulary").write_table(pa.table({"token": vectors.words}))
        (model / MATRIX).write_array(vectors.matrix)
    convert = partial(_embed_parts, model, documents, weighting)
    return job.run("embeddings", vectors.tokenizer, convert, spark)


def _embed_parts(
    model: Location, documents: int, weighting: Weighting, parts: Iterable[Documents]
) -> Iterator[pa.Table]:
    vectors = load_model(model, Tokenizer(), documents=documents)
    for part in parts:
        matrix, known = vectors.embed_tokens(part.tokens, weighting)
        columns = [part.places["document_id"], vector_column(matrix), part.tokens.lengths, known]
        yield pa.table(columns, schema=schemas.EMBEDDINGS)


class _Job:
    def __init__(
        self, store: Store | None, output: PathLike, inputs: Inputs, settings: Settings | None
    ):
        self._folder, self._named = Location.parse(output), name_inputs(inputs)
        settings = settings or Settings()
        _check_request(self._folder, settings, bool(self._named))
        inherited = settings.over(store.memory().settings if store else {}).input.inherited()
        self._reading = settings.over({"input": inherited}).input
        self._skipped = [self._folder, store.root] if store else [self._folder]
        self.staging = self._folder / _STAGING

    def run(
        self, table: str, tokenizer: Tokenizer, convert: Convert, spark: "SparkSession | None"
    ) -> dict[str, Any]:
        folder, staging, named = self._folder, self.staging, self._named
        frames = {name: frame for name, frame in named.items() if frame is not None}

        def write(places: Iterable[Place]) -> Iterator[Location]:
            parts = list(places)
            tables = convert(read_documents(*part) for part in parts)
            for (_, name), converted in zip(parts, tables, strict=True):
                (file := staging / uuid4().hex / f"{name}.parquet").write_table(converted)
                yield file

        try:
            with spark_cluster(spark, 1, staging) as cluster:
                readings = dict.fromkeys(named, self._reading)
                sources = open_sources(readings, frames, cluster, *self._skipped)
                check_readable(sources.files)
                context, batch = cluster.context, Batch(1, staging, tokenizer)
                staged = take_in(context, [*sources.files, *sources.tables], sources.frames, batch)
                rows = sum(rows_by_file(staged).values(), RowCounts())
                if not rows.documents:
                    raise InputError("the input has 0 documents.")
                parts = [part.place for part in staged]
                tasks = context.parallelize(parts, task_count(context, len(parts)))
                moves = [
                    (file, folder / file.name) for file in tasks.mapPartitions(write).collect()
                ]
            if rows.rejected:
                rejected = (part_file(root, "rejected", name) for root, name in parts)
                moves += [(file, folder / "_rejected" / file.name) for file in rejected]
                log.warning(
                    f"{sum(rows.rejected.values()):,} row(s) rejected; see {folder}/_rejected"
                )
            move_all(moves)
            (folder / "_SUCCESS").write_text("")
        finally:
            staging.delete()
        return {**rows.model_dump(exclude={"duplicates_removed"}), "tables": {table: folder.uri}}


def _check_request(folder: Location, settings: Settings, has_inputs: bool) -> None:
    if not has_inputs:
        raise InputError("there is nothing to transform. Name it with --input PATH")
    chosen = [f"{section}.{key}" for section, keys in settings.chosen().items() for key in keys]
    for name in chosen:
        if not name.startswith("input.") or name in ("input.deduplicate", "input.window_days"):
            raise InputError(f"{name} cannot be set here: every row is weighed as the store's are.")
    if folder.is_file() or any(child.name != _STAGING for child in folder.children()):
        raise InputError(f"the output {folder} is not empty. Name a new folder.")
