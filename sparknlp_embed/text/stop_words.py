"""Stop words: where they come from, and which words they match."""

import logging
import re
import tomllib
from importlib.resources import read_text
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparknlp_embed.config.corpus import TextSettings
from sparknlp_embed.config.values import LANGUAGES
from sparknlp_embed.errors import InputError
from sparknlp_embed.text.characters import fold
from sparknlp_embed.text.fragments import split_texts
from sparknlp_embed.text.morphology import folds_late

log = logging.getLogger(__name__)


def stop_list_of(settings: TextSettings) -> list[str]:
    """The stop words, normalized. An entry of several words is dropped, not split."""
    entries, is_user_list = _listed(settings)
    if not entries:
        return []
    cased = settings.model_copy(update={"lowercase": False, "strip_accents": False})
    spelled = split_texts(pa.array(entries, pa.large_string()), cased).to_lists()
    if is_user_list and (several := [" ".join(words) for words in spelled if len(words) > 1]):
        log.warning(
            f'{len(several)} of text.stop_words are several words, such as "{several[0]}", and '
            "are not used. Put one on each line."
        )
    return sorted({*_folded([words[0] for words in spelled if len(words) == 1], settings)})


def are_stop_words(
    words: pa.Array, stop_list: list[str], settings: TextSettings
) -> NDArray[np.bool_]:
    """Which of `words` are in `stop_list`, in any letter case."""
    if not stop_list:
        return np.zeros(len(words), bool)
    if folds_late(settings):
        words = pa.array(_folded(words.to_pylist(), settings), words.type)
    # Russian's ё is most often written е, and the lists have it so.
    stops = pa.array([word.replace("ё", "е") for word in stop_list], words.type)
    return pc.is_in(pc.replace_substring(pc.utf8_lower(words), "ё", "е"), stops).to_numpy(False)


def _folded(words: list[str], settings: TextSettings) -> list[str]:
    lowering = settings.model_copy(update={"lowercase": True})
    return [fold(word, lowering) for word in words]


def _listed(settings: TextSettings) -> tuple[list[str], bool]:
    """The entries that `text.stop_words` stands for, and whether the user wrote them."""
    source = settings.language if settings.stop_words is True else settings.stop_words
    if not isinstance(source, str):
        return list(source or ()), True
    if source in LANGUAGES:
        return _of_language(source), False
    try:
        lines = Path(source).read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"text.stop_words names neither a language nor a readable UTF-8 file: {source} "
            f"({getattr(error, 'strerror', error)})."
        ) from None
    listed = (line for line in lines if not line.lstrip().startswith("#"))
    return [entry for line in listed for entry in re.split("[,;\t]", line)], True


def _of_language(code: str) -> list[str]:
    """Snowball's list, or else ISO's, which is too eager (it has `computer`)."""
    snowball = tomllib.loads(read_text(__name__, "snowball_stop_words.toml"))
    if LANGUAGES[code] in snowball:
        return snowball[LANGUAGES[code]].split()
    import stopwordsiso

    if not stopwordsiso.has_lang(code):
        raise InputError(f"there are no stop words for {LANGUAGES[code]}. Name a file of them.")
    return sorted(stopwordsiso.stopwords(code))
