"""The one tokenizer, used on Spark and in queries alike.

Work on every token is limited to three vectorized steps: cut at ASCII punctuation, hash the
fragments, and look them up again. Everything else runs once for each distinct fragment.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparknlp_embed.config.settings import TextSettings
from sparknlp_embed.text.markup import strip_html
from sparknlp_embed.text.words import split_words

# Maps every ASCII byte that cannot be part of a word to a space.
_SPACES = bytes(b if b > 127 or chr(b).isalnum() or chr(b) == "'" else 32 for b in range(256))


@dataclass(frozen=True)
class Tokenized:
    """The words of several texts. Text `i` is `words[ids[offsets[i] : offsets[i + 1]]]`."""

    words: pa.Array
    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]

    def to_lists(self) -> list[list[str]]:
        return pa.LargeListArray.from_arrays(self.offsets, self.words.take(self.ids)).to_pylist()

    def replace_words(self, replacements: pa.ListArray) -> "Tokenized":
        """Put each distinct word's list of replacements, which may be empty, in its place."""
        encoded = replacements.flatten().dictionary_encode()
        expanded = pa.ListArray.from_arrays(replacements.offsets, encoded.indices).take(self.ids)
        offsets = expanded.offsets.to_numpy()[self.offsets].astype(np.int64)
        return Tokenized(encoded.dictionary, expanded.values.to_numpy(), offsets)


@dataclass(frozen=True)
class Tokenizer:
    """Splits text into normalized words."""

    settings: TextSettings = field(default_factory=TextSettings)

    def tokenize(self, text: str) -> list[str]:
        """The words of one text."""
        return self.encode([text]).to_lists()[0]

    def encode(self, texts: Sequence[str | None] | pa.Array) -> Tokenized:
        """The words of many texts, as ids into their own dictionary. `None` is an empty text."""
        column = pa.array(texts, pa.large_string()).fill_null("")
        if self.settings.strip_html:
            column = strip_html(column)
        fragments = self._cut(column)
        return fragments.replace_words(self._words_of(fragments.words))

    def _cut(self, texts: pa.Array) -> Tokenized:
        _, offsets, data = texts.buffers()
        table = _SPACES.lower() if self.settings.lowercase else _SPACES
        spaced = pa.py_buffer(data.to_pybytes().translate(table))
        texts = pa.Array.from_buffers(
            texts.type, len(texts), [None, offsets, spaced], offset=texts.offset
        )
        lists = pc.ascii_split_whitespace(texts)
        encoded = lists.values.dictionary_encode()
        return Tokenized(
            encoded.dictionary,
            encoded.indices.to_numpy(),
            lists.offsets.to_numpy().astype(np.int64),
        )

    def _words_of(self, fragments: pa.Array) -> pa.ListArray:
        """Each fragment's words. One of ASCII letters and digits is a word as it stands."""
        simple = pa.ListArray.from_arrays(np.arange(len(fragments) + 1), fragments)
        unusual = pc.invert(pc.ascii_is_alnum(fragments))
        words = split_words(fragments.filter(unusual).to_pylist(), self.settings.lowercase)
        positions = np.arange(len(fragments))
        positions[unusual.to_numpy(zero_copy_only=False)] = len(fragments) + np.arange(len(words))
        return pa.concat_arrays([simple, pa.array(words, simple.type)]).take(positions)
