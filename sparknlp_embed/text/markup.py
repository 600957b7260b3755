"""Removing HTML and a terminal's escape sequences from text that may or may not hold any."""

import html
import re

import pyarrow as pa
import pyarrow.compute as pc

from sparknlp_embed.text.fragments import content_of

_ELEMENTS = (
    "a|abbr|address|article|aside|b|big|blockquote|body|br|button|caption|center|cite|code|dd|del|"
    "details|div|dl|dt|em|figcaption|figure|font|footer|form|h[1-6]|head|header|hr|html|i|iframe|"
    "img|input|ins|kbd|label|li|link|main|mark|meta|nav|noscript|ol|option|p|pre|q|s|script|"
    "section|select|small|span|strike|strong|style|sub|summary|sup|table|tbody|td|tfoot|th|thead|"
    "title|tr|tt|u|ul|wbr"
)
_NAME = r"[a-z][\w:-]*"
_ATTRIBUTE = rf"""\s+{_NAME}\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'<>]+)"""
_BARE = rf"\s+{_NAME}"

# A tag is a known element, a closing tag, or has an attribute with a value. So `a<b and c>d`,
# `vector<int>` and `<unk>` keep their words.
_MARKUP = "(?is)" + "|".join(
    [
        r"<!--.*?-->|<!doctype[^<>]*>|<\?xml[^<>]*>",
        r"<script\b[^<>]*>.*?</script\s*>|<style\b[^<>]*>.*?</style\s*>",
        rf"<(?:{_ELEMENTS})\s*>|</{_NAME}\s*>|<{_NAME}\s*/>",
        rf"<{_NAME}(?:{_BARE})*{_ATTRIBUTE}(?:{_ATTRIBUTE}|{_BARE})*\s*/?>",
    ]
)
# These only style their text, and may stand inside a word.
_INLINE = rf"(?i)</?(?:b|em|font|i|mark|strong|u|wbr)(?:{_ATTRIBUTE})*\s*/?>"
# The semicolon is required: in a URL, `&copy=1` is not a copyright sign.
_ENTITY = r"&(?:[a-zA-Z][a-zA-Z0-9]{1,31}|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});"

# Of ECMA-48: a control sequence, a string such as a link or a title, and the short ones.
_STYLE = r"\x1b\[[0-9;:]*[mK]"  # colours, which may stand inside a word
_ESCAPE = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-~]"


def strip_escapes(texts: pa.Array) -> pa.Array:
    """Remove each escape sequence, such as those that colour a log."""
    if b"\x1b" not in content_of(texts).to_pybytes():
        return texts
    escaped = pc.match_substring_regex(texts, r"\x1b")
    stripped = pc.replace_substring_regex(texts.filter(escaped), _STYLE, "")
    return pc.replace_with_mask(texts, escaped, pc.replace_substring_regex(stripped, _ESCAPE, " "))


def strip_html(texts: pa.Array) -> pa.Array:
    """Remove each tag, and replace each entity by its character."""
    content = content_of(texts).to_pybytes()
    if b"<" not in content and b"&" not in content:
        return texts
    tagged = pc.match_substring_regex(texts, "<")
    if tagged.true_count:
        stripped = pc.replace_substring_regex(texts.filter(tagged), _INLINE, "")
        stripped = pc.replace_substring_regex(stripped, _MARKUP, " ")
        texts = pc.replace_with_mask(texts, tagged, stripped)
    escaped = pc.match_substring_regex(texts, _ENTITY)
    if escaped.true_count:
        decoded = [
            re.sub(_ENTITY, lambda entity: html.unescape(entity[0]), text)
            for text in texts.filter(escaped).to_pylist()
        ]
        texts = pc.replace_with_mask(texts, escaped, pa.array(decoded, texts.type))
    return texts
