"""Very long texts, which are tokenized a piece at a time, and the limit on a token's length."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparknlp_embed.text.tokenized import Tokenized

LONGEST_TOKEN = 1000  # characters
LONG_TEXT = 1 << 23  # bytes or characters

_PIECE = 1 << 21
_CONTEXT = 1 << 14  # the characters on each side of a cut that are looked at
_TRIES = 30
_GAP = re.compile(r"\s|[。，、.,;|]")

Encode = Callable[[list[str]], Tokenized]


def without_long_tokens(tokens: Tokenized) -> tuple[Tokenized, NDArray[np.int64]]:
    """The texts without their tokens of over `LONGEST_TOKEN`, and how many each has lost."""
    if tokens.words.nbytes <= LONGEST_TOKEN:
        return tokens, np.zeros(len(tokens), np.int64)
    kept = tokens.keep_words(pc.utf8_length(tokens.words).to_numpy() <= LONGEST_TOKEN)
    return kept, tokens.lengths - kept.lengths


def chunks_of(text: pa.LargeStringScalar) -> Iterator[str]:
    content = text.as_buffer()
    chunks = (content[start : start + _PIECE] for start in range(0, len(content), _PIECE))
    return codecs.iterdecode(map(bytes, chunks), "utf-8")


def encode_in_pieces(chunks: Iterable[str], encode: Encode) -> Tokenized:
    """The words of the one text that `chunks` make up."""
    pieces, text = [], ""
    for chunk in chunks:
        text += chunk
        while len(text) > _PIECE + 2 * _CONTEXT:
            place = _harmless_cut(text, encode)
            pieces.append(encode([text[:place]]))
            text = text[place:]
    return Tokenized.stacked([*pieces, encode([text])]).joined(len(pieces) + 1)


def _harmless_cut(text: str, encode: Encode) -> int:
    """A place to cut that parts no word, phrase, tag or masked passage, if one can be found."""
    place = _PIECE
    for start in range(_PIECE, _PIECE // 2, -_PIECE // (2 * _TRIES)):
        if gap := _GAP.search(text, start, start + _CONTEXT):
            place = gap.end()
            before, after = text[place - _CONTEXT : place], text[place : place + _CONTEXT]
            whole, left, right = encode([before + after, before, after]).to_lists()
            if whole == left + right:
                break
    return place
