"""Each partition of a table is a unit, as a file is."""

from datetime import date, timedelta

import pytest

import sparknlp_embed as embed
from sparknlp_embed import Settings
from sparknlp_embed.corpus.partitions import time_of
from sparknlp_embed.errors import InputError
from tests.corpora import word_counts

TODAY = date.today()


def test_the_values_of_a_column_are_added_windowed_and_kept_apart(tmp_path, spark):
    store, days = tmp_path / "store", [TODAY - timedelta(9), TODAY - timedelta(1), None]
    rows = [(day, f"day{number}") for number, day in enumerate(days)]

    def prepare(rows, **reading):
        frame = spark.createDataFrame(rows, "day date, text string").coalesce(1)
        settings = Settings(input=reading, vocabulary={"min_count": 1})
        summary = embed.prepare(store, {"logs": frame}, settings, spark=spark)
        return word_counts(summary), embed.status(store)["files"]

    counts, files = prepare(rows, partition_column="Day", window_days=5)
    assert (counts, files["added"], files["outside_window"]) == ({"day1": 1, "day2": 1}, 2, 1)
    counts, files = prepare([*rows, (None, "late"), (TODAY, "new")])
    assert ({*counts}, files["added"], files["changed"]) == ({"day1", "day2", "late", "new"}, 1, 1)
    assert word_counts(embed.prepare(store, spark=spark)) == counts
    with pytest.raises(InputError, match=r"no column \"month\" for input\.partition_column"):
        prepare(rows, partition_column="month")


def test_an_unnamed_frame_stays_the_same_as_its_partitions_leave_the_window(tmp_path, spark):
    store, rows = tmp_path / "store", [(TODAY - timedelta(days), f"d{days}") for days in (1, 4, 9)]

    def prepare(rows, days):
        frame = spark.createDataFrame(rows, "day date, text string").coalesce(1)
        reading = {"partition_column": "day", "window_days": days}
        settings = Settings(input=reading, vocabulary={"min_count": 1})
        return word_counts(embed.prepare(store, frame, settings, spark=spark))

    assert prepare(rows, 6) == {"d1": 1, "d4": 1}
    assert prepare(rows, 2) == {"d1": 1}
    with pytest.raises(InputError, match="different DataFrame"):
        prepare(rows[:1], 2)


def test_values_that_are_spelled_alike_are_one_unit(tmp_path, spark):
    def prepare(first):
        rows = [(None, first), ("__HIVE_DEFAULT_PARTITION__", "b"), ("9999-12-31", "c")]
        frame = spark.createDataFrame(rows, "day string, text string").coalesce(1)
        settings = Settings(input={"partition_column": "day"}, vocabulary={"min_count": 1})
        return {*word_counts(embed.prepare(tmp_path, {"logs": frame}, settings, spark=spark))}

    assert prepare("a") == {"a", "b", "c"}
    assert prepare("d") == {"d", "b", "c"}


@pytest.mark.parametrize(
    ("unit", "is_dated"),
    [
        ("/dt=20190101", True),
        ("/a=1/made=2019-01-01 10:00:00", True),
        ("/customer=20190101", False),
        ("/page=x/y?d=2019-01-01", False),
    ],
)
def test_only_a_day_dates_a_partition(unit, is_dated):
    assert time_of(unit) == (1_546_387_200 * 10**9 if is_dated else None)
