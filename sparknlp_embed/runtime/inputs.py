"""The names by which a store knows its inputs: paths, catalog tables and DataFrames."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Union

from sparknlp_embed.errors import InputError
from sparknlp_embed.store.location import Location, PathLike

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

Input = Union[PathLike, "DataFrame", Mapping[str, "DataFrame"]]
Inputs = Input | Sequence[Input]

TABLE, DATAFRAME = "table:", "dataframe:"
UNNAMED = f"{DATAFRAME}unnamed"


def is_unit_of(name: str, table: str) -> bool:
    """Whether `name` is the input `table`, or one of its partitions."""
    return name == table or (name.startswith(f"{table}/") and "=" in name[len(table) :])


def name_inputs(inputs: Inputs) -> dict[str, DataFrame | None]:
    """The name that a store knows each input by, with its DataFrame if it is one."""
    named: dict[str, DataFrame | None] = {}
    for given in inputs if isinstance(inputs, list | tuple) else [inputs]:
        if isinstance(given, str) and given.startswith((TABLE, DATAFRAME)):
            named[given] = None
        elif isinstance(given, str | os.PathLike):
            named[Location.parse(given).uri] = None
        else:
            frames: Mapping[str, Any] = given if isinstance(given, Mapping) else {"unnamed": given}
            for name, frame in frames.items():
                if not hasattr(frame, "mapInArrow"):
                    kind = f"{type(frame).__module__}.{type(frame).__qualname__}"
                    raise InputError(f"an input is a path or a Spark DataFrame, but got a {kind}.")
                if DATAFRAME + name in named:
                    raise InputError('several DataFrames need names: pass {"a": a, "b": b}.')
                named[DATAFRAME + name] = frame
    return named
