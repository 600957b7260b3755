"""A Parquet table of tokens and vectors: a file, a folder of parts, or a saved MLlib model."""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sparknlp_embed.errors import InputError
from sparknlp_embed.store.location import Location
from sparknlp_embed.vectors.files.rows import ParsedBlock
from sparknlp_embed.vectors.neighbours import Matrix

_TOKEN_NAMES = "token", "word", "term", "item"
_VECTOR_NAMES = "vector", "embedding", "features"
_BLOCK_ROWS = 1 << 14


def parquet_files(source: Location) -> list[Location]:
    """The files of the table at `source`; none if it is no table."""
    if source.is_file():
        return [source] if _has_parquet_name(source) else []
    if (source / "store.json").exists():
        return []
    is_model = (source / "metadata").exists() and (source / "data").exists()
    is_iceberg = is_model and any(
        path.endswith(".metadata.json") for path in (source / "metadata").walk()
    )
    if is_iceberg or (source / "_delta_log").exists():
        raise InputError(
            f"{source} is a Delta or Iceberg table, whose files may hold rows that have been "
            "replaced. Write it to a folder as plain Parquet, and name that."
        )
    return _parts(source / "data" if is_model else source)


def _parts(folder: Location) -> list[Location]:
    """Also those in the folders of partitions, which are named `key=value`."""
    parts = []
    for child in folder.children():
        if _has_parquet_name(child):
            parts.append(child)
        elif "=" in child.name and not child.is_file():
            parts += _parts(child)
    return parts


def table_blocks(files: list[Location], limit: int | None, widest: int) -> Iterator[ParsedBlock]:
    """The first `limit` rows. A row without a token is left out."""
    done, width = 0, 0
    for file in files:
        for first, tokens, vectors in _batches(file):
            if limit is not None and done >= limit:
                return
            kept = slice(None if limit is None else limit - done)
            words = tokens[kept].cast(pa.string()).fill_null("")
            matrix = _matrix(f"{file}, row", first, vectors[kept], width, widest)
            done, width = done + len(words), matrix.shape[1]
            is_blank = pc.equal(pc.utf8_trim_whitespace(words), "").to_numpy(False)
            left_out = [f"{file}, row {first + row}" for row in np.flatnonzero(is_blank)]
            yield ParsedBlock(words.filter(~is_blank), matrix[~is_blank], left_out)


def _has_parquet_name(file: Location) -> bool:
    return file.name.lower().endswith((".parquet", ".parq", ".pq")) and file.name[0] not in "._"


def _batches(file: Location) -> Iterator[tuple[int, pa.Array, pa.Array]]:
    """The number of a batch's first row, its tokens and its vectors."""
    try:
        with file.open() as stream:
            table, first = pq.ParquetFile(stream), 1
            schema = table.schema_arrow
            tokens = _token_column(file, schema)
            vectors = _column(file, schema, _is_vector, _VECTOR_NAMES, "lists of numbers")
            for batch in table.iter_batches(_BLOCK_ROWS, columns=[tokens, vectors]):
                yield first, batch[tokens], batch[vectors]
                first += len(batch)
    except pa.ArrowInvalid as error:
        raise InputError(f"cannot read {file}: {error}") from None


def _token_column(file: Location, schema: pa.Schema) -> str:
    """A usual name counts first, and then strings count before integers."""
    if schema.names == ["part", "parts", "content"]:
        raise InputError(
            f"{file} is part of a saved stage of sparknlp_embed.ml, which only that can load.\n"
            "To use its vectors elsewhere, give Word2Vec a store, and name that store here."
        )
    fitting = [own for own in schema if _is_string(own.type) or pa.types.is_integer(own.type)]
    usual = [field for field in fitting if field.name.lower() in _TOKEN_NAMES]
    has_strings = any(_is_string(field.type) for field in usual or fitting)
    is_token = _is_string if has_strings else pa.types.is_integer
    return _column(file, schema, is_token, _TOKEN_NAMES, "strings or integers")


def _column(
    file: Location,
    schema: pa.Schema,
    fits: Callable[[pa.DataType], bool],
    usual: tuple[str, ...],
    kind: str,
) -> str:
    """The one column that `fits`; or of several, the one that has a `usual` name."""
    names = [field.name for field in schema if fits(field.type)]
    found = names if len(names) == 1 else [name for name in names if name.lower() in usual]
    if len(found) != 1:
        raise InputError(
            f"{file} needs one column of {kind}, or one such that is named {usual[0]}. "
            f"Its columns are: {', '.join(f'{field.name} ({field.type})' for field in schema)}."
        )
    return found[0]


def _is_string(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _is_vector(kind: pa.DataType) -> bool:
    if pa.types.is_struct(kind):  # as Spark ML stores its vectors
        return kind.names == ["type", "size", "indices", "values"]
    is_list = isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
    return is_list and (
        pa.types.is_floating(kind.value_type) or pa.types.is_integer(kind.value_type)
    )


def _matrix(where: str, first: int, vectors: pa.Array, width: int, widest: int) -> Matrix:
    """Every row must have `width` finite numbers; or if that is 0, as many as the first."""
    is_spark = pa.types.is_struct(vectors.type)
    lists = pc.struct_field(vectors, "values") if is_spark else vectors
    stored = pc.list_value_length(lists).fill_null(0)
    sizes = np.array(pc.coalesce(pc.struct_field(vectors, "size"), stored) if is_spark else stored)
    width = width or int(sizes[0])
    if len(odd := np.flatnonzero((sizes != width) | (sizes < 1) | (sizes > widest))):
        wanted = f"{width:,}" if 0 < width <= widest else f"1 to {widest:,}"
        raise InputError(
            f"{where} {first + odd[0]}: it has {sizes[odd[0]]:,} numbers, not {wanted}."
        )
    matrix, is_stored = (
        np.zeros((len(sizes), width), np.float32),
        np.ones((len(sizes), width), bool),
    )
    if is_spark:  # a sparse vector lists the places of its numbers, in order
        places = pc.struct_field(vectors, "indices")
        is_stored[places.is_valid().to_numpy(False)] = False
        is_stored[pc.list_parent_indices(places), places.flatten()] = True
    matrix[is_stored] = lists.flatten().to_numpy(False)
    if len(odd := np.flatnonzero(~np.isfinite(matrix).all(axis=1))):
        raise InputError(f"{where} {first + odd[0]}: a number is missing, or is not finite.")
    return matrix
