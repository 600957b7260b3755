"""Applying a model to one column, in Arrow batches. The other columns never leave Java."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession, functions
from pyspark.sql.pandas import functions as pandas_functions
from pyspark.sql.types import ArrayType, DataType, IntegralType, StringType, StructType

from sparknlp_embed.errors import InputError
from sparknlp_embed.text.bulk import load_kernels
from sparknlp_embed.text.token_lists import TOKEN_LISTS

_LARGE_BATCH = 1 << 20  # bytes


def is_connect(spark: SparkSession) -> bool:
    return type(spark).__module__.startswith("pyspark.sql.connect")


def text_column(dataset: DataFrame, name: str | None) -> tuple[Column, bool]:
    """The input column, and whether it holds lists of tokens rather than text."""
    if not name:
        raise InputError("inputCol is not set. It names the column of text, or of tokens.")
    kind = dataset.select(name).schema[0].dataType
    is_list = isinstance(kind, ArrayType) and isinstance(
        kind.elementType, StringType | IntegralType
    )
    if not is_list and not isinstance(kind, StringType):
        raise InputError(
            f'the column "{name}" holds {kind.simpleString()}. It must hold text, or arrays of '
            "strings or integers."
        )
    return functions.col(name), is_list


def check_are_new(dataset: DataFrame, *names: str) -> None:
    taken = {name.lower() for name in dataset.columns}
    if clashes := [name for name in names if name.lower() in taken]:
        raise InputError(f'the output column "{clashes[0]}" already exists.')


def from_texts(
    dataset: DataFrame, name: str | None, convert: Callable[[pa.Array], pa.Array], kind: DataType
) -> Column:
    """A column of this `kind`, which `convert` makes of the texts or the lists in another."""
    column, is_list = text_column(dataset, name)

    def of_texts(values: pa.Array) -> pa.Array:
        if values.nbytes > _LARGE_BATCH and not is_list:
            load_kernels()
        return convert(values.cast(TOKEN_LISTS if is_list else pa.large_string()))

    return mapped(column.cast("array<string>") if is_list else column, of_texts, kind)


def mapped(column: Column, convert: Callable[[pa.Array], pa.Array], kind: DataType) -> Column:
    """Before Spark 4.1, Arrow's arrays pass through pandas, which is several times as slow."""

    def through_pandas(series: pd.Series) -> Any:
        values = pa.array(series)
        made = convert(values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values)
        if isinstance(kind, StructType):
            return pa.Table.from_struct_array(made).to_pandas()
        return made.to_pandas()

    def directly(values: pa.Array) -> pa.Array:
        return convert(values)

    # Spark would read a kind of function from the annotations.
    through_pandas.__annotations__ = directly.__annotations__ = {}
    makers: Any = pandas_functions
    if hasattr(makers, "arrow_udf"):
        return makers.arrow_udf(directly, kind)(column)
    return makers.pandas_udf(through_pandas, kind)(column)
