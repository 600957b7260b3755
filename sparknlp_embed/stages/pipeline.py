"""The pipeline's entry points. Each brings what it depends on up to date, and skips the rest."""

from typing import TYPE_CHECKING, Any

from sparknlp_embed.config.settings import Settings
from sparknlp_embed.stages.changes import find_changes
from sparknlp_embed.stages.crew import assemble_crew
from sparknlp_embed.stages.features import Features
from sparknlp_embed.stages.info import info
from sparknlp_embed.stages.prepare import update_corpus
from sparknlp_embed.stages.request import make_request
from sparknlp_embed.stages.sources import Inputs, PathLike
from sparknlp_embed.stages.spark import spark_cluster
from sparknlp_embed.stages.train import update_vectors
from sparknlp_embed.store.layout import FEATURES, Store
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.writing import writing

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


class Pipeline:
    """A pipeline command: `prepare`, and then whichever later stages it includes."""

    def __init__(self, *, tables: bool = False, vectors: bool = False):
        self._tables, self._vectors = tables, vectors

    def __call__(
        self,
        output: PathLike,
        inputs: Inputs = (),
        settings: Settings | None = None,
        *,
        remove_inputs: Inputs = (),
        spark: "SparkSession | None" = None,
    ) -> dict[str, Any]:
        """Update the store at `output`, and return its `info`."""
        store = Store(Location.parse(output))
        with writing(store) as staging:
            given = settings or Settings()
            request = make_request(store, inputs, remove_inputs, given)
            training = request.settings.training
            with spark_cluster(spark, training.workers, staging) as cluster:
                changes = find_changes(request, cluster)
                chosen = given.training.model_fields_set
                crew = assemble_crew(training, chosen, cluster) if self._vectors else None
                fewest_words = self._fewest_words(request.settings)
                corpus = update_corpus(request, changes, cluster, staging, fewest_words)
                tables = Features(store, corpus, request.settings, cluster, staging)
                if self._tables:
                    tables.update_all()
                    request.remember(*FEATURES)
                if crew:
                    update_vectors(tables, crew)
            request.remember()
            return info(store.root.uri)

    def _fewest_words(self, settings: Settings) -> int:
        if self._vectors:
            return 2
        uses_ids = settings.sequences.wanted and not settings.sequences.hash_buckets
        return 0 if self._tables and not uses_ids else 1  # TF-IDF has terms of its own


prepare = Pipeline()
features = Pipeline(tables=True)
train = Pipeline(vectors=True)
run = Pipeline(tables=True, vectors=True)
