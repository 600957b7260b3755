"""Weighing another corpus by a store's terms and idf, on Spark."""

import logging
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any
from uuid import uuid4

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
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import Location, PathLike, move_all
from sparknlp_embed.store.manifests import RowCounts
from sparknlp_embed.store.parts import part_file, read_documents

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

log = logging.getLogger(__name__)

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
    tfidf, folder, named = Tfidf.load(source), Location.parse(output), name_inputs(inputs)
    settings = settings or Settings()
    _check_request(folder, settings, bool(named))
    store = Store.open_latest(source)
    inherited = settings.over(store.memory().settings).input.inherited()
    reading = settings.over({"input": inherited}).input
    frames = {name: frame for name, frame in named.items() if frame is not None}
    staging = folder / _STAGING

    def weigh(parts: Iterable[Place]) -> Iterator[Location]:
        for root, name in parts:
            documents = read_documents(root, name)
            file = staging / uuid4().hex / f"{name}.parquet"
            file.write_table(tfidf_table(documents, tfidf.weigh(documents.tokens)))
            yield file

    try:
        with spark_cluster(spark, 1, staging) as cluster:
            sources = open_sources(
                dict.fromkeys(named, reading), frames, cluster, store.root, folder
            )
            check_readable(sources.files)
            context, batch = cluster.context, Batch(1, staging, tfidf.tokenizer)
            staged = take_in(context, [*sources.files, *sources.tables], sources.frames, batch)
            rows = sum(rows_by_file(staged).values(), RowCounts())
            if not rows.documents:
                raise InputError("the input has 0 documents.")
            parts = [part.place for part in staged]
            tasks = context.parallelize(parts, task_count(context, len(parts)))
            moves = [(file, folder / file.name) for file in tasks.mapPartitions(weigh).collect()]
        if rows.rejected:
            rejected = (part_file(root, "rejected", name) for root, name in parts)
            moves += [(file, folder / "_rejected" / file.name) for file in rejected]
            log.warning(f"{sum(rows.rejected.values()):,} row(s) rejected; see {folder}/_rejected")
        move_all(moves)
        (folder / "_SUCCESS").write_text("")
    finally:
        staging.delete()
    return {**rows.model_dump(exclude={"duplicates_removed"}), "tables": {"tfidf": folder.uri}}


def _check_request(folder: Location, settings: Settings, has_inputs: bool) -> None:
    if not has_inputs:
        raise InputError("there is nothing to transform. Name it with --input PATH")
    chosen = [f"{section}.{key}" for section, keys in settings.chosen().items() for key in keys]
    for name in chosen:
        if not name.startswith("input.") or name == "input.deduplicate":
            raise InputError(f"{name} cannot be set here: every row is weighed as the store's are.")
    if folder.is_file() or any(child.name != _STAGING for child in folder.children()):
        raise InputError(f"the output {folder} is not empty. Name a new folder.")
