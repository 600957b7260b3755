"""Applying a model to one column, in Arrow batches. The other columns never leave Java."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame, SparkSession, functions
from pyspark.sql.pandas.functions import pandas_udf
from pyspark.sql.types import ArrayType, DataType, IntegralType, StringType, StructType

from sparknlp_embed.errors import InputError

# A list crosses to Python as one string, since pandas would make an object of each token.
_JOINT = "\0"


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
    if not is_list:
        return mapped(column, convert, kind)
    joined = functions.array_join(column.cast("array<string>"), _JOINT)
    return mapped(joined, lambda rows: convert(pc.split_pattern(rows, _JOINT)), kind)


def mapped(column: Column, convert: Callable[[pa.Array], pa.Array], kind: DataType) -> Column:
    """Spark 3.5 has Arrow functions only by way of pandas, which here wraps and does not copy."""

    def apply(series: pd.Series) -> Any:
        values = pa.chunked_array([[]], pa.null()) if series.empty else pa.array(series)
        values = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
        made = convert(values.cast(pa.large_string()))
        if isinstance(kind, StructType):
            return pa.Table.from_struct_array(made).to_pandas(types_mapper=pd.ArrowDtype)
        return pd.Series(pd.arrays.ArrowExtensionArray(made))

    apply.__annotations__ = {}  # or Spark would read a kind of function from them
    return pandas_udf(apply, kind)(column)  # type: ignore[call-overload]
