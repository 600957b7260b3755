"""Input that Spark itself reads: catalog tables and users' DataFrames."""

import pickle
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce
from operator import getitem
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from sparknlp_embed.config.corpus import InputSettings
from sparknlp_embed.corpus.input_file import InputFile
from sparknlp_embed.corpus.readers.arrow import arrow_rows
from sparknlp_embed.corpus.readers.files import BLOCK_SIZE, block_of
from sparknlp_embed.corpus.readers.nested import find_paths
from sparknlp_embed.corpus.staging import Batch, StagedPart
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.inputs import TABLE
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.parts import part_name

if TYPE_CHECKING:
    from pyspark import RDD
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


def stage_frame(frame: DataFrame, source: InputFile, number: int, batch: Batch) -> RDD[StagedPart]:
    selected = _selected(frame, source)
    paths = [(name,) for name in selected.columns]
    source = replace(source, settings=source.settings.model_copy(update={"id_column": "id"}))

    def stage(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        from pyspark import TaskContext

        task = TaskContext.get()
        pack = (number + 1) * _PACKS_A_FRAME + (task.partitionId() if task else 0)
        for index, rows in enumerate(arrow_rows(source, paths, batches, BLOCK_SIZE)):
            name = part_name(batch.number, pack, index)
            part = batch.stage_text(name, [block_of(source, rows, is_first=index == 0)])
            yield pa.record_batch({"part": [pickle.dumps(part)]})

    return selected.mapInArrow(stage, "part binary").rdd.map(lambda row: pickle.loads(row.part))


def _selected(frame: DataFrame, source: InputFile) -> DataFrame:
    """The wanted columns, ending in `id`. Rows have no order, so the default id is their hash."""
    from pyspark.sql import functions

    paths, names = find_paths(source, frame.schema, _spark_fields), frame.columns
    frame = frame.toDF(*(f"column{n}" for n in range(len(names))))  # names may hold dots
    columns = [reduce(getitem, path[1:], frame[names.index(path[0])]) for path in paths]
    for path, field in zip(paths, frame.select(*columns).schema, strict=True):
        if "map<" in (kind := field.dataType.simpleString()) or "struct<" in kind:
            raise InputError(
                f'the column "{".".join(path)}" of {source} holds {kind}, not text.\n'
                f"Name a field inside it by its path, as in {'.'.join(path)}.NAME"
            )
    given_id = columns.pop().cast("string") if source.settings.id_column else functions.lit("")
    hashed_id = functions.concat(functions.lit(f"{source}:"), functions.xxhash64(*columns))
    return frame.select(
        *(column.alias(f"text{index}") for index, column in enumerate(columns)),
        functions.when(given_id != "", given_id).otherwise(hashed_id).alias("id"),
    )


def _spark_fields(kind: Any) -> Iterable[tuple[str | None, Any]]:
    """As `arrow_fields`, for Spark's types."""
    from pyspark.sql.types import ArrayType, MapType, StructType

    if isinstance(kind, StructType):
        return [(field.name, field.dataType) for field in kind]
    if isinstance(kind, MapType):
        return [(None, kind.valueType)]
    return _spark_fields(kind.elementType) if isinstance(kind, ArrayType) else []
