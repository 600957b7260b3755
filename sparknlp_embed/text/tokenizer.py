"""The one tokenizer, used on Spark and in queries alike."""

import json
from collections.abc import Iterable, Sequence
from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparknlp_embed.config.corpus import TextSettings
from sparknlp_embed.text.fragments import content_of, cut, split_texts
from sparknlp_embed.text.long_texts import (
    LONG_TEXT,
    chunks_of,
    encode_in_pieces,
    without_long_tokens,
)
from sparknlp_embed.text.markup import strip_escapes, strip_html
from sparknlp_embed.text.masks import mask, masked_tokens, user_rules
from sparknlp_embed.text.morphology import base_forms, final_forms, folds_late
from sparknlp_embed.text.phrases import join_phrases
from sparknlp_embed.text.stop_words import are_stop_words, stop_list_of
from sparknlp_embed.text.token_lists import TOKEN_LISTS, Text, known_spelling, texts_and_lists
from sparknlp_embed.text.tokenized import Tokenized
from sparknlp_embed.text.words import kept_words

# Raise it with any change to the words that some input gives. See corpus/revision.py.
REVISION = 2


class Tokenizer:
    """Splits text into normalized words. Give it `text` settings, whole or as keywords."""

    revision = REVISION  # the one under which the model's words last changed
    for_token_lists = False  # whether the model knows only those, so that text is not respelled
    known_words: frozenset[str] = frozenset()  # looked up as written, before any tokenizing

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
            kept_words(self.settings)
            if self.settings.stemming or self.settings.lemmatization:
                base_forms(["a"], self.settings)
            stop_list = stop_list_of(self.settings)
        self.stop_list = list(stop_list)

    @classmethod
    def from_json(cls, content: str | bytes) -> Tokenizer:
        """The tokenizer that a `tokenizer.json` holds."""
        saved = json.loads(content)
        tokenizer = cls(TextSettings(**saved["settings"]), saved["stop_list"], saved["phrase_list"])
        return tokenizer.replacing(
            revision=saved.get("revision", 1),
            for_token_lists=saved.get("for_token_lists", False),
            known_words=frozenset(saved.get("known_words", ())),
        )

    def to_json(self) -> str:
        """Everything that decides the words, so that no other file is needed."""
        saved = {
            "settings": self.settings.model_dump(mode="json"),
            "revision": self.revision,
            "for_token_lists": self.for_token_lists,
            "stop_list": self.stop_list,
            "phrase_list": self.phrase_list.to_pylist(),
            "known_words": sorted(self.known_words),
        }
        return json.dumps(saved, ensure_ascii=False, indent=1) + "\n"

    def replacing(self, **attributes: Any) -> Self:
        """A copy with another `revision`, `for_token_lists` or `known_words`."""
        changed = copy(self)
        vars(changed).update(attributes)
        return changed

    def knowing(self, vocabulary: Sequence[str]) -> Self:
        """A copy that leaves each word of `vocabulary` as it is written."""
        words, _ = texts_and_lists(vocabulary)
        split = cut(words) if self.for_token_lists else self._split(self._cleaned(words))
        spelled = pc.binary_join(split.to_arrow(), pa.scalar("\0", words.type))
        changed = words.filter(pc.not_equal(spelled, words))
        return self.replacing(known_words=frozenset(changed.to_pylist()))

    @cached_property
    def phrase_list(self) -> pa.Array:
        """Made on first use: pyarrow then imports pandas, which most queries can do without."""
        return pa.array(self._phrases, pa.large_string())

    def tokenize(self, text: Text) -> list[str]:
        """The words of one text."""
        return self.encode([text]).to_lists()[0]

    def encode(self, texts: Sequence[Text] | pa.Array) -> Tokenized:
        """The words of many texts, as ids into their own dictionary.

        `None` is an empty text. A list is a text whose tokens are its elements, as they stand.
        """
        return without_long_tokens(self.encode_columns(*texts_and_lists(texts)))[0]

    def encode_columns(self, texts: pa.Array, lists: pa.Array | None = None) -> Tokenized:
        """Each row's words, and then the tokens of its list. Overlong tokens are still there."""
        if lists is not None and not len(content_of(texts)):
            return self._as_written(Tokenized.of(lists))
        batches, start = [], 0
        lengths = pc.binary_length(texts).to_numpy() if texts.nbytes > LONG_TEXT else np.zeros(0)
        for row in np.flatnonzero(lengths > LONG_TEXT).tolist():
            batches += [self._encode(texts[start:row]), self.encode_chunks(chunks_of(texts[row]))]
            start = row + 1
        tokens = Tokenized.stacked([*batches, self._encode(texts[start:])])
        return (
            tokens if lists is None else tokens.followed_by(self._as_written(Tokenized.of(lists)))
        )

    def encode_chunks(self, chunks: Iterable[str]) -> Tokenized:
        """As `encode_columns`, for one long text that comes in chunks of any size."""
        return encode_in_pieces(
            chunks, lambda texts: self._encode(pa.array(texts, pa.large_string()))
        )

    def _encode(self, texts: pa.Array) -> Tokenized:
        if not self.known_words:
            return self._tokenize(texts)
        # A known word may hold a space or look like a tag, so it is found only as a whole text.
        stripped = [text.strip() for text in texts.to_pylist()]
        whole = [[text] if text in self.known_words else [] for text in stripped]
        others = pc.if_else(pa.array(map(bool, whole), pa.bool_()), "", texts)
        known = Tokenized.of(pa.array(whole, TOKEN_LISTS))
        return self._tokenize(others).followed_by(self._as_written(known))

    def _tokenize(self, texts: pa.Array) -> Tokenized:
        if self.for_token_lists:
            return self._as_written(cut(texts))
        settings, texts = self.settings, mask(self._cleaned(texts), self.settings)
        tokens = self._split_around_known_words(texts) if self.known_words else self._split(texts)
        changes_words = settings.stemming or folds_late(settings)
        if changes_words or self.stop_list or settings.mask or settings.mask_patterns:
            tokens = tokens.keep_words(~are_stop_words(tokens.words, self.stop_list, self.settings))
            tokens = tokens.respelled(final_forms(tokens.words, settings))
        return join_phrases(tokens, self.phrase_list) if len(self.phrase_list) else tokens

    def _as_written(self, tokens: Tokenized) -> Tokenized:
        """Only stop words and masks apply. They take tokens away, and respell none."""
        is_empty = pc.equal(tokens.words, "").to_numpy(False)
        tokens = tokens.keep_words(
            ~is_empty & ~are_stop_words(tokens.words, self.stop_list, self.settings)
        )
        if self.settings.mask or self.settings.mask_patterns:
            return tokens.respelled(masked_tokens(tokens.words, self.settings))
        return tokens

    def _cleaned(self, texts: pa.Array) -> pa.Array:
        texts, settings = strip_escapes(texts), self.settings
        return strip_html(texts) if settings.strip_html and not settings.pretokenized else texts

    def _split(self, texts: pa.Array) -> Tokenized:
        unfolded = {"lowercase": False, "strip_accents": False} if folds_late(self.settings) else {}
        return split_texts(texts, self.settings.model_copy(update=unfolded))

    def _split_around_known_words(self, texts: pa.Array) -> Tokenized:
        fragments = cut(pc.replace_substring(texts, "\N{NO-BREAK SPACE}", " "))
        lowercase = self.settings.lowercase
        spellings = (
            known_spelling(fragment, self.known_words, lowercase)
            for fragment in fragments.words.to_pylist()
        )
        words = self._split(fragments.words).to_arrow()
        known = pa.array([spelling and [spelling] for spelling in spellings], words.type)
        return fragments.replace_words(pc.coalesce(known, words))
