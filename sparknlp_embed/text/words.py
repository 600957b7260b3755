"""The Unicode rules for what a word is."""

import unicodedata

import regex
from icu4py.breakers import WordBreaker

from sparknlp_embed.config.corpus import TextSettings

_APOSTROPHES = regex.compile("[’‘ʼ＇]")
# Soft hyphens, joiners and direction marks sit inside words. The zero-width space parts them.
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}--\u200b]+", regex.VERSION1)
_SYMBOLS = regex.compile(r"([\p{So}\p{Sk}--\p{ASCII}])", regex.VERSION1)
_ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Cyrillic}])\p{Mn}+")

_RUN = r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*"
_MASK = r"[\ufdd0-\ufdd3]"  # see masks.py
_WORDS = {
    "drop": regex.compile(rf"{_RUN}(?:'{_RUN})*|{_MASK}"),
    "keep": regex.compile(rf"{_RUN}(?:'{_RUN})*|{_MASK}|[\p{{P}}\p{{S}}]"),
}
UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED = regex.compile(f"[{UNSPACED_SCRIPTS}]")
# In these languages an apostrophe stands between two words, as in `l'école`.
_ELIDING = {"ca", "fr", "it"}
_ELISION = regex.compile(r"(?i)(?<=\p{L})(?<!aujourd)'(?=\p{L})")


def normalize(text: str, settings: TextSettings) -> str:
    """One spelling for each character, apart from letter case."""
    text = _APOSTROPHES.sub("'", _INVISIBLE.sub("", text))
    if settings.normalization == "nfkc":
        # NFKC spells symbols out, and `Windows™` would become `WindowsTM`.
        pieces = _SYMBOLS.split(unicodedata.normalize("NFC", text))
        pieces[::2] = [unicodedata.normalize("NFKC", piece) for piece in pieces[::2]]
        text = "".join(pieces)
        # It also splits the Thai and Lao vowel AM, which their dictionaries have whole.
        return text.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")
    return unicodedata.normalize("NFC", text)


def split_words(fragments: list[str], settings: TextSettings) -> list[list[str]]:
    """The normalized words of each fragment. No fragment may hold a line break."""
    if not fragments:
        return []
    # One long string lets each rule run once in C, rather than once for each fragment.
    text = normalize("\n".join(fragments), settings)
    if not settings.pretokenized and _ELIDING & {settings.language, settings.stop_words}:
        text = _ELISION.sub(" ", text)
    if settings.lowercase:
        # Python gives the Turkish İ an extra combining dot, which no one types in `istanbul`.
        text = text.replace("İ", "i").lower()
    if settings.strip_accents:
        text = _ACCENTS.sub("", unicodedata.normalize("NFD", text))
    text = unicodedata.normalize("NFC", text)
    lines = text.split("\n")
    if settings.pretokenized:
        return [line.split() for line in lines]
    find = _WORDS[settings.punctuation].findall
    words = [[line] if line.isalpha() else find(line) for line in lines]
    if unspaced := set(_UNSPACED.findall(text)):
        for number, line in enumerate(lines):
            if not unspaced.isdisjoint(line):
                words[number] = [part for word in words[number] for part in _segments(word)]
    return words


def _segments(word: str) -> list[str]:
    """Split a word by ICU's dictionaries, if its script puts no spaces between words."""
    if not _UNSPACED.search(word) or len(word) == 1:
        return [word]
    return [part for part in WordBreaker(word, "") if part != "'"]
