"""Finding the pairs of words that belong together."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparknlp_embed.config.corpus import VocabularySettings
from sparknlp_embed.corpus.staging import Batch, StagedPart, rows_by_file
from sparknlp_embed.corpus.vocabulary import Tally, count_vocabulary
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.shuffle import sum_by_key, task_count
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.parts import read_documents
from sparknlp_embed.text.ngrams import find_ngrams
from sparknlp_embed.text.phrases import join_phrases
from sparknlp_embed.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from pyspark import SparkContext

MOST_PHRASES = 500_000  # they travel with the tokenizer


def learn_phrases(
    context: SparkContext, staged: Sequence[StagedPart], batch: Batch
) -> tuple[Tokenizer, list[StagedPart]]:
    """The tokenizer with the phrases of `staged`, and those parts with their phrases joined."""
    settings = batch.tokenizer.settings
    parts = [part.place for part in staged]
    rows = rows_by_file(staged)
    if listed := [name for name in rows if rows[name].token_lists]:
        raise InputError(
            f"text.phrases would join the tokens in the lists of {listed[0]}.\n"
            "Turn it off, or read those as text with --set input.lists=text"
        )
    total = sum(counts.tokens for counts in rows.values())
    frequent = VocabularySettings(min_count=settings.phrase_min_count)
    words = count_vocabulary(context, Tally(parts), frequent).commonest
    # Punctuation and placeholders are in no phrase.
    words = words.filter(pc.match_substring_regex(words["token"], r"^[\pL\pN]"))

    def commonest(*tables: pa.Table) -> pa.Table:
        table = pa.concat_tables(tables)
        return table.sort_by([("count", "descending"), ("pair", "ascending")])[:MOST_PHRASES]

    def select(pairs: pa.Table) -> pa.Table:
        pairs = pairs.filter(pc.greater_equal(pairs["count"], settings.phrase_min_count))
        halves = pc.index_in(pc.list_flatten(pc.split_pattern(pairs["pair"], " ")), words["token"])
        # A half that is not among the words has no count, and so its pair has no score.
        apart = words["count"].take(halves).to_numpy().reshape(-1, 2) / total
        together = pairs["count"].to_numpy() / total
        scores = np.log(together / apart.prod(axis=1)) / -np.log(together)
        return commonest(pairs.filter(scores >= settings.phrase_threshold))

    tasks = task_count(context, len(parts), parts_a_task=16)
    counts = context.parallelize(parts, tasks).map(lambda part: _pair_counts(*part))
    nothing = pa.table({"pair": pa.array([], pa.large_string()), "count": pa.array([], pa.int64())})
    found = sum_by_key(counts, "pair", tasks).map(select)
    phrases = found.treeAggregate(nothing, commonest, commonest, depth=3)["pair"].combine_chunks()
    tokenizer = Tokenizer(settings, batch.tokenizer.stop_list, phrases)

    def join(part: StagedPart) -> StagedPart:
        documents = read_documents(*part.place)
        joined = replace(documents, tokens=join_phrases(documents.tokens, phrases))
        return batch.restage(part, joined, part.left_out)

    return tokenizer, context.parallelize(staged, tasks).map(join).collect()


def _pair_counts(root: Location, name: str) -> pa.Table:
    pairs = find_ngrams(read_documents(root, name).tokens, 2, 2)
    return pa.table({"pair": pairs.spell(), "count": np.bincount(pairs.ids)})
