"""From the texts of queries to the stored terms that each of their words matches."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparknlp_embed.config.features import TfidfSettings
from sparknlp_embed.errors import InputError
from sparknlp_embed.store.location import Location, PathLike
from sparknlp_embed.text.hashing import hash_ids
from sparknlp_embed.text.morphology import base_forms
from sparknlp_embed.text.ngrams import find_ngrams
from sparknlp_embed.text.stop_words import are_stop_words, stop_list_of
from sparknlp_embed.text.token_lists import Text
from sparknlp_embed.text.tokenized import Tokenized
from sparknlp_embed.text.tokenizer import Tokenizer
from sparknlp_embed.vectors.files.lines import read_lines

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


@dataclass(frozen=True)
class Queries:
    """Some queries. A *stem* is a word of theirs, with all stored terms that are forms of it."""

    counts: csr_matrix  # (queries, stems)
    term_ids: NDArray[np.int32]  # the stored terms that have one of the stems
    term_stems: NDArray[np.int32]  # and which
    ignored: list[list[str]]  # for each query, its words that play no part

    @classmethod
    def of(
        cls,
        texts: Sequence[Text],
        tokenizer: Tokenizer,
        settings: TfidfSettings,
        terms: pa.Table,
        plain: bool,
    ) -> Queries:
        """If `plain`, a word matches only itself, and stop words count too."""
        from scipy.sparse import csr_matrix

        tokens, length = tokenizer.encode(texts), settings.shortest_ngram
        ngrams = find_ngrams(tokens, length, length)
        words = ngrams.spell().cast(pa.string())
        is_prose = not (plain or tokenizer.for_token_lists or length > 1)
        asked, stored = words, terms["token"].combine_chunks()
        if settings.hash_buckets:
            asked = pa.array(hash_ids(words, settings.hash_buckets)).cast(pa.string())
        elif is_prose:
            asked, stored = _stems(words, tokenizer), _stems(stored, tokenizer)
        stems = asked.dictionary_encode()
        matched = pc.index_in(stored, stems.dictionary)
        term_stems = matched.drop_null().to_numpy()

        owners, own_stems = ngrams.owners, stems.indices.to_numpy()[ngrams.ids]
        is_used = np.isin(own_stems, term_stems)
        if is_prose:  # a query of nothing but stop words keeps them
            is_telling = is_used & ~_are_stop_words(words, tokenizer)[ngrams.ids]
            is_used &= is_telling | ~np.isin(owners, owners[is_telling])
        cells = np.ones(is_used.sum(), np.float32), (owners[is_used], own_stems[is_used])
        ignored = _dropped_by(tokenizer, texts, tokens)
        unused = words.take(ngrams.ids[~is_used]).to_pylist()
        for owner, word in zip(owners[~is_used].tolist(), unused, strict=True):
            ignored[owner].append(word)
        return cls(
            csr_matrix(cells, (len(tokens), len(stems.dictionary))),
            terms["id"].filter(matched.is_valid()).to_numpy(),
            term_stems,
            [list(dict.fromkeys(own)) for own in ignored],
        )

    def without_ignored(self, counts: csr_matrix) -> csr_matrix:
        """The queries' `counts` by term id, less those of each one's ignored words."""
        from scipy.sparse import csr_matrix

        cells = np.ones(len(self.term_ids), np.float32), (self.term_stems, self.term_ids)
        forms = csr_matrix(cells, (self.counts.shape[1], counts.shape[1]))
        return (self.counts @ forms).sign().multiply(counts).tocsr().astype(np.float32)


def read_queries(path: PathLike) -> list[str]:
    """A file's lines. An empty one is a query too, so that results keep the lines' numbers."""
    lines = read_lines(Location.parse(path))
    while lines and not lines[-1].strip():
        lines.pop()
    if not lines:
        raise InputError(f"{Location.parse(path)} has no query. It needs one on each line.")
    return lines


def _stems(words: pa.Array, tokenizer: Tokenizer) -> pa.Array:
    """Each word's stem. N-grams stay, as do stems, lemmas, and words of a language without any."""
    if tokenizer.settings.stemming or tokenizer.settings.lemmatization:
        return words
    is_single = pc.invert(pc.match_substring(words, " "))
    with suppress(InputError):
        stemming = tokenizer.settings.model_copy(update={"stemming": True})
        stems = base_forms(words.filter(is_single).to_pylist(), stemming)
        return pc.replace_with_mask(words, is_single, pa.array(stems, words.type))
    return words


def _are_stop_words(words: pa.Array, tokenizer: Tokenizer) -> NDArray[np.bool_]:
    """By the language's list, unless the user has chosen one, which the tokenizer has applied."""
    stop_list: list[str] = []
    if not tokenizer.stop_list:
        with suppress(InputError):
            stop_list = stop_list_of(tokenizer.settings.model_copy(update={"stop_words": True}))
    return are_stop_words(words, stop_list, tokenizer.settings)


def _dropped_by(tokenizer: Tokenizer, texts: Sequence[Text], tokens: Tokenized) -> list[list[str]]:
    """For each text, the stop words that are missing from its `tokens`."""
    if not tokenizer.stop_list:
        return [[] for _ in range(len(tokens))]
    whole = tokenizer.replacing(stop_list=[]).encode(texts).to_lists()
    pairs = zip(whole, map(set, tokens.to_lists()), strict=True)
    return [[word for word in words if word not in kept] for words, kept in pairs]
