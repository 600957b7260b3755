"""Replacing URLs, emails, numbers and users' own patterns by placeholders."""

import time
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from sparknlp_embed.config.corpus import TextSettings
from sparknlp_embed.errors import InputError
from sparknlp_embed.text.characters import normalize
from sparknlp_embed.text.markup import strip_escapes, strip_html

# Until the text is split, a placeholder is one of Unicode's noncharacters, which no rule alters.
PLACEHOLDERS = {"\ufdd0": "<masked>", "\ufdd1": "<url>", "\ufdd2": "<email>", "\ufdd3": "<number>"}
_MARKS = {word: f" {mark} " for mark, word in PLACEHOLDERS.items()}

# A pattern may take this long, and longer for each character: 100 times what a sound one needs.
_SECONDS, _SECONDS_A_CHARACTER = 2.0, 5e-6

# In scripts without spaces, an address ends where the sentence goes on.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[\w--[{_UNSPACED}]]"
_LOCAL = rf"[{_LETTER}.%+'\-]"
_URL = rf"(?:[a-z][a-z0-9+]{{0,20}}://|(?<![a-z])www\.)[^\s<>\"\u3000-\u303f{_UNSPACED}]+"
_EMAIL = rf"(?<!{_LOCAL}){_LOCAL}++@[{_LETTER}\-]+(?:\.[{_LETTER}\-]+)+"
_NUMBER = r"\p{Nd}+(?:[.,]\p{Nd}+)*"
# What hides a match from a pattern, and not from a reader: a URL's `%40`, and the zero-width space.
_DISGUISE = regex.compile(r"%(?:25)*([2-7][0-9a-fA-F])|\u200b")
_DISGUISE_HINT = r"%[2-7][0-9a-fA-F]|\x{200b}"

Span = tuple[int, int, str]  # a match, and the word for it


@dataclass(frozen=True)
class Rule:
    name: str  # for a message
    pattern: regex.Pattern[str]
    word: str
    hint: str = ""  # every match holds it, and Arrow finds those texts much faster


_BUILT_IN = [
    Rule("urls", regex.compile(f"(?iV1){_URL}"), "<url>", r"://|(?i:www\.)"),
    Rule("emails", regex.compile(f"(?V1){_EMAIL}"), "<email>", "@"),
]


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
        rules.append(Rule(pattern, compiled, "<masked>"))
    return rules


def mask(texts: pa.Array, settings: TextSettings) -> pa.Array:
    """`texts`, with a placeholder for each match of the masks that the settings ask for."""
    if not settings.mask and not settings.mask_patterns:
        return texts
    # Normalize first, or wide digits and soft hyphens would slip past a pattern and be stored.
    unusual = pc.invert(pc.string_is_ascii(texts))
    plain = [normalize(text, settings) for text in texts.filter(unusual).to_pylist()]
    texts = pc.replace_with_mask(texts, unusual, pa.array(plain, texts.type))

    if rules := [rule for rule in _BUILT_IN if rule.name in settings.mask] + user_rules(settings):
        likely = pc.match_substring_regex(
            texts, "|".join([*(r.hint for r in rules), _DISGUISE_HINT])
        )
        chosen = texts.filter(likely).to_pylist()
        # Each rule sees the original text, so none hides a match from another.
        matches = zip(*(_matches(rule, chosen) for rule in rules), strict=True)
        masked = [_replaced(text, spans) for text, spans in zip(chosen, matches, strict=True)]
        texts = pc.replace_with_mask(texts, likely, pa.array(masked, texts.type))
    if "numbers" in settings.mask:
        texts = pc.replace_substring_regex(texts, _NUMBER, _MARKS["<number>"])
    return texts


def masked_tokens(tokens: pa.Array, settings: TextSettings) -> pa.Array:
    """Tokens that are not split, each as it is or, if it holds a match, as that placeholder."""
    marks = f"(?P<mark>[{''.join(PLACEHOLDERS)}])"
    found = pc.struct_field(pc.extract_regex(mask(tokens, settings), marks), "mark")
    places = pc.index_in(found, pa.array(PLACEHOLDERS, found.type))
    return pc.coalesce(pa.array(PLACEHOLDERS.values(), tokens.type).take(places), tokens)


def masked_quote(text: str, settings: TextSettings) -> str:
    """A piece of users' data as a message may quote it, since messages are stored."""
    if not settings.mask and not settings.mask_patterns:
        return text
    column = pa.array([text.encode(errors="replace")], pa.large_string())
    masked = mask(strip_html(strip_escapes(column)), settings)[0].as_py()
    return " ".join(PLACEHOLDERS.get(word, word) for word in masked.split())


def _matches(rule: Rule, texts: list[str]) -> Iterator[list[Span]]:
    """The rule's matches in each text, disguised or not."""
    seconds = _SECONDS
    for text in texts:
        seconds += len(text) * _SECONDS_A_CHARACTER
        start = time.thread_time()
        try:
            spans = [match.span() for match in rule.pattern.finditer(text, timeout=seconds)]
            if ("%" in text or "\u200b" in text) and _DISGUISE.search(text):
                plain, places = _undisguised(text)
                found = rule.pattern.finditer(plain, timeout=seconds)
                spans += [(places[match.start()], places[match.end()]) for match in found]
        except TimeoutError:
            raise InputError(
                f"the mask {rule.name} takes too long on a text of {len(text):,} characters.\n"
                "Write it so that no repeated group can match the same text in two ways."
            ) from None
        seconds = max(seconds - (time.thread_time() - start), 0)
        yield [(*span, rule.word) for span in spans]


def _undisguised(text: str) -> tuple[str, np.ndarray]:
    """The plain text, and for each place in it the place in `text`."""
    stays = np.ones(len(text) + 1, bool)

    def plain(found: regex.Match[str]) -> str:
        character = chr(int(found[1], 16)) if found[1] else ""
        stays[found.start() + len(character) : found.end()] = False
        return character

    return _DISGUISE.sub(plain, text), np.flatnonzero(stays)


def _replaced(text: str, by_rule: tuple[list[Span], ...]) -> str:
    """`text` with a mark for each match. Those that overlap get one."""
    matches = (match for matches in by_rule for match in matches)
    pieces, done = [], 0
    for start, end, word in sorted(matches, key=lambda match: (match[0], -match[1])):
        if done <= start < end:
            pieces += [text[done:start], _MARKS[word]]
        done = max(done, end) if start < end else done
    return "".join([*pieces, text[done:]])
