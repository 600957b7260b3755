"""What `year.py` measures of a store: its size, its counts, and how its nights have grown."""

from statistics import mean, median

import pyarrow as pa
from scores import print_row

import sparknlp_embed as embed
from sparknlp_embed.store.location import Location


def size_of(store: str) -> int:
    entries = (entry for own in Location.parse(store).tree().values() for entry in own)
    return sum(entry.size for entry in entries if entry.is_file)


def table(store: str, name: str) -> pa.Table:
    files = Location.parse(embed.info(store)["tables"][name]).children()
    return pa.concat_tables(file.read_table() for file in files)


def counts(store: str) -> list[list[tuple]]:
    """The vocabulary, and each file's count of every word. Ids and folders play no part."""
    by_part = table(store, "counts").join(table(store, "dictionary"), ["part", "id"]).to_pandas()
    by_part["file"] = by_part["file"].astype(str).str.rpartition("/")[2]
    by_file = by_part.groupby(["file", "token"])[["count", "document_count"]].sum()
    vocabulary = table(store, "vocabulary").drop_columns("id").to_pandas()
    return [[*by_file.itertuples()], [*vocabulary.itertuples()]]


def print_growth(
    seconds: dict[int, float],
    young_seconds: dict[int, float],
    megabytes: dict[int, float],
    first_month: range,
    last_month: range,
) -> dict[str, float]:
    """Print the last month beside the first, and return each figure's ratio.

    `young_seconds` are those of a store that ran the first month again, in turn with the last.
    """
    figures = {
        "A night's seconds, mean": (seconds, seconds, mean),
        "A night's seconds, median": (seconds, seconds, median),
        "Run in turn, mean": (young_seconds, seconds, mean),
        "Run in turn, median": (young_seconds, seconds, median),
        "The store's MB, mean": (megabytes, megabytes, mean),
        "The store's MB, most": (megabytes, megabytes, max),
    }
    ratios = {}
    for number, (name, (early, late, summed)) in enumerate(figures.items()):
        first = summed(early[night] for night in first_month if night in early)
        last = summed(late[night] for night in last_month if night in late)
        cells = {
            "Figure": name,
            f"Nights {first_month[0]} to {first_month[-1]}": f"{first:.1f}",
            f"Nights {last_month[0]} to {last_month[-1]}": f"{last:.1f}",
            "Ratio": f"{last / first:.2f}",
        }
        print_row(cells, header=not number)
        ratios[name] = last / first
    return ratios
