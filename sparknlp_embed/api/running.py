"""A run of any command that works on a store. It also finishes an erasure that is under way."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from sparknlp_embed.config.settings import Settings
from sparknlp_embed.errors import DamagedError, HeldBackError, InputError
from sparknlp_embed.release.forget.erasing import Eraser
from sparknlp_embed.runtime.inputs import Inputs
from sparknlp_embed.runtime.request import make_request
from sparknlp_embed.runtime.run import Run, holding
from sparknlp_embed.runtime.spark import spark_cluster
from sparknlp_embed.store.erasures import read_erasures
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import PathLike
from sparknlp_embed.store.manifests import SavedSettings
from sparknlp_embed.store.runs import keep_summaries

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

log = logging.getLogger(__name__)


@contextmanager
def running(
    command: str,
    output: PathLike,
    inputs: Inputs,
    removed: Inputs,
    given: Settings,
    spark: SparkSession | None,
    model: str | None = None,
    recall: Callable[[Store], SavedSettings] = Store.saved,
) -> Iterator[Run]:
    """Hold the store for one command, and record how that ends.

    `model` is the one that the run may publish. `recall` gives the saved inputs and settings.
    """
    with holding(command, output, model) as (store, staging, summary):
        request = make_request(store, inputs, removed, given, recall(store))
        keep_summaries(store, (request.settings if model else store.settings()).retention.runs)
        workers = max(own.training.workers for own in (request.settings, store.settings()))
        is_erasing = read_erasures(store).unfinished is not None
        workers = workers if is_erasing else request.settings.training.workers
        with spark_cluster(spark, workers, staging) as cluster:
            eraser = Eraser(store, cluster, staging / "erasure", request.frames)
            if is_erasing:
                _try_to_finish(eraser)
                request = make_request(store, inputs, removed, given, recall(store))
            yield Run(request, cluster, staging, summary)
            eraser.finish()  # a new mask begins one


def _try_to_finish(eraser: Eraser) -> None:
    """The run itself may mend what is in the way, so a failure counts only afterwards."""
    try:
        eraser.finish()
    except (InputError, DamagedError, HeldBackError) as error:
        log.warning(f"{error}\nThe erasure is tried again at the end of this run.")
