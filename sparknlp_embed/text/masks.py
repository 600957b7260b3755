"""Replacing URLs, emails, numbers and users' own patterns by placeholders."""

import pyarrow as pa
import pyarrow.compute as pc

from sparknlp_embed.config.settings import TextSettings
from sparknlp_embed.errors import InputError
from sparknlp_embed.text.words import normalize

# Until the text is split, a placeholder is one of Unicode's noncharacters, which no rule alters.
PLACEHOLDERS = {"\ufdd0": "<masked>", "\ufdd1": "<url>", "\ufdd2": "<email>", "\ufdd3": "<number>"}
_MARKS = {word: f" {mark} " for mark, word in PLACEHOLDERS.items()}

_LABEL = r"[\pL\pN\pM_-]+"
# In order: a URL may hold an email address, and either may hold a number.
_BUILT_IN = {
    "urls": (r"\b(?:[a-z][a-z0-9+]*://|www\.)[^\s\pZ<>\"]+", "<url>"),
    "emails": (rf"[\pL\pN\pM._%+'-]+@{_LABEL}(?:\.{_LABEL})+", "<email>"),
    "numbers": (r"\p{Nd}+(?:[.,]\p{Nd}+)*", "<number>"),
}


def check_patterns(settings: TextSettings) -> None:
    for pattern in settings.mask_patterns:
        try:
            matches_nothing = pc.match_substring_regex(pa.array([""]), pattern).true_count
        except pa.ArrowInvalid as error:
            raise InputError(
                f"text.mask_patterns cannot hold {pattern!r}: {error}.\n"
                "Patterns are RE2's: like Python's, without look-arounds and back-references."
            ) from None
        if matches_nothing:
            raise InputError(f"text.mask_patterns cannot hold {pattern!r}: it matches empty text.")


def mask(texts: pa.Array, settings: TextSettings) -> pa.Array:
    rules = [(pattern, "<masked>") for pattern in settings.mask_patterns]
    rules += [rule for name, rule in _BUILT_IN.items() if name in settings.mask]
    if not rules:
        return texts
    # Or wide digits and soft hyphens would slip past a pattern, to be stored in their plain form.
    unusual = pc.invert(pc.string_is_ascii(texts))
    plain = [normalize(text, settings) for text in texts.filter(unusual).to_pylist()]
    texts = pc.replace_with_mask(texts, unusual, pa.array(plain, texts.type))
    for pattern, word in rules:
        texts = pc.replace_substring_regex(texts, f"(?i){pattern}", _MARKS[word])
    return texts
