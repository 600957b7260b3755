"""Emoji, by the grammar of Unicode's UTS 51."""

from functools import lru_cache

import regex

# Signs such as © and ‼ are emoji only where U+FE0F asks for a picture.
_PICTURE = r"[\p{Emoji_Presentation}[\p{Emoji}&&\p{So}]--[©®™]]|[\p{Emoji}--\p{ASCII}](?=\ufe0f)"
_TAGS = r"[\U000e0020-\U000e007e]+\U000e007f"  # they spell a flag such as Scotland's
_ELEMENT = rf"(?:{_PICTURE})\ufe0f?(?:\p{{Emoji_Modifier}}|{_TAGS})?"
_FLAG, _KEYCAP = r"\p{Regional_Indicator}{2}", r"[0-9#*]\ufe0f?\u20e3"

# It needs regex.VERSION1. The look ahead only saves time.
EMOJI = rf"(?=\p{{Emoji}})(?:{_FLAG}|{_KEYCAP}|{_ELEMENT}(?:\u200d{_ELEMENT})*)"

_TEXT_BY_DEFAULT = regex.compile(
    r"[\p{Emoji}--\p{Emoji_Presentation}](?!\p{Emoji_Modifier})", regex.VERSION1
)


@lru_cache(4096)
def fully_qualified(emoji: str) -> str:
    """The emoji as keyboards write it, with U+FE0F wherever it is due and nowhere else."""
    return _TEXT_BY_DEFAULT.sub("\\g<0>\ufe0f", emoji.replace("\ufe0f", ""))
