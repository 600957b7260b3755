"""Scoring a version of sessions on its held-out next items, beside plain counts and popularity.

A question is the last item but one of a session, and its answer the last. No item may answer
itself, so a session that ends in a repeat asks nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.evaluation.loss import standard_error
from sparknlp_embed.store.holdout import read_sessions
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import PartRecord
from sparknlp_embed.store.parts import read_dictionary
from sparknlp_embed.store.version_records import Blend, Hits, NextItems
from sparknlp_embed.store.versions import GATE_WORDS, read_words
from sparknlp_embed.text.word_index import WordIndex
from sparknlp_embed.vectors.neighbours import Matches, Rows, nearest
from sparknlp_embed.vectors.next_items import (
    MODEL_CANDIDATES,
    NEAR_WINDOW,
    Followers,
    NextItemModel,
    blended,
    read_followers,
)

TOP = 10
FEWEST_QUESTIONS = 50

_OTHER_WEIGHTS = {"next_weight": (2.0, 10.0, 100.0), "model_weight": (3.0, 300.0, 1e4)}
_ERRORS = 2  # standard errors, by which another weight must do better than the usual one
_MOST_QUESTIONS, _MOST_ROW_GROUPS = 10_000, 32
_QUESTIONS = pa.schema({"query": pa.string(), "answer": pa.string(), "near": pa.float64()})

Ranks = NDArray[np.float64]  # of each question's answer, from 0; infinite beyond the `TOP`


def draw_questions(root: Location, parts: list[PartRecord]) -> pa.Table:
    """Questions from row groups that are drawn from all of `parts`.

    `query` and `answer` are tokens. `near` is what the answer has added to their pair's count.
    """
    groups = [(p.name, n) for p in parts for n in range(len(p.row_group_tokens))]
    generator, dictionary = np.random.default_rng(0), cache(lambda p: read_dictionary(root, p))
    tables, distances = [_QUESTIONS.empty_table()], np.arange(1, NEAR_WINDOW + 1)
    for part, group in (groups[n] for n in generator.permutation(len(groups))[:_MOST_ROW_GROUPS]):
        ids, documents, last = read_sessions(root, part, [group])
        last = last[ids[last] != ids[last - 1]]
        before = last[:, None] - distances
        is_query = (before >= 0) & (ids.take(before, mode="clip") == ids[last - 1, None])
        is_query &= documents.take(before, mode="clip") == documents[last, None]
        tokens = [dictionary(part).take(ids[places]) for places in (last - 1, last)]
        tables.append(pa.table([*tokens, is_query @ (1 / distances)], schema=_QUESTIONS))
    questions = pa.concat_tables(tables)
    return questions.take(generator.permutation(len(questions))[:_MOST_QUESTIONS])


@dataclass(frozen=True)
class Trial:
    """Questions as one version sees them, among its `GATE_WORDS` commonest items."""

    model: NextItemModel
    is_known: NDArray[np.bool_]  # of each question, whether its query is among those items
    rows: Rows  # the distinct known queries
    queries: Rows  # of each known question, its place in `rows`
    answers: Rows  # and the row of its answer, or -1

    @classmethod
    def of(cls, folder: Location, questions: pa.Table) -> Trial:
        index = WordIndex(read_words(folder))
        asked, answers = (index.positions(questions[name]) for name in ("query", "answer"))
        asked[asked >= GATE_WORDS] = -1
        rows, queries = np.unique(asked[asked >= 0].astype(np.int64), return_inverse=True)
        model = NextItemModel(folder, GATE_WORDS)
        return cls(model, asked >= 0, rows, queries, answers[asked >= 0].astype(np.int64))

    def odds(self) -> Matches:
        """The model's best items for each query."""
        keys, queries = self.model.keys(self.model.usable()), self.model.queries(self.rows)
        return Matches.of_dense(*nearest(keys, None, queries, self.rows[:, None], MODEL_CANDIDATES))

    def unseen_counts(self, questions: pa.Table, items: int) -> tuple[Followers, Followers]:
        """The stored counts have every item, so the answers are taken out of them again."""
        near, after = read_followers(self.model.folder, self.rows)
        added = questions["near"].to_numpy()[self.is_known].astype(np.float32)
        pairs = Matches(self.queries, self.answers, added).select(self.answers >= 0)
        once = pairs._replace(scores=np.ones_like(pairs.scores))
        return near.without(pairs, items), after.without(once, items)

    def commonest(self) -> Matches:
        """The same items for every query, apart from itself."""
        count = min(TOP + 1, len(self.model))
        queries, rows = np.divmod(np.arange(len(self.rows) * count), count)
        return Matches(queries, rows, -rows.astype(np.float32)).select(rows != self.rows[queries])

    def ranks(self, matches: Matches) -> Ranks:
        """For each known question."""
        best = matches.best(TOP)
        lists = np.full((len(self.rows), TOP), -2)
        lists[best.queries, best.ranks()] = best.rows
        is_right = lists[self.queries] == self.answers[:, None]
        return np.where(is_right.any(axis=1), is_right.argmax(axis=1), np.inf)


def score_next_items(folder: Location, items: int, questions: pa.Table) -> NextItems:
    """Choose the blend for the model in `folder`, and score it beside its baselines."""
    trial = Trial.of(folder, questions)
    if len(trial.queries) < FEWEST_QUESTIONS:
        return NextItems()
    odds, (near, after) = trial.odds(), trial.unseen_counts(questions, items)
    ranks_by = cache(lambda blend: trial.ranks(blended(near, after, odds, blend, items)))
    blend = _best_blend(ranks_by)
    baselines = {
        "model": odds,
        "near_counts": near.counts,
        "next_counts": after.counts,
        "popularity": trial.commonest(),
    }
    ranks = {"blend": ranks_by(blend)} | {name: trial.ranks(own) for name, own in baselines.items()}
    scores = {
        name: Hits(hit_rate=np.isfinite(own).mean(), ndcg=_gains(own).mean())
        for name, own in ranks.items()
    }
    return NextItems(blend=blend, questions=len(trial.queries), scores=scores)


def model_hits(folders: list[Location], questions: pa.Table) -> NDArray[np.float64]:
    """(versions, questions): 1 where a model alone has the answer, for the queries all know."""
    trials = [Trial.of(folder, questions) for folder in folders]
    shared = np.logical_and.reduce([trial.is_known for trial in trials])
    hits = [np.isfinite(t.ranks(t.odds()))[shared[t.is_known]] for t in trials]
    return np.array(hits, np.float64)


def as_rows(next_items: NextItems) -> list[dict[str, Any]]:
    """A row for each ranking, as `evaluate` gives them."""
    shared = {"kind": "next_item", "questions": next_items.questions}
    scores = next_items.scores.items()
    return [{"ranking": name} | shared | hits.model_dump() for name, hits in scores]


def _gains(ranks: Ranks) -> NDArray[np.float64]:
    """Each question's NDCG."""
    return 1 / np.log2(ranks + 2)


def _best_blend(ranks_by: Callable[[Blend], Ranks]) -> Blend:
    """Each weight stays as usual unless another is better by more than chance, so nights agree."""

    def proven_gain(other: Blend) -> float:
        gains = _gains(ranks_by(other)) - _gains(ranks_by(best))
        return float(gains.mean()) - _ERRORS * standard_error(gains)

    best = Blend()
    for name, weights in _OTHER_WEIGHTS.items():
        others = (best.model_copy(update={name: weight}) for weight in weights)
        best = max([best, *others], key=proven_gain)
    return best
