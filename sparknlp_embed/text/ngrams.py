"""The n-grams of tokenized texts."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparknlp_embed.text.tokenized import Tokenized


@dataclass(frozen=True)
class Ngrams:
    """Every occurrence of an n-gram. Ids run from 0, and the same texts get the same ids."""

    ids: NDArray[np.int32]
    owners: NDArray[np.int32]  # the number of each occurrence's text
    distinct: int
    spell: Callable[[], pa.Array]  # each id's words, joined by spaces; lazy, because it is costly


def find_ngrams(tokens: Tokenized, shortest: int, longest: int) -> Ngrams:
    owners = tokens.owners()
    if longest == 1:
        return Ngrams(tokens.ids, owners, len(tokens.words), lambda: tokens.words)
    # One level for each length. An n-gram is the shorter one at its position, and one more word.
    ids, positions = tokens.ids, np.arange(len(tokens.ids))
    levels, pairs = [(ids, owners, len(tokens.words))], []
    for length in range(2, longest + 1):
        fits = positions + length <= tokens.offsets[1:][levels[-1][1]]
        positions = positions[fits]
        keys = ids[fits].astype(np.int64) << 32 | tokens.ids[positions + length - 1]
        encoded = pa.array(keys).dictionary_encode()
        ids = encoded.indices.to_numpy()
        pairs.append(encoded.dictionary.to_numpy())
        levels.append((ids, owners[positions], len(encoded.dictionary)))

    def spell() -> pa.Array:
        spelled, space = [tokens.words], pa.scalar(" ", tokens.words.type)
        for keys in pairs:
            start, end = spelled[-1].take(keys >> 32), tokens.words.take(keys & 0xFFFFFFFF)
            spelled.append(pc.binary_join_element_wise(start, end, space))
        return pa.concat_arrays(spelled[shortest - 1 :])

    level_ids, level_owners, sizes = zip(*levels[shortest - 1 :], strict=True)
    all_ids = [ids + sum(sizes[:level]) for level, ids in enumerate(level_ids)]
    ngrams = Ngrams(np.concatenate(all_ids), np.concatenate(level_owners), sum(sizes), spell)
    has_spaces = pc.match_substring(tokens.words, " ").true_count
    return _merged_by_spelling(ngrams) if has_spaces else ngrams


def _merged_by_spelling(ngrams: Ngrams) -> Ngrams:
    """The token `olive oil` of a list is spelled as a pair of tokens is, and so is that term."""
    encoded = ngrams.spell().dictionary_encode()
    ids, terms = encoded.indices.to_numpy()[ngrams.ids], encoded.dictionary
    return Ngrams(ids, ngrams.owners, len(terms), lambda: terms)
