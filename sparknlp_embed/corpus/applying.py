"""Applying a finished model to another corpus, in one pass on Spark."""

import logging
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from sparknlp_embed.config.corpus import InputSettings
from sparknlp_embed.config.section import Shapes
from sparknlp_embed.config.settings import Settings, shapes_of
from sparknlp_embed.corpus.intake import take_in
from sparknlp_embed.corpus.preflight import check_readable, check_text_column
from sparknlp_embed.corpus.sources import open_sources
from sparknlp_embed.corpus.staging import Batch, Place, StagedPart, rows_by_file
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.inputs import Inputs, name_inputs
from sparknlp_embed.runtime.spark import Cluster, spark_cluster
from sparknlp_embed.store.location import Location, PathLike, move_all
from sparknlp_embed.store.manifests import RowCounts
from sparknlp_embed.store.new_folder import NewFolder
from sparknlp_embed.store.parts import Documents
from sparknlp_embed.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

log = logging.getLogger(__name__)

Convert = Callable[[Documents], Iterable[pa.Table]]

_REJECTED = "_rejected"


class Reading:
    """Inputs that are read as the model's own were, unless `settings` say otherwise."""

    def __init__(
        self,
        inputs: Inputs,
        settings: Settings | None,
        remembered: dict[str, dict[str, Any]],
        kind: type[InputSettings] = InputSettings,
    ):
        self._named, settings = name_inputs(inputs), settings or Settings()
        if not self._named:
            raise InputError("there is no input. Name it with --input PATH")
        chosen = (f"{section}.{key}" for section, keys in settings.chosen().items() for key in keys)
        for name in chosen:
            if not name.startswith("input.") or shapes_of(name) & (
                Shapes.CORPUS | Shapes.SELECTION
            ):
                raise InputError(
                    f"{name} cannot be set here: every row is treated as the model's were."
                )
        self._given = settings.input
        inherited = settings.over(remembered).input.inherited()
        self._settings = kind(**dict(settings.over({"input": inherited}).input))

    def run(
        self, cluster: Cluster, batch: Batch, *skipped: Location
    ) -> tuple[list[StagedPart], RowCounts]:
        frames = {name: frame for name, frame in self._named.items() if frame is not None}
        readings = dict.fromkeys(self._named, self._settings)
        sources = open_sources(readings, frames, cluster, *skipped, masks=batch.tokenizer.settings)
        check_text_column(sources, self._given)
        check_readable(sources.files)
        staged = take_in(cluster.context, [*sources.files, *sources.tables], sources.frames, batch)
        rows = RowCounts.total(rows_by_file(staged).values())
        if not rows.documents:
            raise InputError("the input has 0 documents.")
        return staged, rows


class NewTable(NewFolder):
    """A new folder, which gets a row for each document."""

    def __init__(self, name: str, output: PathLike, reading: Reading, *skipped: Location):
        super().__init__(output)
        self._name, self._reading, self._skipped = name, reading, skipped

    def write(
        self, tokenizer: Tokenizer, convert: Convert, spark: SparkSession | None
    ) -> dict[str, Any]:
        folder = self.folder
        batch = Batch(1, self.staging, tokenizer, handle=partial(_write, convert))
        with self.filling():
            with spark_cluster(spark, 1, self.staging) as cluster:
                staged, rows = self._reading.run(cluster, batch, folder, *self._skipped)
            move_all([(p.attempt / name, folder / name) for p in staged for name in p.result])
        if rejected := sum(rows.rejected.values()):
            log.warning(f"{rejected:,} row(s) rejected; see {folder / _REJECTED}")
        counts = rows.model_dump(
            exclude={"duplicates_removed", "erased", "token_lists", "word_lists"}
        )
        return {**counts, "tables": {self._name: folder.uri}}


def _write(convert: Convert, place: Place, documents: Documents, rejected: pa.Table) -> list[str]:
    """Write a part's files, and return their names."""
    (attempt, part), names = place, []
    for block, table in enumerate(convert(documents)):
        names.append(f"{part}-{block:06}.parquet")
        (attempt / names[-1]).write_table(table)
    if len(rejected):
        names.append(f"{_REJECTED}/{part}.parquet")
        (attempt / names[-1]).write_table(rejected)
    return names
