"""One spelling for each character: Unicode's normal forms, letter case and accents."""

import unicodedata
from functools import lru_cache

import regex

from sparknlp_embed.config.corpus import TextSettings
from sparknlp_embed.text.emoji import EMOJI, fully_qualified

# Soft hyphens, joiners and direction marks sit inside words. The zero-width space parts them.
_INVISIBLE = regex.compile(
    rf"({EMOJI})|[\p{{Default_Ignorable_Code_Point}}\ufdef--\u200b]+", regex.VERSION1
)
_APOSTROPHES = regex.compile(r"[’‘ʼ＇]|[´`′‛](?<=\p{L}\p{M}*.)(?=\p{L})")

_SUPERSCRIPT, _SUBSCRIPT = "[⁰¹²³⁴-⁹]", "[₀-₉]"
# NFKC would run these together into another number: `5½` has no 51, and `10²` no 102.
_BETWEEN_NUMBERS = regex.compile(
    rf"(?:\p{{Nd}}(?=\p{{No}})|\p{{No}}(?=[\p{{Nd}}\p{{No}}]))"
    rf"(?!(?<={_SUPERSCRIPT}){_SUPERSCRIPT}|(?<={_SUBSCRIPT}){_SUBSCRIPT})"
)
# It also spells symbols out, and `Windows™` would become `WindowsTM`.
_SYMBOL = r"[\p{So}\p{Sk}--\p{ASCII}]|[‼⁉ℹ〽]\ufe0f"
_UNFOLDED = regex.compile(f"({_SYMBOL})", regex.VERSION1)
_UNFOLDED_IN_TOKENS = regex.compile(
    rf"({_SYMBOL}|\p{{Nd}}\p{{No}}+|\p{{No}}+\p{{Nd}})", regex.VERSION1
)

_DOTLESS_I = {"az", "tr"}

_ACCENTED = regex.compile(r"[\p{Latin}\p{Greek}\p{Cyrillic}]\p{Mn}+")
_CYRILLIC_LETTERS = "йўїѓќӂӑӓӗӛӝӟӣӥӧӫӭӯӱӳӵӹ"
# Letters of their own in a language's alphabet, which Unicode decomposes all the same.
_OWN_LETTERS = {
    **dict.fromkeys(["az", "tr"], "çğİöşü"),
    **dict.fromkeys(["da", "no"], "å"),
    **dict.fromkeys(["fi", "sv"], "åäö"),
    **dict.fromkeys(["hr", "sl", "sr"], "čćšž"),
    "cs": "čřšž",
    "es": "ñ",
    "et": "äõöšüž",
    "hu": "öőüű",
    "lt": "čšž",
    "lv": "čģķļņšž",
    "pl": "ąćęńóśźż",
    "ro": "ăâîșşțţ",
    "sk": "äčôšž",
    "vi": "ăâêôơư",
}


def normalize(text: str, settings: TextSettings) -> str:
    """One spelling for each character, apart from letter case and accents."""
    text = _INVISIBLE.sub(lambda found: fully_qualified(found[1]) if found[1] else "", text)
    text = unicodedata.normalize("NFC", _APOSTROPHES.sub("'", text))
    if settings.normalization == "nfc":
        return text
    if settings.pretokenized:
        pieces = _UNFOLDED_IN_TOKENS.split(text)
    else:
        pieces = _UNFOLDED.split(_BETWEEN_NUMBERS.sub(r"\g<0> ", text))
    pieces[::2] = [unicodedata.normalize("NFKC", piece) for piece in pieces[::2]]
    # NFKC splits the Thai and Lao vowel AM, which their dictionaries have whole.
    return "".join(pieces).replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")


def has_dotless_i(settings: TextSettings) -> bool:
    """Whether the lower case of `I` is `ı`, and so not what ASCII says."""
    return not _DOTLESS_I.isdisjoint(settings.languages)


def lower_case(text: str, settings: TextSettings) -> str:
    if has_dotless_i(settings):
        text = text.replace("I", "ı")
    # Python gives İ an extra combining dot, which no one types in `istanbul`.
    return text.replace("İ", "i").lower()


def fold(text: str, settings: TextSettings) -> str:
    """Normalized `text` in lower case and without accents, as far as the settings ask for that."""
    if settings.lowercase:
        text = lower_case(text, settings)
    if settings.strip_accents:
        letters = _CYRILLIC_LETTERS + "".join(_OWN_LETTERS.get(n, "") for n in settings.languages)
        decomposed = unicodedata.normalize("NFD", text)
        text = _ACCENTED.sub(lambda found: _unaccented(found[0], letters), decomposed)
    return unicodedata.normalize("NFC", text)


@lru_cache(4096)
def _unaccented(decomposed: str, letters: str) -> str:
    """A letter without its marks, except one that makes it another of the `letters`."""
    base, marks = decomposed[0], decomposed[1:]
    marked = (unicodedata.normalize("NFC", base + mark) for mark in marks)
    return next((each for each in marked if each in letters or each.lower() in letters), base)
