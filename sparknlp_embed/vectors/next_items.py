"""Predicting the item that comes next in a session, from a version's model and its counts.

Counts predict best after an item that has been seen often, and the model after one that has not.
The items near one predict best in a basket, and those directly after it in a playlist. So all three
are added up, with the weights of a `Blend`. The sum, over its total, is again a probability.
"""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sparknlp_embed.store import schemas
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.version_records import Blend
from sparknlp_embed.store.versions import NEXT_ITEMS, STATE
from sparknlp_embed.vectors.neighbours import Matches, Matrix, Rows

PRIORS = f"{NEXT_ITEMS}/priors.npy"
NEAR_COUNTS, NEXT_COUNTS = f"{NEXT_ITEMS}/near", f"{NEXT_ITEMS}/next"
NEAR_WINDOW = 20  # an item this near, on either side, counts 1 over its distance
MODEL_CANDIDATES = 50  # the fewest of the model's best, among which its probability is shared

_ROUNDING = 0.1 / NEAR_WINDOW


@dataclass(frozen=True)
class NextItemModel:
    """The trained tables in a version's `folder`, or their first `limit` rows.

    The dot product of one item's query with another's key is the logarithm of the odds that the
    second comes near the first.
    """

    folder: Location
    limit: int | None = None

    def __len__(self) -> int:
        return len(self.priors)

    @cached_property
    def priors(self) -> Matrix:
        """What each item's popularity adds, which training against negatives leaves out."""
        return (self.folder / PRIORS).read_array(self.limit)

    @cached_property
    def _tables(self) -> list[Matrix]:
        files = (self.folder / STATE / f"{part}_vectors.npy" for part in ("input", "output"))
        return [file.map_array(self.limit) for file in files]

    def usable(self) -> Rows:
        """The rows that can ask and answer. Even an untrained item has its popularity."""
        return np.arange(len(self))

    def queries(self, rows: Rows) -> Matrix:
        inputs, outputs = (table[rows] / 2 for table in self._tables)
        return np.hstack([inputs, outputs, np.ones((len(rows), 1), np.float32)])

    def keys(self, rows: Rows) -> Matrix:
        inputs, outputs = (table[rows] for table in self._tables)
        return np.hstack([outputs, inputs, self.priors[rows, None]])


@dataclass(frozen=True)
class Followers:
    """The items that were counted most often near each of some queries."""

    counts: Matches
    totals: Matrix  # for each query, of all items

    @classmethod
    def read(cls, folder: Location, rows: Rows) -> Followers:
        """From a table of counts, those of the items in `rows`, which are distinct and in order."""
        files = [file for file in folder.children() if file.name.endswith(".parquet")]
        firsts = [int(file.name.removesuffix(".parquet")) for file in files]
        tables = [schemas.FOLLOWERS.empty_table()]
        is_wanted = (pc.field("row") >= rows[0]) & (pc.field("row") <= rows[-1])
        for file in files[bisect_right(firsts, rows[0]) - 1 : bisect_right(firsts, rows[-1])]:
            with file.open() as stream:
                tables.append(pq.read_table(stream, filters=is_wanted & pc.field("row").isin(rows)))
        table = pa.concat_tables(tables)
        asked, totals = np.searchsorted(rows, table["row"]), np.zeros(len(rows), np.float32)
        totals[asked] = table["total"]
        queries = np.repeat(asked, pc.list_value_length(table["counts"]))
        lists = (pc.list_flatten(table[name]).to_numpy() for name in ("followers", "counts"))
        return cls(Matches(queries, *lists), totals)

    def without(self, pairs: Matches, items: int) -> Followers:
        """These counts, less those of some `pairs`."""
        shape = len(self.totals), items
        left = Matches.of_sparse(self.counts.to_sparse(shape) - pairs.to_sparse(shape))
        totals = self.totals - np.bincount(pairs.queries, pairs.scores, shape[0]).astype(np.float32)
        return Followers(left.select(left.scores > _ROUNDING), totals)


def read_followers(folder: Location, rows: Rows) -> tuple[Followers, Followers]:
    """Of the version in `folder`: the items near each of `rows`, and those directly after it."""
    return Followers.read(folder / NEAR_COUNTS, rows), Followers.read(folder / NEXT_COUNTS, rows)


def blended(near: Followers, after: Followers, odds: Matches, blend: Blend, items: int) -> Matches:
    """The probability of each item that was counted, or that the model gives `odds` for."""
    shape = len(near.totals), items
    highest = np.full(shape[0], -np.inf, np.float32)
    np.maximum.at(highest, odds.queries, odds.scores)
    shares = np.exp(odds.scores - highest[odds.queries])
    shares *= blend.model_weight / np.bincount(odds.queries, shares)[odds.queries]
    # A sparse sum would drop a share that has rounded to 0.
    added = odds._replace(scores=np.maximum(shares, np.float32(1e-20))).to_sparse(shape)
    added += near.counts.to_sparse(shape) + blend.next_weight * after.counts.to_sparse(shape)
    totals = near.totals + blend.next_weight * after.totals + blend.model_weight
    sums = Matches.of_sparse(added)
    return sums._replace(scores=sums.scores / totals.astype(np.float32)[sums.queries])
