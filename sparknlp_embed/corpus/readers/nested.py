"""The nested fields of a Parquet file or a table, by their dotted paths."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparknlp_embed.corpus.input_file import InputFile
from sparknlp_embed.corpus.readers.columns import column_positions

Path = tuple[str, ...]
# The names and types inside a struct, or inside a list's structs.
Fields = Callable[[Any], Iterable[tuple[str, Any]]]


def find_paths(file: InputFile, schema: Any, fields: Fields) -> list[Path | str]:
    """For each wanted column, its path in `schema`; or the value that the file's folders give."""

    def below(path: Path, kind: Any) -> Iterator[Path]:
        for name, inner in fields(kind):
            yield *path, name
            yield from below((*path, name), inner)

    paths = list(below((), schema))
    columns = {path[0] for path in paths}
    # A column whose own name has a dot comes before a nested field of that name.
    paths = [path for path in paths if len(path) == 1 or ".".join(path) not in columns]
    found: list[Path | str] = [*paths, *file.folder_columns.values()]
    return [found[place] for place in column_positions(file, [".".join(path) for path in paths])]


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType) and (
        not pa.types.is_map(kind)
    )


def arrow_fields(kind: Any) -> Iterable[tuple[str, Any]]:
    if isinstance(kind, pa.Schema | pa.StructType):
        return [(field.name, field.type) for field in kind]
    return arrow_fields(kind.value_type) if is_list(kind) else []


def values_at(column: pa.Array, path: Path) -> pa.Array:
    """What is at `path` inside each value. From a list of structs, that is a list."""
    if not path:
        return column
    if is_list(column.type):
        return with_elements(column, values_at(column.flatten(), path))
    return values_at(pc.struct_field(column, [path[0]]), path[1:])


def with_elements(lists: pa.Array, elements: pa.Array) -> pa.LargeListArray:
    """`lists`, with one of `elements` in the place of each of its own. A null becomes empty."""
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    return pa.LargeListArray.from_arrays(np.append(0, lengths.cumsum()), elements)
