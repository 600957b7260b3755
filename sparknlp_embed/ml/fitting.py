"""The store in which an estimator's `fit` works."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import gettempdir
from uuid import uuid4

from pyspark.sql import DataFrame, SparkSession

from sparknlp_embed.errors import InputError
from sparknlp_embed.ml.columns import is_connect
from sparknlp_embed.runtime.launch import is_local
from sparknlp_embed.store.location import Location


@contextmanager
def store_for(dataset: DataFrame, store: str | None, staging: str | None) -> Iterator[str]:
    """`store`; or without one, a temporary store that is gone afterwards."""
    if is_connect(dataset.sparkSession):
        raise InputError(
            "fit needs a SparkContext, which Spark Connect does not give.\n"
            "Fit under spark-submit and save the model; then load it here, and transform."
        )
    if dataset.isStreaming:
        raise InputError("fit needs all its rows, and cannot take a streaming DataFrame.")
    if store:
        yield store
        return
    parent = Location.parse(staging or _shared_folder(dataset.sparkSession))
    folder, is_new = parent / f"sparknlp-embed-{uuid4().hex}", not parent.exists()
    try:
        yield folder.uri
    finally:
        folder.delete()
        if is_new and parent.exists():
            parent.delete_if_empty()


def _shared_folder(spark: SparkSession) -> str:
    context = spark.sparkContext
    if is_local(context.master):
        return gettempdir()
    return context.getCheckpointDir() or str(spark.conf.get("spark.sql.warehouse.dir"))
