"""Stemming and lemmatization."""

from sparknlp_embed.config.corpus import TextSettings
from sparknlp_embed.config.values import LANGUAGES
from sparknlp_embed.errors import InputError

_SIMPLEMMA_CODES = {"no": "nb", "hr": "hbs", "sr": "hbs"}


def base_forms(words: list[str], settings: TextSettings) -> list[str]:
    """Each word's stem or lemma, whichever the settings ask for."""
    try:
        return _stems(words, settings) if settings.stemming else _lemmas(words, settings)
    except KeyError, ValueError:
        name = "stemming" if settings.stemming else "lemmatization"
        raise InputError(
            f"text.{name} is not available for {LANGUAGES[settings.language]} (text.language)."
        ) from None


def _stems(words: list[str], settings: TextSettings) -> list[str]:
    import Stemmer

    stems = Stemmer.Stemmer(LANGUAGES[settings.language], 0).stemWords(words)
    return [stem or word for stem, word in zip(stems, words, strict=True)]


def _lemmas(words: list[str], settings: TextSettings) -> list[str]:
    import simplemma

    language = _SIMPLEMMA_CODES.get(settings.language, settings.language)
    lemmas = (simplemma.lemmatize(word, language) for word in words)
    # A lemma may be capitalized, or be several words.
    return ["_".join((lemma.lower() if settings.lowercase else lemma).split()) for lemma in lemmas]
