"""Joining pairs of words, such as `new york`, into one token."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparknlp_embed.text.tokenized import Tokenized, runs


def join_phrases(tokens: Tokenized, phrases: pa.Array) -> Tokenized:
    """Replace each of `phrases` (two words and a space) by `first_second`, from left to right."""
    halves = pc.index_in(pc.split_pattern(phrases, " ").flatten(), tokens.words)
    first, second = halves.fill_null(-1).to_numpy().astype(np.int64).reshape(-1, 2).T
    possible = (first >= 0) & (second >= 0)
    pairs = tokens.ids[:-1].astype(np.int64) << 32 | tokens.ids[1:]
    found = pc.index_in(pairs, pa.array((first << 32 | second)[possible])).fill_null(-1).to_numpy()
    owners = tokens.owners()
    starts = np.flatnonzero((found >= 0) & (owners[:-1] == owners[1:]))
    # Where matches overlap, as in `new york city`, every other one is taken.
    run_starts, run_lengths = runs(starts - np.arange(len(starts)))
    starts = starts[(np.arange(len(starts)) - np.repeat(run_starts, run_lengths)) % 2 == 0]

    joined = pc.replace_substring(phrases.filter(possible), " ", "_")
    encoded = pa.concat_arrays([tokens.words, joined.cast(tokens.words.type)]).dictionary_encode()
    ids = tokens.ids.copy()
    ids[starts] = encoded.indices.to_numpy()[len(tokens.words) + found[starts]]
    offsets = tokens.offsets - np.searchsorted(starts, tokens.offsets)
    return Tokenized(encoded.dictionary, np.delete(ids, starts + 1), offsets).pruned()
