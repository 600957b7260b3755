"""A word's final form: its lemma or its stem."""

import pyarrow as pa

from sparknlp_embed.config.corpus import TextSettings
from sparknlp_embed.config.values import LANGUAGES
from sparknlp_embed.errors import InputError
from sparknlp_embed.installation import require
from sparknlp_embed.text.characters import fold, has_dotless_i, lower_case
from sparknlp_embed.text.long_texts import LONGEST_TOKEN
from sparknlp_embed.text.masks import PLACEHOLDERS
from sparknlp_embed.text.words import kept_words

_SIMPLEMMA_CODES = {"no": "nb", "hr": "hbs", "sr": "hbs"}


def folds_late(settings: TextSettings) -> bool:
    """Whether words keep their case and accents until `final_forms`.

    A lemma depends on both, and the quick lower-casing of ASCII is wrong for Turkish.
    """
    return settings.lemmatization or has_dotless_i(settings)


def final_forms(words: pa.Array, settings: TextSettings) -> pa.Array:
    """Each word as it is stored: a mask's placeholder, a lemma or a stem."""
    forms = words.to_pylist()
    if settings.lemmatization:
        forms = base_forms(forms, settings)
    if folds_late(settings):
        kept = {word.lower() for word in kept_words(settings) if settings.lowercase}
        forms = [form.lower() if form.lower() in kept else fold(form, settings) for form in forms]
    if settings.stemming:
        forms = base_forms(forms, settings)
    return pa.array([PLACEHOLDERS.get(form, form) for form in forms], words.type)


def base_forms(words: list[str], settings: TextSettings) -> list[str]:
    """Each word's stem or lemma, whichever the settings ask for. Kept words stay as they are."""
    fixed = {word.lower() for word in kept_words(settings)} | PLACEHOLDERS.keys()
    free = [word for word in words if len(word) <= LONGEST_TOKEN and word.lower() not in fixed]
    try:
        found = _stems(free, settings) if settings.stemming else _lemmas(free, settings)
    except KeyError, ValueError:
        name = "stemming" if settings.stemming else "lemmatization"
        raise InputError(
            f"text.{name} is not available for {LANGUAGES[settings.language]} (text.language)."
        ) from None
    forms = dict(zip(free, found, strict=True))
    return [forms.get(word, word) for word in words]


def _stems(words: list[str], settings: TextSettings) -> list[str]:
    import Stemmer

    stems = Stemmer.Stemmer(LANGUAGES[settings.language], 0).stemWords(words)
    return [stem or word for stem, word in zip(stems, words, strict=True)]


def _lemmas(words: list[str], settings: TextSettings) -> list[str]:
    require("simplemma", "text.lemmatization")
    import simplemma

    language = _SIMPLEMMA_CODES.get(settings.language, settings.language)
    # A lemma may be several words.
    return [
        "_".join(simplemma.lemmatize(_as_listed(word, settings), language).split())
        for word in words
    ]


def _as_listed(word: str, settings: TextSettings) -> str:
    """Capitals throughout, or on a word of two letters, say nothing about which word it is."""
    if not settings.lowercase or not (word.isupper() or len(word) <= 2):
        return word
    return (
        word.capitalize()
        if settings.language == "de" and len(word) > 2
        else lower_case(word, settings)
    )
