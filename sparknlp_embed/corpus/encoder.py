"""Texts as integers, for neural models."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparknlp_embed.config.features import SequenceSettings
from sparknlp_embed.errors import InputError
from sparknlp_embed.store import schemas
from sparknlp_embed.store.artifacts import require_whole
from sparknlp_embed.store.layout import TOKENIZER, Store, read_tokenizer, table_file
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import Artifact
from sparknlp_embed.store.origin import Origin, refreshed
from sparknlp_embed.text.hashing import FIRST_ID, UNKNOWN_ID, hash_ids
from sparknlp_embed.text.padding import fit_length
from sparknlp_embed.text.token_lists import Text
from sparknlp_embed.text.tokenized import Tokenized, runs
from sparknlp_embed.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


@dataclass(frozen=True)
class Encoder:
    """Turns texts into ids: 0 is padding, 1 an unknown word, and the others the vocabulary's."""

    tokenizer: Tokenizer
    settings: SequenceSettings
    vocabulary: pa.Table  # id, token; the words that `max_words` admits
    origin: Origin[Encoder] | None = None

    @classmethod
    def load(cls, source: str | os.PathLike[str], **settings: Any) -> Encoder:
        """A store's encoder. `settings` override the `sequences` settings that it remembers."""
        origin = Origin[Encoder].of(source, _manifest_of, partial(cls.load, **settings))
        (store, version), artifact = Store.open(source), _manifest_of(os.fspath(source))
        remedy = (
            "The command prepare rebuilds the corpus."
            if version is None
            else "Name another version."
        )
        require_whole(store, artifact, remedy, only=["vocabulary", TOKENIZER])
        folder = store.root / artifact.folder
        chosen = SequenceSettings(**store.saved().settings.get("sequences", {}) | settings)
        encoder = cls.of(read_tokenizer(folder), table_file(folder / "vocabulary"), chosen)
        return replace(encoder, origin=origin)

    def refreshed(self) -> Encoder:
        """The encoder of the store's current vocabulary: this object, unless that has changed."""
        return refreshed(self, self.origin)

    @classmethod
    def of(cls, tokenizer: Tokenizer, vocabulary: Location, settings: SequenceSettings) -> Encoder:
        settings.check()
        return cls(
            tokenizer, settings, vocabulary.read_table(["id", "token"])[: settings.max_words]
        )

    @classmethod
    def hashing(cls, buckets: int, tokenizer: Tokenizer | None = None, **settings: Any) -> Encoder:
        """An encoder that needs no store."""
        chosen = SequenceSettings(hash_buckets=buckets, **settings)
        chosen.check()
        return cls(tokenizer or Tokenizer(), chosen, schemas.REGISTRY.empty_table())

    @property
    def size(self) -> int:
        """One more than the highest id: the rows that an embedding layer needs."""
        if self.settings.hash_buckets:
            return FIRST_ID + self.settings.hash_buckets
        return int(self.vocabulary["id"].to_numpy().max(initial=UNKNOWN_ID)) + 1

    def sequences(self, texts: Sequence[Text]) -> list[list[int]]:
        """Each text's ids, cut or padded if `length` is set."""
        return self.encode(self.tokenizer.encode(texts)).to_pylist()

    def padded(self, texts: Sequence[Text]) -> NDArray[np.int32]:
        """(texts, length). Without `length`, every text is padded to the longest."""
        tokens = self.tokenizer.encode(texts)
        length = self.settings.length or int(tokens.lengths.max(initial=1))
        settings = self.settings.model_copy(update={"length": length})
        lists = fit_length(self._ids(tokens), tokens.offsets, settings)
        return np.array(lists.values).reshape(len(tokens), length)

    def one_hot(self, text: Text) -> csr_matrix:
        """(positions, size): a row with a single 1 for each position of the text's sequence."""
        ids = self.encode(self.tokenizer.encode([text])).values
        return self._ones(pa.ListArray.from_arrays(np.arange(len(ids) + 1), ids))

    def multi_hot(self, texts: Sequence[Text]) -> csr_matrix:
        """(texts, size): a 1 for each word in a text's sequence."""
        return self._ones(hot_ids(self.encode(self.tokenizer.encode(texts))))

    def encode(self, tokens: Tokenized) -> pa.ListArray:
        return fit_length(self._ids(tokens), tokens.offsets, self.settings)

    def _ids(self, tokens: Tokenized) -> NDArray[np.int32]:
        if self.settings.hash_buckets:
            return hash_ids(tokens.words, self.settings.hash_buckets).take(tokens.ids)
        positions = pc.index_in(self.vocabulary["token"], tokens.words.cast(pa.string()))
        ids = np.full(len(tokens.words), UNKNOWN_ID, np.int32)
        ids[positions.drop_null().to_numpy()] = self.vocabulary["id"].filter(positions.is_valid())
        return ids.take(tokens.ids)

    def _ones(self, lists: pa.ListArray) -> csr_matrix:
        from scipy.sparse import csr_matrix

        ids, offsets = np.array(lists.values), np.array(lists.offsets)
        return csr_matrix((np.ones(len(ids), np.float32), ids, offsets), (len(lists), self.size))


def _manifest_of(source: str) -> Artifact:
    store, version = Store.open(source)
    artifact = store.corpus() if version is None else store.version(version)
    if artifact is None:
        raise InputError(f"{store.root} is empty: its first run has not finished.")
    return artifact


def hot_ids(sequences: pa.ListArray) -> pa.ListArray:
    """Each sequence's distinct ids, in order and without padding."""
    ids = sequences.values.to_numpy()
    keys = np.sort((pc.list_parent_indices(sequences).to_numpy() << 32 | ids)[ids > 0])
    keys = keys[runs(keys)[0]]
    offsets = np.searchsorted(keys >> 32, np.arange(len(sequences) + 1))
    return pa.ListArray.from_arrays(offsets, (keys & 0xFFFFFFFF).astype(np.int32))
