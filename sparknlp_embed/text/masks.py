"""Replacing URLs, emails, numbers and users' own patterns by placeholders."""

import unicodedata

import pyarrow as pa
import pyarrow.compute as pc
import regex

from sparknlp_embed.config.corpus import TextSettings
from sparknlp_embed.errors import InputError
from sparknlp_embed.text.words import UNSPACED_SCRIPTS, normalize

# Until the text is split, a placeholder is one of Unicode's noncharacters, which no rule alters.
PLACEHOLDERS = {"\ufdd0": "<masked>", "\ufdd1": "<url>", "\ufdd2": "<email>", "\ufdd3": "<number>"}
_MARKS = {word: f" {mark} " for mark, word in PLACEHOLDERS.items()}

Rule = tuple[regex.Pattern[str], str]  # a pattern, and the word for its matches

# In scripts without spaces, an address ends where the sentence goes on.
_LETTER = rf"[\w--[{UNSPACED_SCRIPTS}]]"
_LOCAL = rf"[{_LETTER}.%+'\-]"
_URL = rf"(?:[a-z][a-z0-9+]{{0,20}}://|(?<![a-z])www\.)[^\s<>\"\u3000-\u303f{UNSPACED_SCRIPTS}]+"
_EMAIL = rf"(?<!{_LOCAL}){_LOCAL}++@[{_LETTER}\-]+(?:\.[{_LETTER}\-]+)+"
# Each rule comes with a hint that every match contains. Arrow finds those texts much faster.
_BUILT_IN = {
    "urls": ((regex.compile(f"(?iV1){_URL}"), "<url>"), r"://|(?i)www\."),
    "emails": ((regex.compile(f"(?V1){_EMAIL}"), "<email>"), "@"),
}
_NUMBER = r"\p{Nd}+(?:[.,]\p{Nd}+)*"


def user_rules(settings: TextSettings) -> list[Rule]:
    """Compile `mask_patterns`, normalized as the text is. Refuses those that cannot work."""

    def spelled(character: regex.Match[str]) -> str:
        return regex.escape(normalize(character[0], settings))

    rules = []
    for pattern in settings.mask_patterns:
        composed = unicodedata.normalize("NFC", pattern)
        try:
            compiled = regex.compile(regex.sub(r"\P{ASCII}", spelled, composed), regex.IGNORECASE)
        except regex.error as error:
            raise InputError(f"text.mask_patterns cannot hold {pattern!r}: {error}.") from None
        if compiled.match(""):
            raise InputError(f"text.mask_patterns cannot hold {pattern!r}: it matches empty text.")
        rules.append((compiled, "<masked>"))
    return rules


def mask(texts: pa.Array, settings: TextSettings) -> pa.Array:
    """`texts`, with a placeholder for each match of the masks that the settings ask for."""
    if not settings.mask and not settings.mask_patterns:
        return texts
    # Normalize first, or wide digits and soft hyphens would slip past a pattern and be stored.
    unusual = pc.invert(pc.string_is_ascii(texts))
    plain = [normalize(text, settings) for text in texts.filter(unusual).to_pylist()]
    texts = pc.replace_with_mask(texts, unusual, pa.array(plain, texts.type))

    built_in = [_BUILT_IN[name] for name in _BUILT_IN if name in settings.mask]
    if rules := [rule for rule, _ in built_in] + user_rules(settings):
        hints = "" if settings.mask_patterns else "|".join(hint for _, hint in built_in)
        likely = pc.match_substring_regex(texts, hints)
        masked = [_mask_all(text, rules) for text in texts.filter(likely).to_pylist()]
        texts = pc.replace_with_mask(texts, likely, pa.array(masked, texts.type))
    if "numbers" in settings.mask:
        texts = pc.replace_substring_regex(texts, _NUMBER, _MARKS["<number>"])
    return texts


def _mask_all(text: str, rules: list[Rule]) -> str:
    """Mask all matches, merging overlaps. Each rule sees the original text, so none hides one."""
    matches = [(*match.span(), word) for pattern, word in rules for match in pattern.finditer(text)]
    pieces, done = [], 0
    for start, end, word in sorted(matches, key=lambda match: (match[0], -match[1])):
        if done <= start < end:
            pieces += [text[done:start], _MARKS[word]]
        done = max(done, end) if start < end else done
    return "".join([*pieces, text[done:]])
