"""Finding words with ICU's word breaker. docs/tokenizer.md lists where we depart from it."""

import unicodedata
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from icu4py.breakers import WordBreaker
from numpy.typing import NDArray

from sparknlp_embed.config.corpus import TextSettings
from sparknlp_embed.errors import InputError
from sparknlp_embed.text.characters import fold, normalize
from sparknlp_embed.text.emoji import EMOJI

_ALWAYS_KEPT = ("c++", "c#")
_MASK = r"[\ufdd0-\ufdd3]"  # see masks.py
_STAND_IN = "\ufdef"  # for a word that ICU must not see; `normalize` clears text of it

_LETTER = r"[\p{WB=ALetter}\p{WB=Hebrew_Letter}\p{M}--\p{Hangul}\ufe0f\u20e3]"
_DIGIT = r"\p{WB=Numeric}"
# ICU would join across these, as in `snake_case`, `3.14` and `the end.Next`.
_JOINERS = regex.compile(r"[.,:;⁄\p{Pc}\u202f]")
# It would part `1990's` and `b'2`, but joins at an underscore, which is put there meanwhile.
_BESIDE_A_DIGIT = regex.compile(
    rf"'(?:(?<={_DIGIT}')(?={_LETTER})|(?<={_LETTER}')(?={_DIGIT}))", regex.VERSION1
)
# In these languages an apostrophe stands between two words, as in `l'école`.
_ELIDING = {"ca", "fr", "it"}
_ELISION = regex.compile(r"(?i)'(?<=\p{L}')(?<!aujourd')(?=\p{L})")
# What a segment must hold to be a token, by `text.punctuation`.
_TOKEN = {
    "drop": regex.compile(rf"[\pL\pN{_STAND_IN}]"),
    "keep": regex.compile(rf"[\pL\pN{_STAND_IN}]|^[\pP\pS]"),
}


def kept_words(settings: TextSettings) -> tuple[str, ...]:
    """The words that stay whole, normalized as text is. Refuses one that cannot."""
    words = [normalize(word, settings).strip() for word in settings.keep_words]
    if bad := [word for word in words if len(word.split()) != 1]:
        raise InputError(f"text.keep_words cannot hold {bad[0]!r}: an entry is one word.")
    return *_ALWAYS_KEPT, *words


def split_words(fragments: list[str], settings: TextSettings) -> pa.ListArray:
    """The normalized words of each fragment. No fragment may hold a line break."""
    # One long string lets each rule run once in C, rather than once for each fragment.
    text = normalize("".join(f"{fragment}\n" for fragment in fragments), settings)
    if settings.pretokenized:
        lines = fold(text, settings).split("\n")[:-1]
        return pa.array([line.split() for line in lines], pa.list_(pa.large_string()))
    pieces = _whole_words(kept_words(settings)).split(text)
    segments = _segments(fold(f" {_STAND_IN} ".join(pieces[::2]), settings), settings)
    is_token = _matching(segments, _TOKEN[settings.punctuation])
    words, whole = (
        segments.filter(is_token),
        [word if "\ufe0f" in word else fold(word, settings) for word in pieces[1::2]],
    )
    if whole:
        words = pc.replace_with_mask(words, pc.equal(words, _STAND_IN), pa.array(whole, words.type))
    ends = np.cumsum(is_token)[pc.equal(segments, "\n").to_numpy(False)]
    return pa.ListArray.from_arrays(np.append(0, ends), words)


def _matching(strings: pa.Array, pattern: regex.Pattern[str]) -> NDArray[np.bool_]:
    """Arrow would compile the pattern on every call, which takes longer than a whole query."""
    encoded = strings.dictionary_encode()
    found = [pattern.search(string) is not None for string in encoded.dictionary.to_pylist()]
    return np.array(found, bool)[encoded.indices.to_numpy()]


def _segments(text: str, settings: TextSettings) -> pa.Array:
    """The words of `text`, and all that lies between them."""
    if not _ELIDING.isdisjoint(settings.languages):
        text = _ELISION.sub(" ", text)
    text = _BESIDE_A_DIGIT.sub("_", _JOINERS.sub(r" \g<0> ", text))
    segments = pa.array(list(WordBreaker(text, settings.language)), pa.large_string())
    if "_" not in text:
        return segments
    return pc.if_else(pc.equal(segments, "_"), segments, pc.replace_substring(segments, "_", "'"))


@lru_cache
def _whole_words(kept: tuple[str, ...]) -> regex.Pattern[str]:
    """A pattern whose one group is a kept word, an emoji or a mask's placeholder."""

    def bounded(word: str) -> str:
        """`c++11` holds `c++`, but `e-mail2` does not hold `e-mail`."""
        is_open = unicodedata.category(word[-1])[0] in "PS"
        # Looking back only after a match is several times faster.
        before = f"(?<!(?:{_LETTER}|{_DIGIT}).{{{len(word)}}})"
        return f"(?i-f:{regex.escape(word)}){before}(?!{_LETTER}{'' if is_open else f'|{_DIGIT}'})"

    words = "|".join(map(bounded, sorted(kept, key=len, reverse=True)))
    return regex.compile(f"({words}|{EMOJI}|{_MASK})", regex.VERSION1)
