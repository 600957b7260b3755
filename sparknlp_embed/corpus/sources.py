"""Turning what users name as input into files and DataFrames."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

from sparknlp_embed.config.corpus import InputSettings, TextSettings
from sparknlp_embed.corpus.frames import describe_frame, open_table
from sparknlp_embed.corpus.input_file import InputFile
from sparknlp_embed.corpus.listing import list_files
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.inputs import DATAFRAME, TABLE
from sparknlp_embed.runtime.spark import Cluster
from sparknlp_embed.store.location import Location

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


@dataclass(frozen=True)
class Sources:
    files: list[InputFile]
    tables: list[InputFile]  # the units of catalog tables and DataFrames, described like files
    frames: dict[str, DataFrame]  # by the name of the input
    paths: list[str]  # the files, folders and globs that `files` were listed from


def open_sources(
    inputs: Mapping[str, InputSettings],
    given: Mapping[str, DataFrame],
    cluster: Cluster,
    *outputs: Location,
    masks: TextSettings,
    any_format: bool = False,
) -> Sources:
    """List the files and open the tables. A DataFrame that is not `given` is left out."""
    paths = {name: inputs[name] for name in inputs if not name.startswith((TABLE, DATAFRAME))}
    files = list_files(paths, *outputs, masks=masks, any_format=any_format)
    tables = {name: open_table(cluster.session, name) for name in inputs if name.startswith(TABLE)}
    for first, second in combinations(tables, 2):
        if inputs[first] == inputs[second] and tables[first].sameSemantics(tables[second]):
            raise InputError(
                f"{first} and {second} are the same table, whose rows would count twice.\n"
                f"Leave one out; if the store has both, with --remove-input {second}"
            )
    frames = dict(sorted({**given, **tables}.items()))
    described = [
        unit for name in frames for unit in describe_frame(frames[name], name, inputs[name])
    ]
    return Sources(files, described, frames, list(paths))
