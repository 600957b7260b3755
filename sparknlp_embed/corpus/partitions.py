"""A table's units: its partitions, or the values of `input.partition_column`."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING

from sparknlp_embed.corpus.input_file import NULL_PARTITION, InputFile
from sparknlp_embed.corpus.readers.columns import find_column
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.inputs import TABLE

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame

WHOLE_TABLE = "none"  # as the value of input.partition_column

_DAY = re.compile(r"/[\w .-]+=(\d{4}-\d\d-\d\d)(?:[ T/]|$)")
# Under any other name, eight digits may well be an id.
_DIGITS_OF_A_DAY = re.compile(r"(?i)/\w*(?:day|date|time|ymd|dt|ds)\w*=((?:19|20)\d{6})(?:/|$)")
_YEAR_MONTH_DAY = re.compile(r"(?i)year=(\d{4})/month=(\d\d?)/day=(\d\d?)(?:/|$)")


def column_named(frame: DataFrame, name: str) -> Column:
    """A column whose name may hold dots."""
    return frame["`" + name.replace("`", "``") + "`"]


def partition_columns(frame: DataFrame, source: InputFile) -> dict[str, Column]:
    """The columns whose values are the input's units, by name. It may have none."""
    if chosen := source.settings.partition_column:
        found = find_column(chosen, frame.columns)
        if not found and chosen != WHOLE_TABLE:
            raise InputError(
                f'{source} has no column "{chosen}" for input.partition_column. '
                f"Its columns are: {', '.join(frame.columns)}."
            )
        return {
            frame.columns[place]: column_named(frame, frame.columns[place]) for place in found[:1]
        }
    if not source.name.startswith(TABLE):
        return {}
    from pyspark.errors import PySparkException

    own = []
    with suppress(PySparkException):  # which it raises for hidden partitions
        columns = frame.sparkSession.catalog.listColumns(source.name.removeprefix(TABLE))
        own = [column.name for column in columns if column.isPartition]
    return {name: column_named(frame, name) for name in own} or _hidden_partitions(frame)


def _hidden_partitions(frame: DataFrame) -> dict[str, Column]:
    """Iceberg's, such as the day of a time."""
    from pyspark.errors import AnalysisException
    from pyspark.sql import functions

    with suppress(AnalysisException):
        names = frame.select("_partition.*").columns
        return {name: functions.col("_partition").getField(name) for name in names}
    return {}


def unit_name(source: InputFile, columns: dict[str, Column]) -> Column:
    """Each row's unit, such as `table:logs/day=2027-01-05`."""
    from pyspark.sql import functions

    steps = (
        functions.concat(
            functions.lit(f"/{name}="),
            functions.coalesce(column.cast("string"), functions.lit(NULL_PARTITION)),
        )
        for name, column in columns.items()
    )
    return functions.concat(functions.lit(source.name), *steps)


def rows_of(frame: DataFrame, columns: dict[str, Column], units: list[InputFile]) -> DataFrame:
    """At least the rows of `units`, by conditions that let a source skip its other partitions."""
    for place, column in enumerate(columns.values()):
        values = {unit.partition[place] for unit in units}
        # A time or a fraction may not come back from Python as it was.
        if all(type(value).__name__ in ("str", "int", "date", "NoneType") for value in values):
            conditions = [column.isin(list(values - {None})), *[column.isNull()] * (None in values)]
            frame = frame.where(reduce(or_, conditions))
    return frame


def time_of(unit: str) -> int | None:
    """The end of the day that a partition is named for, in nanoseconds."""
    with suppress(ValueError, OverflowError):
        if found := _YEAR_MONTH_DAY.search(unit):
            day = datetime(int(found[1]), int(found[2]), int(found[3]))
        elif found := _DAY.search(unit) or _DIGITS_OF_A_DAY.search(unit):
            day = datetime.fromisoformat(found[1])
        else:
            return None
        return int((day.replace(tzinfo=UTC) + timedelta(days=1)).timestamp()) * 10**9
    return None
