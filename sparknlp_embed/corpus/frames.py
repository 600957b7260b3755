"""Input that Spark itself reads: catalog tables and users' DataFrames."""

import pickle
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce
from itertools import pairwise
from operator import attrgetter, getitem
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from sparknlp_embed.config.corpus import InputSettings
from sparknlp_embed.corpus.input_file import InputFile
from sparknlp_embed.corpus.partitions import (
    column_named,
    partition_columns,
    rows_of,
    time_of,
    unit_name,
)
from sparknlp_embed.corpus.readers.arrow import arrow_rows
from sparknlp_embed.corpus.readers.files import BLOCK_SIZE, block_of
from sparknlp_embed.corpus.readers.nested import find_paths
from sparknlp_embed.corpus.readers.rows import TextBlock, failed_block
from sparknlp_embed.corpus.staging import Batch, StagedPart
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.batching import batched_by_size
from sparknlp_embed.runtime.inputs import TABLE
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.parts import part_name

if TYPE_CHECKING:
    from pyspark import RDD
    from pyspark.sql import Column, DataFrame, SparkSession

_MOST_UNITS = 200_000
_PACKS_A_FRAME = 1_000_000  # a partition is a pack; these numbers come after those of files


def open_table(session: SparkSession, name: str) -> DataFrame:
    from pyspark.errors import AnalysisException

    try:
        return session.table(name.removeprefix(TABLE))
    except AnalysisException as error:
        raise InputError(f"cannot read {name}: {str(error).splitlines()[0]}") from None


def describe_frame(frame: DataFrame, name: str, settings: InputSettings) -> list[InputFile]:
    """A frame's units, each with its rows and a checksum that ignores their order and files."""
    from pyspark.sql import functions

    source = InputFile(Location(name), 0, None, "parquet", None, settings, table=name)
    keys = partition_columns(frame, source)
    selected = _selected(frame, source, keys, with_keys=True)
    selected = selected.withColumn("id", _hashed_id(selected, functions.lit(name)))
    grouping, content = selected.columns[: len(keys) + 1], selected.columns[len(keys) + 1 :]
    hashes = functions.sum(functions.xxhash64(*content).cast("decimal(38, 0)"))
    totals = selected.groupBy(*grouping).agg(functions.count("*"), hashes)
    if len(rows := totals.limit(_MOST_UNITS + 1).collect()) > _MOST_UNITS:
        raise InputError(
            f"{name} has over {_MOST_UNITS:,} partitions, which is the limit.\n"
            "Name a coarser column, such as a day, with --set input.partition_column=NAME"
        )
    units: dict[str, InputFile] = {}
    for unit, *values, size, checksum in rows:
        if twin := units.get(unit):  # two values are spelled alike, as when clocks are put back
            size, checksum = size + twin.size, int(checksum) + int(str(twin.checksum))
            values = [...] * len(values)  # so that `rows_of` picks by neither
        units[unit] = replace(
            source,
            location=Location(unit),
            size=size,
            modified_ns=time_of(unit.removeprefix(name)),
            checksum=str(int(checksum) % 2**63),
            partition=tuple(values),
        )
    return [units[unit] for unit in sorted(units)] or [replace(source, checksum="0")]


