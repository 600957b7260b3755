"""Parquet tables of tokens and vectors."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparknlp_embed import Vectors
from sparknlp_embed.errors import InputError

NUMBERS = st.lists(st.sampled_from([0, 0.5, -2.0]), min_size=3, max_size=3)


def as_spark_vector(numbers, is_sparse):
    places = np.flatnonzero(numbers).tolist() if is_sparse else None
    values = [number for number in numbers if number or not is_sparse]
    return {
        "type": int(not is_sparse),
        "size": 3 if is_sparse else None,
        "indices": places,
        "values": values,
    }


@given(st.lists(st.tuples(NUMBERS, st.booleans()), min_size=1), st.integers(1, 9), st.data())
def test_any_kind_of_column_is_read_from_any_number_of_parts(tmp_path_factory, rows, limit, data):
    folder, matrix = tmp_path_factory.mktemp("table"), [numbers for numbers, _ in rows]
    ints, floats = pa.int32(), pa.list_(pa.float64())
    spark = pa.struct(
        {"type": pa.int8(), "size": ints, "indices": pa.list_(ints), "values": floats}
    )
    columns = [pa.array(matrix, kind) for kind in (floats, pa.list_(pa.float32(), 3))]
    columns.append(pa.array([as_spark_vector(*row) for row in rows], spark))
    tokens = pa.array(range(len(rows))).cast(data.draw(st.sampled_from([ints, pa.large_string()])))
    table = pa.table({"any": data.draw(st.sampled_from(columns)), "name": tokens})
    for number, part in enumerate([table[:2], table[2:]]):
        pq.write_table(part, folder / f"part-{number}.snappy.parquet")
    (folder / "_SUCCESS").touch()
    vectors = Vectors.load(folder, limit)
    assert vectors.words == [str(number) for number in range(len(rows))][:limit]
    assert vectors.matrix.tolist() == matrix[:limit]


def test_a_versions_own_table_is_one(trained_store):
    table, stored = (Vectors.load(trained_store / path) for path in ("versions/000001/vectors", ""))
    assert table.words == stored.words and np.array_equal(table.matrix, stored.matrix)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"a": ["x"], "b": ["y"], "v": [[1.0]]}, r"named token. Its columns are: a \(string\)"),
        ({"a": ["x"], "d0": [1.0]}, "one column of lists of numbers"),
        ({"a": ["x", "y"], "v": [[1.0], [1.0, 2.0]]}, "row 2: it has 2 numbers, not 1"),
        ({"a": ["x", "y"], "v": [[1.0], None]}, "row 2: it has 0 numbers"),
        ({"a": ["x", "y"], "v": [[1.0], [None]]}, "row 2: a number is missing"),
        ({"a": pa.array([None], pa.string()), "v": [[1.0]]}, "holds no vectors"),
    ],
)
def test_what_is_no_table_of_vectors_is_refused(tmp_path, columns, message):
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    with pytest.raises(InputError, match=message):
        Vectors.load(tmp_path / "a.parquet")


def test_partitions_are_read_and_a_usual_name_counts_before_strings(tmp_path):
    for item in 1, 2:
        (folder := tmp_path / f"shop={item}").mkdir()
        columns = {"item": [item], "model": ["als"], "features": [[1.0, item]]}
        pq.write_table(pa.table(columns), folder / "part.parquet")
    vectors = Vectors.load(tmp_path)
    assert sorted(vectors.words) == ["1", "2"] and vectors.similar_to_vector([0, 0]) == []
    with pytest.raises(InputError, match="finite"):
        vectors.similar_to_vector([np.nan, 1])
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(InputError, match="Delta or Iceberg"):
        Vectors.load(tmp_path)
