from collections import Counter
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparknlp_embed.corpus.splits import plan_tasks
from sparknlp_embed.runtime.shuffle import BLOCK_BYTES, exchange, send, sum_by_key, summed
from sparknlp_embed.text.tokenized import count_ids
from sparknlp_embed.text.word_index import string_hashes
from tests.corpora import input_files


@given(st.lists(st.lists(st.integers(0, 9), max_size=12), max_size=8))
def test_counts_equal_a_plain_count(documents):
    ids = np.array([word for document in documents for word in document], np.int32)
    owners = np.array([n for n, document in enumerate(documents) for _ in document], np.int32)
    found = count_ids(ids, owners)
    counts = Counter(ids.tolist())
    expected = [
        [w, counts[w], sum(w in document for document in documents)] for w in sorted(counts)
    ]
    assert found.T.tolist() == expected


@pytest.mark.parametrize("partitions", [1, 16])
def test_sums_are_exact_past_32_bits_for_any_partitioning(spark, partitions):
    tables = [
        pa.table({"token": ["é", f"w{n % 7}", "é"], "count": [2**31, 1, 1]}) for n in range(21)
    ]
    tables.append(tables[0][:0])
    totals = sum_by_key(spark.sparkContext.parallelize(tables, partitions), "token", partitions)
    rows = [tuple(row.values()) for table in totals.collect() for row in table.to_pylist()]
    assert sorted(rows) == [*((f"w{n}", 3) for n in range(7)), ("é", 21 * (2**31 + 1))]


@given(st.lists(st.sampled_from([0, 1, 2**53 + 1, 2**53, 2**64 - 1])), st.booleans())
def test_hashes_and_strings_are_summed_as_a_plain_count_is(keys, as_text):
    keys = [str(key) for key in keys] if as_text else keys
    column = pa.array(keys, pa.large_string() if as_text else pa.uint64())
    totals, rows = summed(pa.table({"key": column, "count": np.ones(len(keys), np.int32)}), "key")
    assert totals["key"].take(rows).to_pylist() == keys
    assert sorted(zip(*totals.to_pydict().values(), strict=True)) == sorted(Counter(keys).items())


def test_sums_are_exact_across_folds(spark):
    lengths = spark.sparkContext.parallelize([400_000, 200_000, 0, 7, 700_000], 1)
    keys = lengths.map(lambda n: np.arange(n, dtype=np.uint64) << 44)
    tables = keys.map(lambda own: pa.table({"key": own, "count": np.ones(len(own), np.int32)}))
    totals = pa.concat_tables(sum_by_key(tables, "key", 2).collect()).sort_by("key")
    expected = np.repeat([4, 3, 2, 1], np.diff([0, 7, 200_000, 400_000, 700_000]))
    np.testing.assert_array_equal(totals["count"], expected)


def test_every_row_reaches_its_bucket_from_tables_of_any_size(spark):
    lengths = [0, 5, 700_000, 700_000, 3, 0, 1_500_000, 9]  # joined at 8 MB, or a million rows
    ends = np.cumsum([0, *lengths]).tolist()
    spans = spark.sparkContext.parallelize(list(pairwise(ends)), 1)
    tables = spans.map(lambda span: pa.table({"n": np.arange(*span)}))
    buckets = exchange(tables, 4, lambda table: table["n"].to_numpy() % 3).glom().collect()
    for bucket, received in enumerate(buckets[:3]):
        rows = np.sort(pa.concat_tables(received)["n"])
        np.testing.assert_array_equal(rows, np.arange(bucket, ends[-1], 3))
        assert max(table.nbytes for table in received) <= BLOCK_BYTES
    assert buckets[3] == []


def test_a_task_keeps_neither_what_it_has_sent_nor_what_it_has_summed(spark):
    def tables(_):
        before = pa.total_allocated_bytes()
        for _ in range(40):
            ones = pa.repeat(pa.scalar(1, pa.uint64()), 250_000)
            yield pa.table({"key": ones, "count": ones.cast(pa.int64())})  # 4 MB
            assert pa.total_allocated_bytes() - before < 40e6

    made = spark.sparkContext.parallelize([0], 1).flatMap(tables)
    assert exchange(made, 1, lambda table: np.zeros(len(table), int)).map(len).sum() == 10**7
    assert sum_by_key(made, "key", 1).first().to_pylist() == [{"key": 1, "count": 10**7}]


def test_tables_reach_their_buckets_when_spark_sorts_the_shuffle(spark):
    buckets = [0, 200, 256, 299]  # Spark has another writer for more than 200
    blocks = spark.sparkContext.parallelize([(n, pa.table({"n": [n]})) for n in buckets * 2], 2)
    received = send(blocks, 300).glom()
    found = spark.sparkContext.runJob(received, list, [*buckets, 1])
    assert found == [*([pa.table({"n": [n]})] * 2 for n in buckets), []]


@given(st.lists(st.text(min_size=1), min_size=1, unique=True), st.integers(0, 3))
def test_a_strings_hash_does_not_depend_on_its_neighbours(strings, skipped):
    together = string_hashes(pa.chunked_array([strings, strings])[skipped:]).tolist()
    alone = [string_hashes(pa.chunked_array([[string]]))[0] for string in strings]
    assert together == (alone * 2)[skipped:]


def sized_files(folder, sizes):
    for name, size in sizes.items():
        with (folder / name).open("wb") as file:
            file.truncate(size)
    return input_files(folder)


@pytest.mark.parametrize("cores", [1, 2, 16])
def test_one_large_gzip_file_gets_a_task_for_every_core(tmp_path, cores):
    tasks = plan_tasks(sized_files(tmp_path, {"a.txt.gz": 10**8}), cores)
    assert [(split.share, split.shares) for [split] in tasks] == [(n, cores) for n in range(cores)]


def test_small_files_share_a_task_whatever_the_cores(tmp_path):
    files = sized_files(tmp_path, {f"{n:02}.txt": 1 << 20 for n in range(20)})
    for cores in (1, 64):
        assert [len(split.files) for [split] in plan_tasks(files, cores)] == [8, 8, 4]
