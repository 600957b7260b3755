"""Kinds of setting whose values need more than a type check."""

import codecs
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

_NAMES = (
    "ar:arabic az:azerbaijani bg:bulgarian ca:catalan cs:czech da:danish de:german el:greek "
    "en:english es:spanish "
    "et:estonian eu:basque fa:persian fi:finnish fr:french ga:irish he:hebrew hi:hindi "
    "hr:croatian hu:hungarian hy:armenian id:indonesian it:italian ja:japanese ko:korean "
    "lt:lithuanian lv:latvian ne:nepali nl:dutch no:norwegian pl:polish pt:portuguese ro:romanian "
    "ru:russian sk:slovak sl:slovenian sr:serbian sv:swedish ta:tamil th:thai tr:turkish "
    "uk:ukrainian vi:vietnamese zh:chinese"
)
LANGUAGES = {entry[:2]: entry[3:] for entry in _NAMES.split()}  # ISO 639-1 code to name
_CODES = {name: code for code in LANGUAGES for name in (code, LANGUAGES[code])}


def _as_list(value: Any) -> Any:
    """Accept one name, or `[a,b]` as it arrives when a shell has eaten the quotes."""
    if not isinstance(value, str):
        return value
    if value.startswith("[") and value.endswith("]"):
        return [name.strip() for name in value[1:-1].split(",") if name.strip()]
    return [value]


def _one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _text_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError("use an encoding that Python knows, such as cp1252 or utf-16") from None
    return codecs.lookup(name).name


def _language(name: str) -> str:
    if name.lower() not in _CODES:
        raise ValueError(f"use the code or English name of one of {', '.join(LANGUAGES)}")
    return _CODES[name.lower()]


def _stop_words(value: Any) -> Any:
    """A switch, a language's code, a file's absolute path, or the words themselves."""
    if not isinstance(value, str | Path):
        return value
    text = str(value)
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if text.startswith("["):
        return _as_list(text)
    return _CODES.get(text.lower()) or str(Path(text).expanduser().absolute())


def _absolute(path: Any) -> Any:
    """A store remembers the path, and the next run may start in another folder."""
    if not isinstance(path, str | Path) or "://" in str(path):
        return path
    return str(Path(path).expanduser().absolute())


def _count_or_share(value: Any) -> int | float:
    """As in scikit-learn, 1 is one document and 1.0 is all of them."""
    try:
        if isinstance(value, str):
            value = int(value) if value.isdigit() else float(value)
        if (isinstance(value, int) and value >= 1) or (
            isinstance(value, float) and 0 <= value <= 1
        ):
            return value
    except ValueError:
        pass
    raise ValueError("use a number of documents such as 5, or a share of them such as 0.9")


AS_LIST = BeforeValidator(_as_list)
Names = Annotated[tuple[str, ...], AS_LIST]
Patterns = Annotated[tuple[str, ...], BeforeValidator(_one_or_many)]
File = Annotated[str, BeforeValidator(_absolute)]
Files = Annotated[tuple[File, ...], AS_LIST]
Encoding = Annotated[str, AfterValidator(_text_encoding)]
Language = Annotated[str, AfterValidator(_language)]
StopWords = Annotated[str | tuple[str, ...] | bool, BeforeValidator(_stop_words)]
CountOrShare = Annotated[int | float, BeforeValidator(_count_or_share)]
