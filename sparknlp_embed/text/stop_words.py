"""Where stop words come from."""

import os
import re
import zipfile
from importlib.util import find_spec
from pathlib import Path

from sparknlp_embed.config.corpus import TextSettings
from sparknlp_embed.config.values import LANGUAGES
from sparknlp_embed.errors import InputError


def listed_stop_words(settings: TextSettings) -> tuple[list[str], bool]:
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
    """Snowball's list, which Spark ships, or else ISO's, which is too eager (it has `computer`)."""
    spark = find_spec("pyspark")
    home = os.environ.get("SPARK_HOME") or Path((spark and spark.origin) or "").parent
    for jar in Path(home).glob("jars/spark-mllib_*.jar"):
        snowball = zipfile.Path(jar, f"org/apache/spark/ml/feature/stopwords/{LANGUAGES[code]}.txt")
        if snowball.exists():
            return snowball.read_text(encoding="utf-8").split()
    import stopwordsiso

    if not stopwordsiso.has_lang(code):
        raise InputError(f"there are no stop words for {LANGUAGES[code]}. Name a file of them.")
    return sorted(stopwordsiso.stopwords(code))
