"""Each partition of a table is a unit, as a file is."""

from datetime import date, timedelta

import pytest

import sparknlp_embed as embed
from sparknlp_embed import Settings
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