def stage_frame(
    frame: DataFrame, units: list[InputFile], number: int, batch: Batch
) -> RDD[StagedPart]:
    """One job for some `units` of a frame."""
    source = replace(units[0], location=Location(str(units[0].table)))
    keys = partition_columns(frame, source)
    selected = _selected(rows_of(frame, keys, units), source, keys)
    if keys:
        selected = selected.where(selected["unit"].isin([unit.name for unit in units]))
    paths, is_mixed = [(name,) for name in selected.columns[1:]], len(units) > 1
    if not _has_every_id(frame, source.settings.id_column):
        selected = _with_default_ids(selected, bool(source.settings.id_column), is_mixed)
    source = replace(source, settings=source.settings.model_copy(update={"id_column": "id"}))

    def blocks_of(batches: list[pa.RecordBatch], is_first: bool) -> Iterator[TextBlock]:
        table = pa.Table.from_batches(batches)
        table = table.sort_by("unit") if is_mixed else table
        names = pc.run_end_encode(table["unit"].combine_chunks().cast(pa.large_string()))
        spans = pairwise([0, *names.run_ends.to_pylist()])
        for name, (start, end) in zip(names.values.to_pylist(), spans, strict=True):
            unit = replace(source, location=Location(name))
            for rows in arrow_rows(unit, paths, table[start:end].to_batches(), sys.maxsize):
                try:
                    yield block_of(unit, rows, is_first and not start)
                except InputError as error:
                    if not batch.is_tolerant:
                        raise
                    yield failed_block(unit, error)

    def stage(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        from pyspark import TaskContext

        task = TaskContext.get()
        pack = (number + 1) * _PACKS_A_FRAME + (task.partitionId() if task else 0)
        for index, own in enumerate(batched_by_size(batches, attrgetter("nbytes"), BLOCK_SIZE)):
            name = part_name(batch.number, pack, index)
            part = batch.stage_text(name, list(blocks_of(own, index == 0)))
            yield pa.record_batch({"part": [pickle.dumps(part)]})

    return selected.mapInArrow(stage, "part binary").rdd.map(lambda row: pickle.loads(row.part))


def _selected(
    frame: DataFrame, source: InputFile, keys: dict[str, Column], with_keys: bool = False
) -> DataFrame:
    """`unit`; perhaps the `keys`; and the wanted columns, ending in `id`, which may be empty."""
    from pyspark.sql import functions

    paths = find_paths(source, frame.schema, _spark_fields)
    columns = [reduce(getitem, path[1:], column_named(frame, path[0])) for path in paths]
    for path, field in zip(paths, frame.select(*columns).schema, strict=True):
        if "map<" in (kind := field.dataType.simpleString()) or "struct<" in kind:
            raise InputError(
                f'the column "{".".join(path)}" of {source} holds {kind}, not text.\n'
                f"Name a field inside it by its path, as in {'.'.join(path)}.NAME"
            )
    given_id = columns.pop().cast("string") if source.settings.id_column else functions.lit("")
    return frame.select(
        unit_name(source, keys).alias("unit"),
        *(key.alias(f"key{index}") for index, key in enumerate(keys.values()) if with_keys),
        *(column.alias(f"text{index}") for index, column in enumerate(columns)),
        functions.coalesce(given_id, functions.lit("")).alias("id"),
    )


def _has_every_id(frame: DataFrame, column: str | None) -> bool:
    """Whether the schema shows it, which spares a second read for the rows that lack one."""
    fields = (field for field in frame.schema if field.name == column)
    return any(
        own.dataType.typeName() in ("integer", "long") and not own.nullable for own in fields
    )


def _hashed_id(selected: DataFrame, prefix: Column) -> Column:
    """Rows have no order, so a row without an id gets its hash."""
    from pyspark.sql import functions

    hashed = functions.xxhash64(*(name for name in selected.columns if name.startswith("text")))
    own = selected["id"]
    return functions.when(own != "", own).otherwise(
        functions.concat(prefix, functions.lit(":"), hashed)
    )


def _with_default_ids(selected: DataFrame, has_ids: bool, is_mixed: bool) -> DataFrame:
    """Rows of one unit that have the same hash are numbered, from the second on."""
    from pyspark.sql import Window, functions

    rows = selected.where(selected["id"] == "")
    rows = rows.withColumn("id", _hashed_id(rows, rows["unit"]))
    if is_mixed:  # so that a part holds few units, and few parts change when one does
        rows = rows.repartitionByRange("unit", "id")
    copy = functions.row_number().over(Window.partitionBy("unit", "id").orderBy("id"))
    numbered = functions.concat_ws(":", "id", functions.when(copy > 1, copy))
    rows = rows.withColumn("id", numbered)
    return selected.where(selected["id"] != "").union(rows) if has_ids else rows


def _spark_fields(kind: Any) -> Iterable[tuple[str, Any]]:
    """As `arrow_fields`, for Spark's types."""
    from pyspark.sql.types import ArrayType, StructType

    if isinstance(kind, StructType):
        return [(field.name, field.dataType) for field in kind]
    return _spark_fields(kind.elementType) if isinstance(kind, ArrayType) else []
