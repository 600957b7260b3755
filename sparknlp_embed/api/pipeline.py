"""The pipeline's entry points. Each brings what it depends on up to date, and skips the rest."""

from typing import TYPE_CHECKING, Any

from sparknlp_embed.api.info import info
from sparknlp_embed.config.settings import Settings
from sparknlp_embed.corpus.changes import find_changes
from sparknlp_embed.corpus.tables import Features
from sparknlp_embed.corpus.update import update_corpus
from sparknlp_embed.errors import InputError
from sparknlp_embed.release.vectors import FEWEST_WORDS, Release, check_candidate
from sparknlp_embed.runtime.inputs import Inputs
from sparknlp_embed.runtime.run import running
from sparknlp_embed.store.location import PathLike

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


class Pipeline:
    """A pipeline command: `prepare`, and then whichever later stages it includes."""

    def __init__(self, command: str, *, tables: bool = False, vectors: bool = False):
        self._command, self._tables, self._vectors = command, tables, vectors

    def __call__(
        self,
        output: PathLike,
        inputs: Inputs = (),
        settings: Settings | None = None,
        *,
        remove_inputs: Inputs = (),
        name: str | None = None,
        spark: "SparkSession | None" = None,
    ) -> dict[str, Any]:
        """Update the store at `output`, and return its `info`; or with `name`, that candidate's."""
        if name is not None and self._command != "train":
            raise InputError(f"only train makes a named candidate, not {self._command}.")
        given = settings or Settings()
        with running(self._command, output, inputs, remove_inputs, given, spark) as run:
            if name is not None:
                check_candidate(run, name)
            changes = find_changes(run.request, run.cluster)
            release = Release(run, given) if self._vectors else None
            corpus, _ = update_corpus(run, changes, self._fewest_words(run.settings))
            if self._tables:
                Features(run, corpus).update_all()
            if release:
                release.update(corpus, name)
            if not name:
                run.request.remember()
            return info(f"{run.store.root}@{name}" if name else run.store.root.uri)

    def _fewest_words(self, settings: Settings) -> int:
        if self._vectors:
            return FEWEST_WORDS
        uses_ids = settings.sequences.wanted and not settings.sequences.hash_buckets
        return 0 if self._tables and not uses_ids else 1  # TF-IDF has terms of its own


prepare = Pipeline("prepare")
features = Pipeline("features", tables=True)
train = Pipeline("train", vectors=True)
run = Pipeline("run", tables=True, vectors=True)
