"""Knowing an erased document when it comes again, from hashes alone.

A document has up to three keys. That of its text outlasts a change of the tokenizer. That of its
words needs no text, which a store does not keep, and outlasts small changes to it. That of an id
of the user's own outlasts any.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparknlp_embed.store.erasures import read_erasures
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.parts import Documents
from sparknlp_embed.text.hashed_terms import Keys, text_keys

TEXT, WORDS, ID = range(3)


@dataclass(frozen=True)
class Erased:
    keys: Keys

    @classmethod
    def of(cls, keys: Iterable[str]) -> Erased:
        return cls(np.array([int(key, 16) for key in keys], np.uint64))

    @classmethod
    def read(cls, store: Store) -> Erased | None:
        """None if the store has erased nothing."""
        return cls.of(keys) if (keys := read_erasures(store).keys) else None

    def among(self, documents: Documents) -> NDArray[np.bool_]:
        return np.isin(keys_of(documents), self.keys).any(axis=1)


def keys_of(documents: Documents) -> Keys:
    """(documents, 3), with 0 for a key that a document lacks. Those without words are all alike."""
    places, tokens = documents.places, documents.tokens
    keys = np.zeros((len(tokens), 3), np.uint64)
    keys[:, TEXT] = [int(own[:16], 16) if own else 0 for own in places["text_hash"].to_pylist()]
    # Phrases are parted again, since a later run may learn other ones.
    parted = tokens.replace_words(pc.split_pattern(tokens.words, "_"))
    keys[:, WORDS] = text_keys(parted)
    keys[tokens.lengths == 0] = 0
    keys[:, ID] = [id_key(name) if name else 0 for name in own_ids(documents)]
    return keys


def own_ids(documents: Documents) -> list[str]:
    """Each id; but "" for a default one, which passes to another document when a file changes."""
    columns = (documents.places[name].to_pylist() for name in ("document_id", "file"))
    return [name * (not name.startswith(file)) for name, file in zip(*columns, strict=True)]


def id_key(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest())


def in_hexadecimal(keys: Keys) -> set[str]:
    return {f"{key:016x}" for key in keys[keys > 0].tolist()}


def texts_of(documents: Documents) -> pa.Array:
    """Each document's words, between spaces."""
    return pc.binary_join(documents.tokens.to_arrow(), pa.scalar(" ", pa.large_string()))
