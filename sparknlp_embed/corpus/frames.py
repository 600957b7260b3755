"""Input that Spark itself reads: catalog tables and users' DataFrames."""

import pickle
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import pyarrow as pa

from sparknlp_embed.config.corpus import InputSettings
from sparknlp_embed.corpus.listing import InputFile
from sparknlp_embed.corpus.readers.columns import column_positions
from sparknlp_embed.corpus.readers.files import BLOCK_SIZE
from sparknlp_embed.corpus.readers.parquet import arrow_rows
from sparknlp_embed.corpus.readers.rows import checked_block
from sparknlp_embed.corpus.staging import Batch, StagedPart
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.inputs import TABLE
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.parts import part_name

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_PACKS_A_FRAME = 1_000_000  # a partition is a pack; these numbers come after those of files


def open_table(session: SparkSession, name: str) -> DataFrame:
    from pyspark.errors import AnalysisException

    try:
        return session.table(name.removeprefix(TABLE))
    except AnalysisException as error:
        raise InputError(f"cannot read {name}: {error.getMessage().splitlines()[0]}") from None


def describe_frame(frame: DataFrame, name: str, settings: InputSettings) -> InputFile:
    """A frame as an input, with its rows and a checksum that ignores their order."""
    from pyspark.sql import functions

    source = InputFile(Location(name), 0, None, "parquet", None, settings)
    selected = _selected(frame, source)
    hashes = functions.xxhash64(*selected.columns).cast("decimal(38, 0)")
    [(rows, checksum)] = selected.select(functions.count("*"), functions.sum(hashes)).collect()
    return replace(source, size=rows, checksum=str(int(checksum or 0) % 2**63))


def stage_frame(frame: DataFrame, source: InputFile, number: int, batch: Batch) -> list[StagedPart]:
    selected = _selected(frame, source)
    columns = selected.columns
    source = replace(source, settings=source.settings.model_copy(update={"id_column": "id"}))

    def stage(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        from pyspark import TaskContext

        task = TaskContext.get()
        pack = (number + 1) * _PACKS_A_FRAME + (task.partitionId() if task else 0)
        for index, rows in enumerate(arrow_rows(source, columns, batches, BLOCK_SIZE)):
            name = part_name(batch.number, pack, index)
            part = batch.stage_text(name, [checked_block(source, rows())])
            yield pa.record_batch({"part": [pickle.dumps(part)]})

    return [pickle.loads(row.part) for row in selected.mapInArrow(stage, "part binary").collect()]


def _selected(frame: DataFrame, source: InputFile) -> DataFrame:
    """The wanted columns, ending in `id`. Rows have no order, so the default id is their hash."""
    from pyspark.sql import functions

    positions, fields = column_positions(source, frame.columns), frame.schema.fields
    for field in (fields[position] for position in positions):
        if "map<" in (kind := field.dataType.simpleString()) or "struct<" in kind:
            raise InputError(
                f'the column "{field.name}" of {source.location} holds {kind}, not text.'
            )
    frame = frame.toDF(*(f"column{n}" for n in range(len(fields))))  # names may hold dots
    columns = [frame[position] for position in positions]
    given_id = columns.pop().cast("string") if source.settings.id_column else functions.lit("")
    hashed_id = functions.concat(functions.lit(f"{source.location}:"), functions.xxhash64(*columns))
    return frame.select(
        *(column.alias(f"text{index}") for index, column in enumerate(columns)),
        functions.when(given_id != "", given_id).otherwise(hashed_id).alias("id"),
    )
