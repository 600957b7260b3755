"""The one tokenizer, used on Spark and in queries alike.

Work on every token is limited to three vectorized steps: cut at ASCII punctuation, hash the
fragments, and look them up again. Everything else runs once for each distinct fragment.
"""

import json
import logging
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparknlp_embed.config.corpus import TextSettings
from sparknlp_embed.text.markup import strip_html
from sparknlp_embed.text.masks import PLACEHOLDERS, mask, user_rules
from sparknlp_embed.text.morphology import base_forms
from sparknlp_embed.text.phrases import join_phrases
from sparknlp_embed.text.stop_words import listed_stop_words
from sparknlp_embed.text.tokenized import Tokenized
from sparknlp_embed.text.words import split_words

log = logging.getLogger(__name__)

_BYTES = bytes(range(256))
# Maps every ASCII byte that cannot be part of a word to a space.
_SPACES = bytes(b if b > 127 or chr(b).isalnum() or chr(b) == "'" else 32 for b in _BYTES)


class Tokenizer:
    """Splits text into normalized words. Give it `text` settings, whole or as keywords."""

    def __init__(
        self,
        settings: TextSettings | None = None,
        stop_list: Sequence[str] | None = None,
        phrase_list: Sequence[str] = (),
        **text_settings: Any,
    ):
        self.settings = TextSettings.model_validate(dict(settings or {}) | text_settings)
        self._phrases = phrase_list
        if stop_list is None:  # a new tokenizer, not a saved one
            self.settings.check()
            user_rules(self.settings)
            if self.settings.stemming or self.settings.lemmatization:
                base_forms(["a"], self.settings)
            stop_list = self._stop_list()
        self.stop_list = list(stop_list)

    @classmethod
    def from_json(cls, content: str | bytes) -> Tokenizer:
        """The tokenizer that a `tokenizer.json` holds."""
        saved = json.loads(content)
        return cls(TextSettings(**saved["settings"]), saved["stop_list"], saved["phrase_list"])

    @cached_property
    def phrase_list(self) -> pa.Array:
        """Made on first use: pyarrow then imports pandas, which most queries can do without."""
        return pa.array(self._phrases, pa.large_string())

    def to_json(self) -> str:
        """Everything that decides the words, so that no other file is needed."""
        saved = {
            "settings": self.settings.model_dump(mode="json"),
            "stop_list": self.stop_list,
            "phrase_list": self.phrase_list.to_pylist(),
        }
        return json.dumps(saved, ensure_ascii=False, indent=1) + "\n"

    def tokenize(self, text: str) -> list[str]:
        """The words of one text."""
        return self.encode([text]).to_lists()[0]

    def encode(self, texts: Sequence[str | None] | pa.Array) -> Tokenized:
        """The words of many texts, as ids into their own dictionary. `None` is an empty text."""
        if isinstance(texts, str):
            raise TypeError("expected a list of texts, but got one string")
        settings = self.settings
        column = pa.array(texts, pa.large_string(), from_pandas=True).fill_null("")
        if isinstance(column, pa.ChunkedArray):
            column = column.combine_chunks()
        if settings.strip_html and not settings.pretokenized:
            column = strip_html(column)
        tokens = self._split(mask(column, settings))
        masks = settings.mask or settings.mask_patterns
        if masks or self.stop_list or settings.stemming or settings.lemmatization:
            tokens = tokens.replace_words(self._final_forms(tokens.words))
        return join_phrases(tokens, self.phrase_list) if len(self.phrase_list) else tokens

    def _stop_list(self) -> list[str]:
        """The stop words, normalized. An entry of several words is dropped, not split."""
        entries, is_user_list = listed_stop_words(self.settings)
        spelled = self._split(pa.array(entries, pa.large_string())).to_lists()
        if is_user_list and (several := [" ".join(words) for words in spelled if len(words) > 1]):
            log.warning(
                f'{len(several)} of text.stop_words are several words, such as "{several[0]}", and '
                "are not used. Put one on each line."
            )
        return sorted({words[0].lower() for words in spelled if len(words) == 1})

    def _split(self, texts: pa.Array) -> Tokenized:
        settings = self.settings
        table = _BYTES if settings.pretokenized or settings.punctuation == "keep" else _SPACES
        _, offsets, data = texts.buffers()
        spaced = data.to_pybytes().translate(table.lower() if settings.lowercase else table)
        lists = pc.ascii_split_whitespace(
            pa.Array.from_buffers(
                texts.type, len(texts), [None, offsets, pa.py_buffer(spaced)], offset=texts.offset
            )
        )
        encoded = lists.values.dictionary_encode()
        bounds = lists.offsets.to_numpy().astype(np.int64)
        fragments = Tokenized(encoded.dictionary, encoded.indices.to_numpy(), bounds)
        return fragments.replace_words(self._words_of(fragments.words))

    def _words_of(self, fragments: pa.Array) -> pa.ListArray:
        """Each fragment's words. One of ASCII letters and digits is a word as it stands."""
        simple = pa.ListArray.from_arrays(np.arange(len(fragments) + 1), fragments)
        unusual = pc.invert(pc.ascii_is_alnum(fragments))
        words = split_words(fragments.filter(unusual).to_pylist(), self.settings)
        positions = np.arange(len(fragments))
        positions[unusual.to_numpy(zero_copy_only=False)] = len(fragments) + np.arange(len(words))
        return pa.concat_arrays([simple, pa.array(words, simple.type)]).take(positions)

    def _final_forms(self, words: pa.Array) -> pa.ListArray:
        """For each word, nothing if it is a stop word, or else its placeholder, stem or lemma."""
        lowered = words if self.settings.lowercase else pc.utf8_lower(words)
        kept = pc.invert(pc.is_in(lowered, pa.array(self.stop_list, words.type)))
        plain = forms = words.filter(kept).to_pylist()
        if self.settings.stemming or self.settings.lemmatization:
            forms = base_forms(plain, self.settings)
        forms = [PLACEHOLDERS.get(word, form) for word, form in zip(plain, forms, strict=True)]
        offsets = np.concatenate([[0], np.cumsum(kept.to_numpy(zero_copy_only=False))])
        return pa.ListArray.from_arrays(offsets, pa.array(forms, words.type))
