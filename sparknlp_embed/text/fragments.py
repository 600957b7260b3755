"""From texts to words, quickly.

Work on every token is limited to three vectorized steps: cut at ASCII punctuation, hash the
fragments, and look them up again. Unicode's rules run once for each distinct fragment, and not at
all for one that is plain letters.
"""

import re
from collections.abc import Buffer
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparknlp_embed.config.corpus import TextSettings
from sparknlp_embed.text.bulk import uses_kernels
from sparknlp_embed.text.tokenized import Tokenized
from sparknlp_embed.text.words import kept_words, split_words

_BYTES = bytes(range(256))
_QUERY_BYTES = 4000
_IN_WORDS = "'`*"  # apostrophes, and the start of a keycap emoji
# Latin, Greek and Cyrillic letters that no rule changes but for a simple lower case.
_PLAIN = re.compile("[0-9A-Za-zÀ-ÖØ-öø-įıĴ-ľŁ-ňŊ-žΑ-ΡΤ-ώЀ-џ]+")


def split_texts(texts: pa.Array, settings: TextSettings) -> Tokenized:
    """The normalized words of each text."""
    keeps_all = settings.pretokenized or settings.punctuation == "keep"
    kept = None if keeps_all else _IN_WORDS + "".join(kept_words(settings))
    if len(texts) == 1 and texts.nbytes <= _QUERY_BYTES:
        return _split_query(_spaced(texts, kept, settings.lowercase).split(), settings)
    fragments = cut(texts, kept, settings.lowercase)
    return fragments.replace_words(_words_of(fragments.words, settings))


def _split_query(fragments: list[bytes], settings: TextSettings) -> Tokenized:
    """For one short text, Python's loops are done before Arrow's calls have been dispatched."""
    words_of = {}
    if others := [fragment for fragment in fragments if not fragment.isalnum()]:
        found = _words_of(pa.array(others, pa.large_string()), settings)
        words_of = dict(zip(others, found.to_pylist(), strict=True))
    words = [word for own in fragments for word in words_of.get(own, [own.decode()])]
    numbers: dict[str, int] = {}
    ids = np.array([numbers.setdefault(word, len(numbers)) for word in words], np.int32)
    return Tokenized(pa.array([*numbers], pa.large_string()), ids, np.array([0, len(ids)]))


def _spaced(texts: pa.Array, kept: str | None, lowercase: bool) -> bytes:
    data = content_of(texts).to_pybytes()
    table = _BYTES if kept is None else _spacing(kept + '"' * _has_quote_in_hebrew(data))
    return data.translate(table.lower() if lowercase else table)


def cut(texts: pa.Array, kept: str | None = None, lowercase: bool = False) -> Tokenized:
    """Cut at ASCII's white space; and if some are `kept`, at its other signs too."""
    offsets, spaced = _offsets(texts), _spaced(texts, kept, lowercase)
    if not uses_kernels(len(spaced)):
        return Tokenized.of(pc.ascii_split_whitespace(_strings(spaced, offsets - offsets[0])))
    from sparknlp_embed.text.kernels import split_at_spaces

    content = np.frombuffer(spaced, np.uint8)
    spellings, ends, ids, starts = split_at_spaces(content, offsets - offsets[0])
    return Tokenized(_strings(spellings.data, ends), ids, starts)


def _strings(content: Buffer, offsets: NDArray[np.int64]) -> pa.Array:
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(content)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)


def content_of(texts: pa.Array) -> pa.Buffer:
    """The bytes of large strings, one after another."""
    offsets = _offsets(texts)
    return texts.buffers()[2][offsets[0] : offsets[-1]]


def _offsets(texts: pa.Array) -> NDArray[np.int64]:
    return np.frombuffer(texts.buffers()[1], np.int64)[texts.offset :][: len(texts) + 1]


def _has_quote_in_hebrew(data: bytes) -> bool:
    """Between two Hebrew letters, `"` marks an abbreviation. Each starts with the byte D7."""
    if b'"\xd7' not in data:
        return False
    content = np.frombuffer(data, np.uint8)
    places = np.flatnonzero(content[2:] == 0xD7)
    return bool(((content[places] > 0x7F) & (content[places + 1] == ord('"'))).any())


@lru_cache
def _spacing(kept: str) -> bytes:
    """A table that maps each ASCII byte which cannot be part of a word to a space."""
    return bytes(b if b > 127 or chr(b).isalnum() or chr(b) in kept else 32 for b in _BYTES)


def _words_of(fragments: pa.Array, settings: TextSettings) -> pa.ListArray:
    is_plain = pc.ascii_is_alnum(fragments).to_numpy(False, writable=True)
    others = fragments.filter(~is_plain).to_pylist()
    if not settings.strip_accents:
        is_plain[~is_plain] = found = [_PLAIN.fullmatch(other) is not None for other in others]
        others = [other for other, is_found in zip(others, found, strict=True) if not is_found]
    plain = pc.utf8_lower(fragments) if settings.lowercase else fragments
    if not others:
        return pa.ListArray.from_arrays(np.arange(len(fragments) + 1), plain)
    words = split_words(others, settings)
    places = np.arange(len(fragments))
    places[~is_plain] = len(fragments) + np.arange(len(words))
    alone = pa.ListArray.from_arrays(np.arange(len(fragments) + 1), plain)
    return pa.concat_arrays([alone, words]).take(places)
