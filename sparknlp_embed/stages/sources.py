"""Turning what users name as input into files and DataFrames."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Union

from sparknlp_embed.config.corpus import InputSettings
from sparknlp_embed.corpus.frames import DATAFRAME, TABLE, describe_frame, open_table
from sparknlp_embed.corpus.listing import InputFile, list_files
from sparknlp_embed.errors import InputError
from sparknlp_embed.stages.spark import Cluster
from sparknlp_embed.store.location import Location, PathLike

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

Input = Union[PathLike, "DataFrame", Mapping[str, "DataFrame"]]
Inputs = Input | Sequence[Input]

UNNAMED = f"{DATAFRAME}unnamed"


@dataclass(frozen=True)
class Sources:
    files: list[InputFile]
    tables: list[InputFile]  # catalog tables and DataFrames, described like files
    frames: dict[str, "DataFrame"]  # their data, by name


def name_inputs(inputs: Inputs) -> dict[str, Union["DataFrame", None]]:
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


def open_sources(
    inputs: Mapping[str, InputSettings],
    given: Mapping[str, "DataFrame"],
    cluster: Cluster,
    *outputs: Location,
) -> Sources:
    """List the files and open the tables. A DataFrame that is not `given` is left out."""
    paths = {name: inputs[name] for name in inputs if not name.startswith((TABLE, DATAFRAME))}
    files = list_files(paths, *outputs)
    tables = {name: open_table(cluster.session, name) for name in inputs if name.startswith(TABLE)}
    frames = dict(sorted({**given, **tables}.items()))
    described = [describe_frame(frame, name, inputs[name]) for name, frame in frames.items()]
    return Sources(files, described, frames)
