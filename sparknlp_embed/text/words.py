"""The Unicode rules for what a word is."""

import unicodedata

import regex

_APOSTROPHES = regex.compile("[’‘ʼ＇]")
# Soft hyphens, joiners and direction marks sit inside words. The zero-width space parts them.
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}--\u200b]+", regex.VERSION1)
_SEPARATORS = regex.compile(r"[^\p{L}\p{N}\p{M}'\n]+")
_RUN = r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*"
_WORD = regex.compile(rf"{_RUN}(?:'{_RUN})*")


def split_words(fragments: list[str], lowercase: bool) -> list[list[str]]:
    """The normalized words of each fragment. No fragment may hold a line break."""
    if not fragments:
        return []
    # One long string lets each rule run once in C, rather than once for each fragment.
    text = _APOSTROPHES.sub("'", _INVISIBLE.sub("", "\n".join(fragments)))
    # Symbols go before NFKC spells them out, or `Windows™` would become `windowstm`.
    text = unicodedata.normalize("NFKC", _SEPARATORS.sub(" ", text))
    if lowercase:
        # Python gives the Turkish İ an extra combining dot, which no one types in `istanbul`.
        text = unicodedata.normalize("NFC", text.replace("İ", "i").lower())
    return [[line] if line.isalpha() else _WORD.findall(line) for line in text.split("\n")]
