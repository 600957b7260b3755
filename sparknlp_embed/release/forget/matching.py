"""Which documents, and which entries of a registry, an erasure is about."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparknlp_embed.corpus.erased import ID, Erased, in_hexadecimal, keys_of, own_ids, texts_of
from sparknlp_embed.store.parts import Documents
from sparknlp_embed.text.tokenizer import Tokenizer

SHOWN_IDS = 1000

Pattern = list[str]  # a regular expression for each spelling; one for all would grow too large

_GAP = r"[^\pL\pN\pM]"
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_PREFIX = 4  # letters, which a word keeps when it is stemmed or its ending changes


@dataclass
class Found:
    """The documents that were found. Those of several parts add up."""

    files: Counter[str] = field(default_factory=Counter)
    ids: list[str] = field(default_factory=list)  # of the first documents
    asked_ids: set[str] = field(default_factory=set)  # those among the ones asked for
    keys: set[str] = field(default_factory=set)
    prefixes: set[str] = field(default_factory=set)
    erased_before: int = 0
    tokens: int = 0

    def __add__(self, other: Found) -> Found:
        return Found(
            self.files + other.files,
            [*self.ids, *other.ids][:SHOWN_IDS],
            self.asked_ids | other.asked_ids,
            self.keys | other.keys,
            self.prefixes | other.prefixes,
            self.erased_before + other.erased_before,
            self.tokens + other.tokens,
        )


@dataclass(frozen=True)
class Matcher:
    """Finds documents that have one of `ids`, hold a word, or are `copies` of such."""

    ids: list[str]
    pattern: Pattern | None  # for ids and labels
    text_pattern: Pattern | None
    erased: Erased | None  # by an earlier erasure, and so in no model
    copies: Erased | None = None
    searched: frozenset[str] = frozenset()  # files whose text has been searched as it is written
    changed: frozenset[str] = frozenset()  # files whose default ids are now other documents'

    def find(self, documents: Documents) -> Found:
        ids = documents.places["document_id"]
        is_asked = pc.is_in(ids, pa.array(self.ids, ids.type)).to_numpy()
        if self.changed:
            is_own = np.array([*map(bool, own_ids(documents))], bool)
            is_asked = is_asked & (is_own | ~_is_from(documents, self.changed))
        matches = is_asked | self._has_word(documents)
        if self.copies:
            matches |= self.copies.among(documents)
        is_old = matches & self.erased.among(documents) if self.erased else matches & False
        chosen = documents.select(matches & ~is_old)
        keys = keys_of(chosen)
        # An id may be shared, as a customer's is. But without words, a document has no other key.
        keys[~is_asked[matches & ~is_old] & (chosen.tokens.lengths > 0), ID] = 0
        return Found(
            Counter(chosen.places["file"].to_pylist()),
            chosen.places["document_id"][:SHOWN_IDS].to_pylist(),
            set(ids.filter(is_asked).to_pylist()),
            in_hexadecimal(keys),
            set(_prefixes(chosen.tokens.words).flatten().to_pylist()),
            int(is_old.sum()),
            len(chosen.tokens.ids),
        )

    def _has_word(self, documents: Documents) -> NDArray[np.bool_]:
        """In its text, in an id of the user's own, or in a label."""
        found, places = np.zeros(len(documents.tokens), bool), documents.places
        if self.text_pattern:
            found |= holds(texts_of(documents), self.text_pattern)
            found &= ~_is_from(documents, self.searched)
        if self.pattern:
            found |= holds(pa.array(own_ids(documents), pa.string()), self.pattern)
        if self.pattern and "labels" in places.column_names:
            found |= holds(pc.binary_join(places["labels"].combine_chunks(), " "), self.pattern)
        return found


def _is_from(documents: Documents, files: frozenset[str]) -> NDArray[np.bool_]:
    names = documents.places["file"].cast(pa.string())
    return pc.is_in(names, pa.array(files, pa.string())).to_numpy()


def pattern_for(words: Iterable[str], tokenizer: Tokenizer, whole: bool = False) -> Pattern | None:
    """Matches each word as it was typed, and as the tokenizer spells it, in any letter case.

    It may stand beside anything but a letter or a digit, as in `smith's` or `jo_smith`. One that
    must be `whole`, as an item must, stands between spaces. In a script without spaces it may
    stand anywhere, since the tokenizer may have parted the text elsewhere.
    """
    choices, edge = set(), " " if whole else _GAP
    for word in words:
        tokens = tokenizer.tokenize(word)
        is_masked = any(token.startswith("<") for token in tokens)  # and so like any other's
        for spelled in word, " ".join(tokens) * (not is_masked):
            split = pc.split_pattern_regex(pa.scalar(spelled), f"{edge}+").as_py()
            if not (pieces := [*filter(None, split)]):
                continue
            if not whole and holds(pa.array([spelled]), [_UNSPACED])[0]:
                choices.add(f"{_GAP}*".join(map(re.escape, "".join(pieces))))
            else:
                joined = f"{edge}+".join(map(re.escape, pieces))
                choices.add(f"(?:^|{edge}){joined}(?:$|{edge})")
    return [f"(?i){choice}" for choice in sorted(choices)] or None


def holds(strings: pa.Array | pa.ChunkedArray, pattern: Pattern | None) -> NDArray[np.bool_]:
    found = np.zeros(len(strings), bool)
    for choice in pattern or ():
        found |= pc.match_substring_regex(strings, choice).fill_null(False).to_numpy(False)
    return found


def is_made_of(tokens: pa.Array, prefixes: list[str]) -> NDArray[np.bool_]:
    """Which words or n-grams have only pieces that start as some erased word does.

    That is loose on purpose: an earlier tokenizer may have spelled the same word another way.
    """
    pieces = _prefixes(tokens)
    flat = pieces.flatten()
    is_other = ~pc.is_in(flat, pa.array(["", *prefixes], flat.type)).to_numpy(False)
    owners = pc.list_parent_indices(pieces).to_numpy()
    return np.bincount(owners[is_other], minlength=len(tokens)) == 0


def _prefixes(tokens: pa.Array) -> pa.ListArray:
    pieces = pc.split_pattern_regex(pc.utf8_lower(tokens), f"{_GAP}+")
    return pa.ListArray.from_arrays(
        pieces.offsets, pc.utf8_slice_codeunits(pieces.values, 0, _PREFIX)
    )
